package convex

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// CoordinateDescent asks [Solve] for coordinate descent on successive quadratic models.
type CoordinateDescent struct{}

// Start implements optimizers.Method. Only Solve has the matrix that the method needs.
func (CoordinateDescent) Start(*optimizers.Run) (optimizers.Stepper, error) {
	return nil, errors.New("--optimizer cd is for linear models; use adam or lbfgs")
}

// proximalNewton plans the steps of a proximal guide, which judges them too.
func proximalNewton(o *objective, tol float64) plan {
	g := newProximal(&o.Problem)
	p := newPlan(o, g, tol)
	p.name, p.method = "cd", &proximalSteps{proximal: g}
	p.start = func() ([]float64, error) { return g.start(o) }
	return p
}

// coordinateDescent plans the same steps for whatever guide suits the problem.
func coordinateDescent(o *objective, judging guide, tol float64) plan {
	if _, same := judging.(*proximal); same {
		return proximalNewton(o, tol)
	}
	p := newPlan(o, judging, tol)
	p.name, p.method = "cd", &proximalSteps{proximal: newProximal(&o.Problem)}
	return p
}

// penalty returns the L1 penalty as the driver sees it, or nil.
func (p *Problem) penalty() optimizers.Penalty {
	if !p.sparse() {
		return nil
	}
	weights := make([]float64, p.size())
	p.perParameter(weights, p.L1)
	return optimizers.L1{Lambda: 1, Weights: weights}
}

// proximalSteps follows a proximal guide with a line search, and paces its Hessians.
type proximalSteps struct {
	*proximal
	seen, steps int     // a version of the Hessian, and the steps taken with it
	last        float64 // the relative size of the last step
}

func (m *proximalSteps) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	step, trial := make([]float64, run.Dim()), run.NewPoint()
	m.last = math.Inf(1)
	return optimizers.StepFunc(func(at *optimizers.Point) (float64, error) {
		if err := m.step(step, at.X, at.Grad); err != nil {
			return 0, err
		}
		size, err := m.search(run, trial, at, step)
		if err != nil {
			return 0, err
		}
		*at, *trial = *trial, *at
		if m.reach *= 4; size < 1 {
			m.reach = max(2*size*m.largest(step), 1e-4*m.Unit)
		}
		return size, m.pace(at.X, m.relative(step, at.X), size)
	}), nil
}

// search shortens a step until F falls by a share of what its slope promises. It does not stop
// short of the bend that made the whole step fail, or the next Hessian would miss that too.
func (m *proximalSteps) search(run *optimizers.Run, trial, at *optimizers.Point, step []float64) (float64, error) {
	const share, tries, stillSteep = 1e-4, 60, 0.5
	penalty := m.penaltyChange(at.X, step)
	promise, blur := kernel.Dot(step, at.Grad)+penalty, 16*m.rounding(at.X, at.F())
	short, size, long := 0.0, 1.0, 1.0
	for range tries {
		m.advance(trial.X, at.X, size, step)
		if err := run.Evaluate(trial); err != nil {
			return 0, err
		}
		rise := trial.F() - at.F()
		// A step promises a rise only if it takes back what rounding let past a constraint.
		if !(rise <= size*max(share*promise, 2*promise)+blur) {
			long = size
		} else if short = size; long-short < short/100 || !(kernel.Dot(step, trial.Grad)+penalty < stillSteep*min(promise, -blur)) {
			return size, nil
		}
		if lowest := size * promise / (2 * (size*promise - rise)); short > 0 {
			size = (short + long) / 2
		} else if lowest > 0.1 {
			size *= min(lowest, 0.5)
		} else {
			size *= 0.1
		}
	}
	return 0, fmt.Errorf("%w: no step lowers the objective", optimizers.ErrStalled)
}

// penaltyChange returns what a step from theta adds to the L1 penalty.
func (p *Problem) penaltyChange(theta, step []float64) (change float64) {
	for i, d := range step {
		if d != 0 {
			t := p.term(i/p.Outputs, theta[i])
			change += t.change(d)
		}
	}
	return change
}

// advance sets dst to theta + size·step. A step that reaches a bound lands exactly on it.
func (p *Problem) advance(dst, theta []float64, size float64, step []float64) {
	for i, from := range theta {
		lower, upper := p.Limits.bounds(i / p.Outputs)
		switch d := size * step[i]; {
		case d <= lower-from:
			dst[i] = lower
		case d >= upper-from:
			dst[i] = upper
		default:
			dst[i] = from + d
		}
	}
}

// pace asks for a new Hessian once the old one has cost more in steps than a new one would.
func (m *proximalSteps) pace(theta []float64, distance, size float64) error {
	q := &m.hessian
	slow := size < 1 || m.seen == m.version && distance > 0.3*m.last
	if m.seen != m.version {
		m.seen, m.steps = m.version, 0
	}
	m.steps, m.last = m.steps+1, distance
	cost, drift := q.cost(q.every), q.drift(theta)
	if m.sub.implicit != nil {
		cost = 0.5 // beside the products that a step takes
	}
	if m.sub.accuracy > 0 {
		m.sub.accuracy = min(max(distance, m.finest), roughStep)
	}
	switch {
	case slow && drift < 0.02 && q.every > 1:
		m.widenSample()
	case m.sub.implicit != nil && m.sub.mostProducts > 4*usualProducts: // a matrix may be quicker after all
	case m.constant():
		return nil
	case size < 1, slow && float64(m.steps) >= cost/2, drift > min(0.02*cost*cost, 0.3):
	default:
		return nil
	}
	return m.refresh(theta)
}
