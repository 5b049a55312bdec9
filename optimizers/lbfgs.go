package optimizers

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/descent/descent/internal/kernel"
)

// LBFGS is the limited-memory BFGS method with a strong Wolfe search. It starts
// from Problem.Precondition, if there is one, and then tries the unit step first
// even on its first iteration. It keeps 2·Memory vectors of history.
type LBFGS struct {
	// Memory is the number of past steps that shape the next. Zero means 10.
	Memory int
}

// Start implements [Method].
func (m LBFGS) Start(r *Run) (Stepper, error) {
	if m.Memory < 0 {
		return nil, fmt.Errorf("optimizers: LBFGS.Memory is %d; it must not be negative", m.Memory)
	}
	if r.problem.composite() {
		return nil, errors.New("optimizers: LBFGS cannot honor Problem.Prox or Problem.Set; use GradientDescent or Nesterov")
	}
	return &lbfgs{run: r, line: newLine(r), history: newHistory(r, cmp.Or(m.Memory, 10))}, nil
}

type lbfgs struct {
	run     *Run
	line    *Line
	history *history
}

func (l *lbfgs) Step(at *Point) (float64, error) {
	changed, err := l.run.refresh(at)
	if err != nil {
		return 0, err
	}
	if changed {
		l.history.count = 0
	}
	if err = l.search(at); errors.Is(err, errNoStep) && l.history.count > 0 {
		l.history.count = 0
		err = l.search(at)
	}
	if err != nil {
		return 0, err
	}
	l.history.add(l.line.move, at.Grad, l.line.to.Grad)
	l.line.commit(at)
	return l.line.Last, nil
}

func (l *lbfgs) search(at *Point) error {
	dir := l.line.dir
	kernel.Scale(dir, -1, at.Grad)
	if err := l.history.solve(dir); err != nil {
		return err
	}
	if !(kernel.Dot(dir, at.Grad) < 0) {
		return errNoStep
	}
	l.line.Guess = 1
	if l.history.count == 0 && l.run.problem.Precondition == nil {
		l.line.Guess = firstStep(at, dir)
	}
	return l.line.follow(at, Wolfe{})
}

func (l *lbfgs) State(s *State) { l.history.state(s) }

// refresh lets the problem update its preconditioner.
func (r *Run) refresh(at *Point) (changed bool, err error) {
	if r.problem.Refresh == nil {
		return false, nil
	}
	return r.problem.Refresh(at.X, at.Grad)
}
