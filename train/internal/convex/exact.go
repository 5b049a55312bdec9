package convex

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
)

// Exact asks [Solve] for the closed form of least squares or ridge regression.
type Exact struct{}

// Start implements optimizers.Method. Only Solve has the matrix that the method needs.
func (Exact) Start(*optimizers.Run) (optimizers.Stepper, error) {
	return nil, errors.New("--optimizer exact is for linear least squares; use lbfgs")
}

// constant reports whether the Hessian is the same everywhere.
func (p *Problem) constant() bool {
	_, squared := p.Loss.(model.Squared)
	return squared
}

// exact plans the normal equations. A quadratic's Newton step lands on its minimum, and any
// further one only refines away rounding.
func exact(o *objective, tol float64) plan {
	q := newQuadratic(&o.Problem)
	q.every = 1
	p := newPlan(o, q, tol)
	p.name, p.method = "exact", newtonSteps{q}
	p.start = func() ([]float64, error) { return make([]float64, o.size()), nil }
	return p
}

// passesSaved is about how many more passes least squares takes with a sampled Gram matrix.
const passesSaved = 4

// closedFormPays reports whether the whole Gram matrix costs less than the passes that a
// sampled one would add, or is needed anyway for standard errors.
func (o *objective) closedFormPays() bool {
	q := newQuadratic(&o.Problem)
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
