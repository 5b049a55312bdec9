package optimizers

import (
	"cmp"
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
	_, ownTest := d.options.Method.(AugmentedLagrangian)
	ownTest = ownTest || d.problem.Residual != nil || d.problem.Certify != nil
	return d.options.Tol == 0 && d.options.GapTol == 0 && !ownTest
}

func (d *driver) gapDecides() bool { return d.options.Tol == 0 && d.options.GapTol > 0 }

// firstTol returns the tolerance on the residual that a run starts with.
func (d *driver) firstTol() float64 {
	if d.selfScaling() {
		return max(d.precision().absolute, exactPrecision.ratio/10*d.startSlope)
	}
	return cmp.Or(d.options.Tol, 1e-8)
}

// A convergenceTester is a stepper whose model of F can spare the driver its probes.
type convergenceTester interface {
	// testConvergence returns the evidence that a point is a minimum, or "" if there is none.
	testConvergence(at *Point) (evidence string, decided bool)
}

func (d *driver) steppersTest(at *Point) (evidence string, decided bool) {
	if own, ok := d.stepper.(convergenceTester); ok && d.selfScaling() {
		return own.testConvergence(at)
	}
	return "", false
}

// withinTol reports whether the current point meets the tolerance on its residual.
// A tolerance of the driver's own that proves too loose is tightened.
func (d *driver) withinTol() (bool, error) {
	if evidence, decided := d.steppersTest(&d.at.Point); decided {
		return evidence != "", nil
	}
	if within := !d.gapDecides() && d.at.residual <= d.tol; !within || !d.selfScaling() {
		return within, nil
	}
	if d.secondOrder.knowsLower(&d.at.Point) || d.at.residual > 0 && !d.typical.near(d.at.X, d.best.X, settledMove) {
		return false, nil
	}
	if d.plainDifferences() { // their error in h² may be what makes the point look stationary
		if err := d.refineDifferences(); err != nil || !(d.at.residual <= d.tol) {
			return false, err
		}
	}
	ratio, err := d.backwardError(&d.at)
	if err != nil {
		return false, err
	}
	if !(ratio <= d.precision().ratio) {
		d.tol = d.at.residual * max(d.precision().ratio/ratio, 1e-3)
		return false, nil
	}
	return d.isLowest(&d.at.Point)
}

// isLowest puts a stationary point to the test of looking for a lower one.
func (d *driver) isLowest(at *Point) (bool, error) {
	lower, err := d.secondOrder.findsLower(at)
	if lower || err != nil {
		return false, err
	}
	d.lowerNearby, err = d.fallsNearby(at)
	return !d.lowerNearby && err == nil, err
}

// testStall turns a stall into convergence if the run has done all that arithmetic allows.
func (d *driver) testStall(stall error) error {
	d.lowerNearby = false
	if !d.selfScaling() || !kernel.Finite(d.best.residual) || !(d.best.unmet <= d.options.ConstraintTol) {
		return stall
	}
	if ratio, err := d.backwardError(&d.best); err != nil || !(ratio <= d.precision().atStall) {
		return cmp.Or(err, stall)
	}
	if lowest, err := d.isLowest(&d.best.Point); !lowest {
		return cmp.Or(err, stall)
	}
	return errConverged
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
	worst, balanced := 0.0, d.balancedGradient(&it.Point)
	for i, rate := range rates {
		gradError := entryOr(it.gradError, i, 0)
		if unused := slope[i] == 0 && rate == 0 && gradError <= d.precision().absolute; !unused {
			worst = max(worst, (math.Abs(slope[i])+gradError)/max(rate, balanced(i)))
		}
	}
	return worst, nil
}

// balancedGradient gives, in each coordinate's units, the size of the gradient that a penalty,
// a set or a constraint balances. A slope cannot get below the rounding of that.
func (d *driver) balancedGradient(at *Point) func(i int) float64 {
	largest, work := kernel.MaxAbs(at.Grad), d.typical.work(at)
	switch {
	case d.problem.composite() && d.separable == nil: // a projection mixes the coordinates' rounding
		return func(int) float64 { return largest }
	case d.problem.composite() || d.multipliers != nil:
		return func(i int) float64 { return min(largest, work/d.typical.of(i, at.X[i])) }
	}
	return func(int) float64 { return 0 }
}

// shrinkTypical finds coordinates that are tiny because of their units and not because
// they are on their way to zero: zeroing one would change F. Where F itself may be on its
// way to zero, any coordinate does that, so the change must be far greater.
func (d *driver) shrinkTypical(at *Point, rates []float64) (shrunk bool) {
	f, start := math.Abs(at.F()), math.Abs(d.startF)
	if f <= 1e-20*start {
		return false
	}
	threshold := 1e-3 * f
	if f < 1e-8*start {
		threshold = 1e3 * f
	}
	for i, x := range at.X {
		if size := math.Abs(x); size < 1e-3*d.typical[i] && rates[i]*x*x/d.typical[i] > threshold {
			d.typical[i], shrunk = size, true
		}
	}
	return shrunk
}

// gradientRates returns how much each gradient entry changes per relative move of
// x, as the larger of two probes.
func (d *driver) gradientRates(at *Point) ([]float64, error) {
	rates, near := d.vector(), d.NewPoint()
	for seed := range uint64(2) {
		reach, err := d.probeDomain(near, at, seed)
		if err != nil {
			return nil, err
		}
		for i, g := range near.Grad {
			if rate := math.Abs(g-at.Grad[i]) / reach; kernel.Finite(rate) {
				rates[i] = max(rates[i], rate)
			}
		}
	}
	return rates, nil
}

// probeDomain evaluates near at a probe from at, shortened until it is within f's domain.
func (d *driver) probeDomain(near, at *Point, seed uint64) (reach float64, err error) {
	for reach = probeReach; ; reach /= 100 {
		err = cmp.Or(d.probe(near.X, at.X, seed, reach), d.Evaluate(near))
		if err != nil || near.finite() || reach < epsilon {
			return reach, err
		}
	}
}

// fallsNearby reports whether F is clearly lower on either side of a point that looks stationary.
// That happens if the gradient is wrong, or a projection has rounded away its small entries.
func (d *driver) fallsNearby(at *Point) (bool, error) {
	if d.multipliers != nil {
		return false, nil // F may well be lower where a constraint fails
	}
	near := d.NewPoint()
	noise := flat*(math.Abs(at.F())+d.typical.work(at)) + 64*epsilon*math.Abs(d.startF)
	for _, reach := range []float64{probeReach, -probeReach} {
		if err := cmp.Or(d.probe(near.X, at.X, 0, reach), d.EvaluateValue(near)); err != nil {
			return false, err
		}
		if at.F()-near.F() > noise {
			return true, nil
		}
	}
	return false, nil
}

// probe stores in dst a point of the set that is a relative move from x in a seeded direction.
func (r *Run) probe(dst, x []float64, seed uint64, reach float64) error {
	rng := rand.New(rand.NewPCG(seed, 2))
	for i, v := range x {
		share := 2*rng.Float64() - 1
		dst[i] = v + reach*(share+math.Copysign(1, share))/2*r.typical.of(i, v)
	}
	return r.project(dst)
}
