package optimizers

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

const (
	// unboundedFall is how many times its starting scale F must fall to count as unbounded.
	unboundedFall = 1e50
	// minPatience is the fewest idle iterations that count as a stall.
	minPatience = 20
)

// Noisy marks a [Stepper] whose F rises and falls by design, as in the
// subgradient and stochastic methods. It is never ended for lack of progress.
type Noisy interface{ Noisy() }

// progress watches for a run that has stopped improving.
type progress struct {
	scale                    float64 // the size of F near the start
	lowF, lowResidual, lastF float64
	idle                     int    // iterations since F or the residual reached a new low
	rising, falling          int    // iterations in a row on which F did so
	reference                *Point // early in the idle spell, with the slope as its Grad
}

func (p *progress) begin(it *iterate, reach float64) {
	p.scale = math.Abs(it.F()) + max(kernel.MaxAbs(it.Grad), it.Penalty)*reach
	p.lowF, p.lowResidual, p.lastF = it.F(), it.residual, it.F()
}

func (p *progress) note(it *iterate) {
	p.idle++
	if it.F() < p.lowF || it.residual < p.lowResidual {
		p.idle = 0
	}
	p.rising, p.falling = streak(p.rising, it.F() > p.lastF), streak(p.falling, it.F() < p.lastF)
	p.lowF, p.lowResidual, p.lastF = min(p.lowF, it.F()), min(p.lowResidual, it.residual), it.F()
}

func streak(length int, holds bool) int {
	if holds {
		return length + 1
	}
	return 0
}

func (p *progress) unbounded(f float64) bool { return p.scale > 0 && f < -unboundedFall*p.scale }

// checkDivergence catches a run whose budget ends while F is far above where it began.
func (d *driver) checkDivergence() error {
	if rise := d.at.F() - d.startF; rise > 100*math.Abs(d.startF) && !(rise <= d.progress.scale) && d.multipliers == nil {
		return d.stepTooLarge(d.startF)
	}
	return nil
}

func (d *driver) stepTooLarge(from float64) error {
	return fmt.Errorf("%w: F rose from %.3g to %.3g, so the step is too large", ErrDiverged, from, d.at.F())
}

// checkProgress ends a run that has been idle for long. It has diverged, not stalled,
// if it has left its best point behind and is climbing or above its start.
func (d *driver) checkProgress() error {
	p := &d.progress
	if p.idle != minPatience/4 && p.idle < max(minPatience, d.iteration/5) {
		return nil
	}
	slope, err := d.slopeAt(&d.at.Point)
	if err != nil {
		return err
	}
	if p.idle < minPatience {
		p.reference.set(&d.at.Point)
		copy(p.reference.Grad, slope)
		return nil
	}
	if p.falling >= minPatience/2 {
		return nil // on its way back from an excursion
	}
	if p.fellWithinRounding(&d.at.Point, slope) {
		p.idle = 0
		return nil
	}
	uphill := p.rising >= minPatience || d.at.F()-d.startF > flat*math.Abs(d.startF)
	if uphill && !d.guarded && distanceInf(d.at.X, d.best.X) > 1e-4*kernel.MaxAbs(d.best.X) {
		return d.stepTooLarge(d.best.F())
	}
	return fmt.Errorf("%w: no progress in %d iterations", ErrStalled, p.idle)
}

// fellWithinRounding reports whether the slopes show a fall since the reference point that is too
// small to show in F.
func (p *progress) fellWithinRounding(at *Point, slope []float64) bool {
	change := 0.0
	for i, x := range at.X {
		change += (slope[i] + p.reference.Grad[i]) * (x - p.reference.X[i])
	}
	return change < 0 && math.Abs(at.F()-p.lowF) <= flat*math.Abs(p.lowF) &&
		distanceInf(at.X, p.reference.X) > 64*epsilon*kernel.MaxAbs(at.X)
}
