package optimizers

import (
	"cmp"
	"errors"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// defaultMethod chooses a method to suit the run's problem.
func (r *Run) defaultMethod() Method {
	switch p := &r.problem; {
	case p.onlyBatches():
		return Adam{}
	case r.secondOrder != nil:
		return fewVariableMethod{}
	case p.composite() && r.separable == nil:
		return Nesterov{}
	case p.suitsNewton():
		return Newton{}
	}
	return LBFGS{}
}

// suitsNewton reports whether curvature is given, and nothing bends or confines a step.
func (p *Problem) suitsNewton() bool {
	return (p.Hess != nil || p.HessAt != nil) && !p.composite() && len(p.Constraints) == 0
}

// fewVariableMethod is the default for a few variables, which tend to be in unlike units. It
// is Newton's method if curvature is given. Otherwise it is L-BFGS, preconditioned
// by the sizes in the start and, if that takes long, by a differenced Hessian.
// It moves to any lower point that the second-order check finds.
type fewVariableMethod struct{}

func (fewVariableMethod) Start(r *Run) (_ Stepper, err error) {
	c := &fewVariableStepper{run: r, metric: kernel.NewMatrix(r.dim, r.dim)}
	r.secondOrder.least = 1e-8
	switch {
	case r.problem.suitsNewton():
		c.inner, err = Newton{}.Start(r)
	case r.problem.Precondition != nil:
		c.inner = newLBFGS(r, defaultMemory)
	default:
		l := newLBFGS(r, defaultMemory)
		l.history.precondition = matrixOperator(c.metric)
		c.inner, c.history = l, l.history
	}
	return c, err
}

type fewVariableStepper struct {
	run     *Run
	inner   Stepper
	history *history      // the one that metric preconditions, or nil
	metric  kernel.Matrix // an estimate of the inverse Hessian
}

func (c *fewVariableStepper) Step(at *Point) (float64, error) {
	if c.run.iteration == 0 {
		c.guessMetric(at)
	}
	secondOrder := c.run.secondOrder
	if !secondOrder.knowsLower(at) {
		size, err := c.innerStep(at)
		if !errors.Is(err, errNoStep) {
			return size, err
		}
		if found, err := secondOrder.findsLower(at); !found || err != nil {
			return 0, cmp.Or(err, errNoStep)
		}
	}
	secondOrder.moveDown(at)
	return 1, c.measureMetric(at)
}

// innerStep renews the metric so seldom that Hessians take under half of the work.
func (c *fewVariableStepper) innerStep(at *Point) (float64, error) {
	if done := c.run.iteration; done > 0 && done%(20+2*c.run.dim) == 0 {
		if err := c.measureMetric(at); err != nil {
			return 0, err
		}
	}
	return c.inner.Step(at)
}

// measureMetric takes the metric from the Hessian, if that is positive definite.
func (c *fewVariableStepper) measureMetric(at *Point) error {
	if c.history == nil {
		return nil
	}
	factor, shift, err := c.run.secondOrder.curvature(at)
	if factor != nil && shift == 0 {
		inverse := factor.Inverse()
		for i := range inverse.Rows {
			copy(c.metric.Row(i), inverse.Row(i))
		}
		c.history.count = 0
	}
	return err
}

// guessMetric measures each coordinate by its own size, so that the first step
// changes none by more than a tenth. A size too small to matter to f says nothing
// of units, and is raised as far as 1.
func (c *fewVariableStepper) guessMetric(at *Point) {
	sizes := c.run.vector()
	effect := func() (largest float64) {
		for i, size := range sizes {
			largest = max(largest, size*math.Abs(at.Grad[i]))
		}
		return nonzero(largest)
	}
	for i, x := range at.X {
		sizes[i] = nonzero(math.Abs(x))
	}
	visible := 1e-3 * max(effect(), math.Abs(at.Smooth))
	for i, g := range at.Grad {
		sizes[i] = max(sizes[i], min(1, visible/nonzero(math.Abs(g))))
	}
	share := 0.1 / effect()
	for i, size := range sizes {
		c.metric.Row(i)[i] = share * size * size
	}
}

func (c *fewVariableStepper) State(s *State) {
	if inner, ok := c.inner.(Stateful); ok {
		inner.State(s)
	}
	s.Vectors(c.metric.Data)
}
