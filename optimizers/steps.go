package optimizers

import (
	"fmt"

	"github.com/descent/descent/internal/kernel"
)

// Fixed is a step size that never changes. For an f with smoothness β, steps
// below 2/β converge and 1/β is the classic choice.
type Fixed float64

// Search implements [Search].
func (f Fixed) Search(line *Line) error { return line.take(float64(f)) }

func (f Fixed) check(int) error {
	if f > 0 && kernel.Finite(float64(f)) {
		return nil
	}
	return fmt.Errorf("optimizers: a Fixed step of %v; it must be positive and finite", float64(f))
}

// take steps without testing the result, except that it halves a step which
// leaves f's domain. Overflow on the way up is for the driver to report as divergence.
func (l *Line) take(step float64) error {
	_, err := l.backtrack(step, 0.5, true, func(t Trial) bool {
		return kernel.Finite(t.Change) || !kernel.Finite(t.Linear) || l.from.F() > l.run.startF
	})
	return err
}

// InverseSmoothness is the fixed step 1/β, with β from [Smoothness] at the
// starting point. If f curves more sharply elsewhere, so that a step fails to
// lower F, the step is halved from then on.
type InverseSmoothness struct{}

// Search implements [Search].
func (InverseSmoothness) Search(line *Line) error {
	step := line.Last
	if step == 0 {
		beta, err := line.run.smoothness(line.from)
		if err != nil {
			return err
		}
		step = 1 / beta
		if !kernel.Finite(step) {
			step = line.Guess
		}
	}
	return line.descend(step, 0)
}

// BarzilaiBorwein steps by |s|²/s·y, where s and y are the last changes in x and in the
// gradient (Barzilai and Borwein 1988). F may rise, but never above its last ten values:
// the nonmonotone search of Grippo, Lampariello and Lucidi (1986).
type BarzilaiBorwein struct{}

// Search implements [Search].
func (BarzilaiBorwein) Search(line *Line) error { return line.descend(line.Guess, line.allowedRise) }

// descend halves a step until F falls, or rises by less than the allowance.
func (l *Line) descend(step, allowance float64) error {
	_, err := l.backtrack(step, 0.5, true, func(t Trial) bool {
		// A proximal step makes ∇f·d plus the change in the penalty at most −|d|²/η.
		return t.Change-t.Linear-allowance <= (1-defaultDecrease)*t.Squared/t.Step && kernel.Finite(t.Change)
	})
	return err
}

// Scheduled is the step Step·Schedule(t) at iteration t. The budget is
// Options.Epochs, or else Options.MaxIter.
type Scheduled struct {
	Step     float64
	Schedule Schedule
}

// Search implements [Search].
func (s Scheduled) Search(line *Line) error {
	return line.take(s.Step * s.Schedule(line.run.iteration, line.run.budget()))
}

func (s Scheduled) check(n int) error {
	if s.Schedule == nil || Fixed(s.Step).check(n) != nil {
		return fmt.Errorf("optimizers: Scheduled needs a Schedule and a positive Step, not %v", s.Step)
	}
	return nil
}
