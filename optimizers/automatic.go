package optimizers

import (
	"cmp"
	"errors"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// fewVariables is the most for which a whole Hessian is cheap beside a run.
const fewVariables = 50

func defaultMethod(p *Problem, n int) Method {
	smooth := !p.composite() && len(p.Constraints) == 0
	switch {
	case p.Func == nil && p.Eval == nil:
		return Adam{}
	case p.composite() && separableTerms(p) == nil:
		return Nesterov{}
	case smooth && n <= fewVariables:
		return careful{}
	case smooth && (p.Hess != nil || p.HessAt != nil):
		return Newton{}
	}
	return LBFGS{}
}

// careful is the default for a few variables, which tend to be in unlike units. It
// is Newton's method if curvature is given. Otherwise it is L-BFGS, preconditioned
// by the sizes in the start and, if that takes long, by a differenced Hessian.
// Before it accepts a point, it consults the Hessian for a way further down.
type careful struct{}

func (careful) Start(r *Run) (_ Stepper, err error) {
	c := &carefulStepper{run: r, metric: kernel.NewMatrix(r.dim, r.dim), solver: newDenseSolver(r), below: r.NewPoint()}
	switch {
	case r.problem.Hess != nil || r.problem.HessAt != nil:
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

type carefulStepper struct {
	run     *Run
	inner   Stepper
	history *history      // the one that metric preconditions, or nil
	metric  kernel.Matrix // an estimate of the inverse Hessian
	solver  *denseSolver
	below   *Point // the next iterate, if found is set
	found   bool
}

func (c *carefulStepper) Step(at *Point) (float64, error) {
	if err := c.refresh(at); err != nil {
		return 0, err
	}
	if !c.found {
		size, err := c.inner.Step(at)
		if !errors.Is(err, errNoStep) {
			return size, err
		}
		if accepted, err := c.accepts(at); accepted || err != nil {
			return 0, cmp.Or(err, errNoStep)
		}
	}
	c.found = false
	at.set(c.below)
	return 1, nil
}

// refresh renews the metric so seldom that Hessians take under a third of the work.
func (c *carefulStepper) refresh(at *Point) error {
	switch iteration := c.run.iteration; {
	case c.history == nil:
	case iteration == 0:
		c.guessMetric(at)
	case iteration%(20+2*c.run.dim) == 0:
		_, _, err := c.consult(at)
		return err
	}
	return nil
}

// guessMetric measures each coordinate by its own size, so that the first step
// changes none by more than a tenth. A size too small to matter to f says nothing
// of units, and is raised as far as 1.
func (c *carefulStepper) guessMetric(at *Point) {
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

// consult factors the Hessian, shifted by tau, and makes it the metric if it is
// positive definite. From then on the problem counts as hard enough for
// precise differences.
func (c *carefulStepper) consult(at *Point) (factor *linalg.Cholesky, tau float64, err error) {
	if d := c.run.differencer; d != nil && !d.precise {
		d.precise = true
		err = c.run.addGradient(at)
	}
	if err := cmp.Or(err, c.run.hessian(c.solver.hess.Data, at)); err != nil {
		return nil, 0, err
	}
	if factor, tau = c.solver.positiveFactor(); c.history != nil && factor != nil && tau == 0 {
		inverse := factor.Inverse()
		for i := range inverse.Rows {
			copy(c.metric.Row(i), inverse.Row(i))
		}
		c.history.count = 0
	}
	return factor, tau, nil
}

// accepts reports whether a level point is a minimum, as far as curvature can
// tell. The proof that it is not is a lower point, which becomes the next iterate.
func (c *carefulStepper) accepts(at *Point) (bool, error) {
	factor, tau, err := c.consult(at)
	if factor == nil {
		return err == nil, err
	}
	dir := c.run.vector()
	factor.Solve(dir, at.Grad)
	if c.speed(at, dir) > 1e-8 {
		if err := c.seek(at, dir, -1, -0.1); c.found || err != nil {
			return false, err
		}
	}
	if err := c.leavePlateau(at); c.found || err != nil {
		return false, err
	}
	if tau == 0 {
		return true, nil
	}
	c.solver.leastCurved(dir, factor)
	kernel.Scale(dir, 1/c.speed(at, dir), dir)
	err = c.seek(at, dir, 0.1, -0.1, 0.01, -0.01, 0.001, -0.001)
	return !c.found && err == nil, err
}

// leavePlateau shrinks each coordinate that f has stopped depending on. A rate that has run
// far out, as in exp(−rate·t), leaves f level to rounding although a way down lies behind it.
func (c *carefulStepper) leavePlateau(at *Point) error {
	dir := c.run.vector()
	for i, x := range at.X {
		if x == 0 || math.Abs(c.solver.hess.Row(i)[i])*x*x > 1e-8*math.Abs(at.F()) {
			continue
		}
		clear(dir)
		dir[i] = x
		if err := c.seek(at, dir, -0.5, -0.9, -0.99, -0.999); c.found || err != nil {
			return err
		}
	}
	return nil
}

// speed returns the largest relative change that a unit step along dir makes.
func (c *carefulStepper) speed(at *Point, dir []float64) (largest float64) {
	for i, d := range dir {
		largest = max(largest, math.Abs(d)/c.run.typical.of(i, at.X[i]))
	}
	return largest
}

// seek tries steps until one leads clearly lower.
func (c *carefulStepper) seek(at *Point, dir []float64, steps ...float64) error {
	for _, step := range steps {
		addScaled(c.below.X, at.X, step, dir)
		if err := c.run.EvaluateValue(c.below); err != nil {
			return err
		}
		if at.F()-c.below.F() > flat*max(math.Abs(at.F()), 1e-14*math.Abs(c.run.startF)) {
			err := c.run.addGradient(c.below)
			c.found = err == nil && c.below.finite()
			return err
		}
	}
	return nil
}

func (c *carefulStepper) State(s *State) {
	if inner, ok := c.inner.(Stateful); ok {
		inner.State(s)
	}
	s.Vectors(c.metric.Data)
	s.point(c.below)
	s.flag(&c.found)
	if d := c.run.differencer; d != nil {
		s.flag(&d.precise)
	}
}
