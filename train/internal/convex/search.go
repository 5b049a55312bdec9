package convex

import (
	"fmt"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

var errNoStep = fmt.Errorf("%w: no step lowers the objective", optimizers.ErrStalled)

// searching is a method for a smooth F, which searches along the step that aim gives at each point.
type searching struct {
	*Problem
	aim func(theta, grad []float64) (step []float64, err error)
}

func (m searching) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	trial := run.NewPoint()
	return optimizers.StepFunc(func(at *optimizers.Point) (float64, error) {
		step, err := m.aim(at.X, at.Grad)
		if err != nil {
			return 0, err
		}
		if !(kernel.Dot(step, at.Grad) < 0) {
			return 0, errNoStep
		}
		return m.search(run, trial, at, step)
	}), nil
}

// search moves at along a step, shortened until F falls by a share of what its slope promises. It does
// not stop short of the bend that made the whole step fail, or the next Hessian would miss that too.
func (p *Problem) search(run *optimizers.Run, trial, at *optimizers.Point, step []float64) (float64, error) {
	const share, tries, stillSteep = 1e-4, 60, 0.5
	penalty := p.penaltyChange(at.X, step)
	promise, blur := kernel.Dot(step, at.Grad)+penalty, 16*(p.rounding(at.X, at.F())+p.cancellation(at.X, at.F()))
	short, size, long := 0.0, 1.0, 1.0
	for range tries {
		p.advance(trial.X, at.X, size, step)
		if err := run.Evaluate(trial); err != nil {
			return 0, err
		}
		rise := trial.F() - at.F()
		// A step promises a rise only if it takes back what rounding let past a constraint.
		if !(rise <= size*max(share*promise, 2*promise)+blur) {
			long = size
		} else if short = size; long-short < short/100 || !(kernel.Dot(step, trial.Grad)+penalty < stillSteep*min(promise, -blur)) {
			*at, *trial = *trial, *at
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
	return 0, errNoStep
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
