package optimizers

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// differenceStep balances truncation against rounding in a central difference: ∛ε.
const differenceStep = 6e-6

// scales holds each coordinate's typical size, which stands in for |xᵢ| near zero.
type scales []float64

// typicalSizes takes a start below 1 as a hint of a coordinate's units.
func typicalSizes(x0 []float64) scales {
	s := make(scales, len(x0))
	for i, v := range x0 {
		s[i] = min(nonzero(math.Abs(v)), 1)
	}
	return s
}

func (s scales) of(i int, x float64) float64 { return max(math.Abs(x), s[i]) }

// A differencer finds gradients from values.
type differencer struct {
	f       func(x []float64) (float64, error)
	typical scales
	box     Box     // f is not called outside it
	step    float64 // relative
	x       []float64
	err     error
}

func newDifferencer(f func([]float64) (float64, error), typical scales, box Box) *differencer {
	return &differencer{f: f, typical: typical, box: box, step: differenceStep, x: make([]float64, len(typical))}
}

// gradient stores the gradient at x, where f is fx, in grad. Unless blur is nil it
// receives the error that rounding in f may have left in each entry.
func (d *differencer) gradient(grad, blur, x []float64, fx float64) error {
	copy(d.x, x)
	for i := 0; i < len(x) && d.err == nil; i++ {
		slope, h := d.partial(i, fx)
		if grad[i] = slope; blur != nil {
			blur[i] = epsilon * math.Abs(fx) / (2 * h)
		}
	}
	return d.err
}

// partial returns one derivative and the step that found it. The step widens while
// a large f hides the curvature, as it does in 1e12 + x².
func (d *differencer) partial(i int, fx float64) (slope, h float64) {
	lower, upper := d.box.bounds(i)
	if lower == upper {
		return 0, math.Inf(1)
	}
	size := d.typical.of(i, d.x[i])
	widest := min(0.1*max(size, 1), (upper-lower)/4)
	for h = min(d.step*size, widest); ; h *= 10 {
		slope, bend := d.stencil(i, fx, h)
		if !(epsilon*math.Abs(fx) > 1e-4*max(math.Abs(bend), 1e-5*h*math.Abs(slope))) || 10*h > widest {
			return slope, h
		}
	}
}

// stencil returns the slope and the second difference from three points, centred
// unless one side is outside f's domain.
func (d *differencer) stencil(i int, fx, h float64) (slope, bend float64) {
	h = (d.x[i] + h) - d.x[i] // a step that x can take exactly
	above, below := d.shifted(i, h), d.shifted(i, -h)
	if finite(above) == finite(below) {
		return (above - below) / (2 * h), (above - fx) + (below - fx)
	}
	if finite(below) {
		above, h = below, -h
	}
	bend = (d.shifted(i, 2*h) - above) - (above - fx)
	return (above - fx - bend/2) / h, bend
}

func (d *differencer) shifted(i int, h float64) float64 {
	xi := d.x[i]
	if d.err != nil || d.box.clip(i, xi+h) != xi+h {
		return math.NaN()
	}
	d.x[i] += h
	value, err := d.f(d.x)
	d.x[i], d.err = xi, err
	return value
}

// gradientStep is the relative step for differencing gradients: the root of their error.
func (r *Run) gradientStep() float64 {
	if r.differencer != nil {
		return 1e-5
	}
	return 1e-7
}

// hessian stores the Hessian at an evaluated point in hess.
func (r *Run) hessian(hess []float64, at *Point) error {
	if r.problem.Hess != nil {
		return r.problem.Hess(hess, at.X)
	}
	n, near := r.dim, r.NewPoint()
	for i, x := range at.X {
		copy(near.X, at.X)
		near.X[i] += r.gradientStep() * r.typical.of(i, x)
		if err := r.Evaluate(near); err != nil {
			return err
		}
		row := hess[i*n:][:n]
		kernel.Sub(row, near.Grad, at.Grad)
		kernel.Scale(row, 1/(near.X[i]-x), row)
		for j := range i {
			row[j] = (row[j] + hess[j*n+i]) / 2
			hess[j*n+i] = row[j]
		}
	}
	return nil
}

// hessianAt returns products with the Hessian at an evaluated point, from the best
// source there is.
func (r *Run) hessianAt(at *Point) (Operator, error) {
	switch {
	case r.problem.HessAt != nil:
		return r.problem.HessAt(at.X)
	case r.problem.Hess != nil:
		hess := kernel.NewMatrix(r.dim, r.dim)
		return func(dst, v []float64) error {
			for i := range dst {
				dst[i] = kernel.Dot(hess.Row(i), v)
			}
			return nil
		}, r.problem.Hess(hess.Data, at.X)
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
