package convex

import (
	"errors"
	"math"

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
		if m.reach *= 4; size < 1 {
			m.reach = max(2*size*m.largest(step), 1e-4*m.Unit)
		}
		return size, m.pace(at.X, m.relative(step, at.X), size)
	}), nil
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
