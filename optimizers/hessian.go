package optimizers

import "github.com/descent/descent/internal/kernel"

// gradientStep is the relative step for differencing gradients: the root of their error.
func (r *Run) gradientStep() float64 {
	if r.differencer != nil {
		return 1e-5
	}
	return 1e-7
}

// A sidedness says how to difference gradients.
type sidedness bool

const (
	forward sidedness = false
	central sidedness = true // twice the work, but it resolves far weaker curvature
)

// hessian stores the Hessian of f at an evaluated point in hess.
func (r *Run) hessian(hess kernel.Matrix, at *Point, sides sidedness) error {
	if r.problem.Hess != nil {
		return r.problem.Hess(hess.Data, at.X)
	}
	if r.problem.HessAt != nil {
		return r.hessianFromProducts(hess, at)
	}
	above, below := r.NewPoint(), r.NewPoint()
	for i, x := range at.X {
		h := r.gradientStep() * r.typical.of(i, x)
		err := r.perturb(above, at, i, h)
		below.set(at)
		if err == nil && (sides == central || above.X[i] == x) {
			err = r.perturb(below, at, i, -h)
		}
		if err != nil {
			return err
		}
		row := hess.Row(i)
		kernel.Sub(row, above.Grad, below.Grad)
		kernel.Scale(row, 1/nonzero(above.X[i]-below.X[i]), row)
		for j := range i {
			row[j] = (row[j] + hess.Row(j)[i]) / 2
			hess.Row(j)[i] = row[j]
		}
	}
	return nil
}

// perturb evaluates near at a move of h from at in coordinate i. If that would leave
// the box or f's domain, near becomes at.
func (r *Run) perturb(near, at *Point, i int, h float64) error {
	near.set(at)
	if moved := at.X[i] + h; r.box().clip(i, moved) == moved {
		near.X[i] = moved
		if err := r.Evaluate(near); err != nil || near.finite() {
			return err
		}
		near.set(at)
	}
	return nil
}

func (r *Run) hessianFromProducts(hess kernel.Matrix, at *Point) error {
	product, err := r.problem.HessAt(at.X)
	unit := r.vector()
	for i := 0; i < r.dim && err == nil; i++ {
		unit[i] = 1
		err = product(hess.Row(i), unit)
		unit[i] = 0
	}
	return err
}

func matrixOperator(a kernel.Matrix) Operator {
	return func(dst, v []float64) error {
		for i := range dst {
			dst[i] = kernel.Dot(a.Row(i), v)
		}
		return nil
	}
}

// hessianAt returns products with the Hessian at an evaluated point, from the best
// source there is.
func (r *Run) hessianAt(at *Point) (Operator, error) {
	switch {
	case r.problem.HessAt != nil:
		return r.problem.HessAt(at.X)
	case r.problem.Hess != nil:
		hess := kernel.NewMatrix(r.dim, r.dim)
		return matrixOperator(hess), r.problem.Hess(hess.Data, at.X)
	}
	near, reach := r.NewPoint(), r.gradientStep()*max(norm2(at.X), norm2(r.typical))
	return func(dst, v []float64) error {
		// At the origin nothing tells the scale of x, so widen the step until it shows.
		for h, tries := reach/nonzero(norm2(v)), 0; ; h, tries = 1e3*h, tries+1 {
			addScaled(near.X, at.X, h, v)
			if err := r.Evaluate(near); err != nil {
				return err
			}
			kernel.Sub(dst, near.Grad, at.Grad)
			if !(norm2(dst) < 1e-9*norm2(at.Grad)) || tries == 10 {
				kernel.Scale(dst, 1/h, dst)
				return nil
			}
		}
	}, nil
}
