package convex

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// Exact asks [Solve] for the closed form of least squares or ridge regression.
type Exact struct{}

// Start implements optimizers.Method. Only Solve has the matrix that the method needs.
func (Exact) Start(*optimizers.Run) (optimizers.Stepper, error) {
	return nil, errors.New("--optimizer exact is for linear least squares; use lbfgs")
}

// exact plans the normal equations. A quadratic's Newton step lands on its minimum, and any
// further one only refines away rounding.
func exact(o *objective, tol float64) plan {
	q := newQuadratic(&o.Problem)
	q.every = 1
	p := newPlan(o, q, tol)
	p.name, p.method = "exact", newtonSteps{q}
	p.start = q.normalEquations
	return p
}

// normalEquations returns the solution of Xᵀ·X·θ = Xᵀ·y, both sides from one pass over the
// data, and keeps the factor.
func (q *quadratic) normalEquations() ([]float64, error) {
	size := q.size()
	both := kernel.NewMatrix(size+1, size)
	err := q.X.MeanGram(both.Data, q.head, func(t *design.Tile, right []float64) []float64 {
		y := t.ScratchScores(1)
		if copy(y.Row(0), t.Target); t.Offset != nil {
			kernel.Sub(y.Row(0), t.Target, t.Offset)
		}
		addWeighted(right, t, y)
		return t.Weight
	})
	if err != nil {
		return nil, err
	}
	theta := slices.Clone(both.Row(size))
	q.rows, q.matrix = q.X, both.Slice(0, size, 0, size)
	if err := q.factorise(make([]float64, size)); err != nil {
		return nil, err
	}
	return theta, q.solve(theta, theta)
}

// passesSaved is about how many more passes least squares takes with a sampled Gram matrix.
const passesSaved = 4

// closedFormPays reports whether the whole Gram matrix costs less than the passes that a
// sampled one would add, or is needed anyway for standard errors.
func (o *objective) closedFormPays(tol float64) bool {
	q := o.economical(tol)
	return q.whole() && (kernel.MaxAbs(o.L2) == 0 || q.cost(1) <= q.cost(q.every)+passesSaved)
}

// newtonSteps takes whole Newton steps, which is safe where the Hessian is constant.
type newtonSteps struct{ *quadratic }

func (m newtonSteps) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	step, last := make([]float64, run.Dim()), math.Inf(1)
	return optimizers.StepFunc(func(at *optimizers.Point) (_ float64, err error) {
		if m.whole() {
			err = m.step(step, at.X, at.Grad)
		} else {
			err = m.exactStep(step, at.X, at.Grad)
		}
		if err != nil {
			return 0, err
		}
		gain := -kernel.Dot(step, at.Grad)
		if !(gain < last/2) {
			return 0, fmt.Errorf("%w: rounding decides the steps", optimizers.ErrStalled)
		}
		last = gain
		kernel.Axpy(at.X, 1, step)
		return 1, run.Evaluate(at)
	}), nil
}
