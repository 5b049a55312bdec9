package optimizers

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/kernel"
)

// No one bound on the gradient suits every scale of F and x. So with Options.Tol
// left zero, the driver compares each entry with how fast it changes near x. The
// ratio is the relative move in x that would account for the gradient.
type precision struct {
	absolute float64 // a residual above this is not worth examining
	ratio    float64 // the ratio that ends a run
	atStall  float64 // the ratio that will do when no step makes progress
}

var (
	exactPrecision       = precision{absolute: 1e-8, ratio: 1e-10, atStall: 1e-10}
	differencedPrecision = precision{absolute: 1e-6, ratio: 1e-9, atStall: 1e-7}
)

const (
	// probeReach is the relative move that shows how fast the gradient changes.
	probeReach = 1e-4
	// settledMove is the relative move above which x is still on its way.
	settledMove = 1e-6
)

func (r *Run) precision() precision {
	if r.differencer != nil || len(r.problem.Constraints) > 0 {
		return differencedPrecision
	}
	return exactPrecision
}

// selfScaling reports whether the driver chooses the tolerance as it goes.
func (d *driver) selfScaling() bool {
	return d.options.Tol == 0 && d.options.GapTol == 0 && d.problem.Residual == nil
}

func (d *driver) gapDecides() bool { return d.options.Tol == 0 && d.options.GapTol > 0 }

// withinTol reports whether the current point meets the tolerance on its residual.
// A tolerance of the driver's own that proves too loose is tightened.
func (d *driver) withinTol() (bool, error) {
	if within := !d.gapDecides() && d.at.residual <= d.tol; !within || !d.selfScaling() {
		return within, nil
	}
	if d.at.residual > 0 && !d.typical.near(d.at.X, d.best.X, settledMove) {
		return false, nil
	}
	ratio, err := d.backwardError(&d.at)
	if err != nil {
		return false, err
	}
	if !(ratio <= d.precision().ratio) {
		d.tol = d.at.residual * max(d.precision().ratio/ratio, 1e-3)
		return false, nil
	}
	if careful, ok := d.stepper.(*carefulStepper); ok {
		return careful.accepts(&d.at.Point)
	}
	return true, nil
}

// atRoundingLevel reports whether a stalled run has done all that arithmetic allows.
func (d *driver) atRoundingLevel() bool {
	if !d.selfScaling() || !finite(d.best.residual) || !(d.best.unmet <= d.options.ConstraintTol) {
		return false
	}
	ratio, err := d.backwardError(&d.best)
	return err == nil && ratio <= d.precision().atStall
}

// backwardError returns the largest ratio of a gradient entry to its rate of change.
func (d *driver) backwardError(it *iterate) (float64, error) {
	slope, err := d.slopeAt(&it.Point)
	if err != nil || it.residual == 0 {
		return 0, err
	}
	rates, err := d.gradientRates(&it.Point)
	if err == nil && d.shrinkTypical(&it.Point, rates) {
		rates, err = d.gradientRates(&it.Point)
	}
	if err != nil {
		return 0, err
	}
	worst, floor := 0.0, 0.0
	if d.problem.composite() || d.multipliers != nil {
		floor = kernel.MaxAbs(it.Grad) // what a penalty or constraint balances has its own rounding
	}
	for i, rate := range rates {
		blur := entryOr(it.blur, i, 0)
		if unused := slope[i] == 0 && rate == 0 && blur <= d.precision().absolute; !unused {
			worst = max(worst, (math.Abs(slope[i])+blur)/max(rate, floor))
		}
	}
	return worst, nil
}

// shrinkTypical finds coordinates that are tiny because of their units and not
// because they are on their way to zero: zeroing one would multiply F.
func (d *driver) shrinkTypical(at *Point, rates []float64) (shrunk bool) {
	f := math.Abs(at.F())
	for i, x := range at.X {
		if size := math.Abs(x); size < 1e-3*d.typical[i] && f > 1e-20*math.Abs(d.startF) && rates[i]*x*x/d.typical[i] > 1e3*f {
			d.typical[i], shrunk = size, true
		}
	}
	return shrunk
}

// gradientRates returns how much each gradient entry changes per relative move of
// x, as the larger of two moves in seeded random directions.
func (d *driver) gradientRates(at *Point) ([]float64, error) {
	rates, near, rng := d.vector(), d.NewPoint(), rand.New(rand.NewPCG(2, 2))
	for range 2 {
		for i, x := range at.X {
			near.X[i] = x + probeReach*(2*rng.Float64()-1)*d.typical.of(i, x)
		}
		if err := ProxWithin(near.X, 0, nil, d.problem.Set); err != nil {
			return nil, err
		}
		if err := d.Evaluate(near); err != nil {
			return nil, err
		}
		for i, g := range near.Grad {
			if rate := math.Abs(g-at.Grad[i]) / probeReach; finite(rate) {
				rates[i] = max(rates[i], rate)
			}
		}
	}
	return rates, nil
}
