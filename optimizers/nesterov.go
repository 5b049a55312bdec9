package optimizers

import (
	"errors"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Nesterov is accelerated gradient descent (Nesterov 1983), or FISTA with a penalty or a
// set (Beck and Teboulle 2009). Each step is taken from a point ahead of x, along its
// momentum, which restarts when it points uphill (O'Donoghue and Candès 2015).
type Nesterov struct {
	// Step is a fixed step, at most 1/β. Zero finds steps by backtracking.
	Step float64
	// NoRestart keeps the momentum even when it points uphill, and never lets
	// the step grow. That is the textbook method, and usually slower.
	NoRestart bool
}

// Start implements [Method].
func (m Nesterov) Start(r *Run) (Stepper, error) {
	n := &nesterov{settings: m, run: r, line: newProximalLine(r), ahead: r.NewPoint(), velocity: r.vector(), t: 1}
	err := checkNonNegative("Nesterov.Step", m.Step)
	if m.NoRestart {
		return unrestarted{n}, err
	}
	return n, err
}

type nesterov struct {
	settings Nesterov
	run      *Run
	line     *Line
	ahead    *Point
	velocity []float64 // the last move of x

	t, momentum float64
}

// unrestarted is Nesterov's method without restarts, under which F goes in waves.
type unrestarted struct{ *nesterov }

func (unrestarted) Noisy() {}

func (n *nesterov) Step(at *Point) (float64, error) {
	if n.run.iteration == 0 {
		n.line.Guess = n.run.firstStep(at, at.Grad)
	}
	err := n.stepAhead(at)
	if n.momentum > 0 && (errors.Is(err, errNoStep) || err == nil && n.overshot(at)) {
		n.restart()
		err = n.stepAhead(at)
	}
	if err != nil {
		return 0, err
	}
	kernel.Sub(n.velocity, n.line.to.X, at.X)
	next := (1 + math.Sqrt(1+4*n.t*n.t)) / 2
	n.t, n.momentum = next, (n.t-1)/next
	if uphill := kernel.Dot(n.velocity, n.line.move) < 0; uphill && !n.settings.NoRestart {
		n.restart()
	}
	n.line.commit(at)
	return n.line.Last, nil
}

func (n *nesterov) restart() { n.t, n.momentum = 1, 0 }

// overshot reports whether the momentum has raised F by more than rounding could.
func (n *nesterov) overshot(at *Point) bool {
	rise := n.line.to.F() - at.F()
	return !n.settings.NoRestart && rise > flat*math.Abs(at.F()) && !n.line.mayCancel(rise)
}

// stepAhead takes a gradient step from where the momentum leads.
func (n *nesterov) stepAhead(at *Point) error {
	from := at
	if n.momentum > 0 {
		from = n.ahead
		addScaled(from.X, at.X, n.momentum, n.velocity)
		if err := n.run.Evaluate(from); err != nil {
			return err
		}
		if !kernel.Finite(from.Smooth) || !kernel.AllFinite(from.Grad) {
			return errNoStep
		}
	}
	kernel.Scale(n.line.dir, -1, from.Grad)
	return n.line.follow(from, n)
}

// Search halves the step until f lies under its quadratic model. Where f lies
// well under, the next step starts longer.
func (n *nesterov) Search(line *Line) error {
	if n.settings.Step > 0 {
		return line.take(n.settings.Step)
	}
	t, err := line.backtrack(line.Guess, 0.5, true, Trial.underModel)
	if err != nil {
		return err
	}
	line.Guess = t.Step
	if !n.settings.NoRestart && t.Change-t.Linear <= t.Squared/(4*t.Step) {
		line.Guess *= 1.25
	}
	return nil
}

func (n *nesterov) State(s *State) {
	s.Floats(&n.t, &n.momentum, &n.line.Guess)
	s.Vectors(n.velocity)
}
