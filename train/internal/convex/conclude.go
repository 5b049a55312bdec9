package convex

import (
	"fmt"
	"math"

	"github.com/descent/descent/optimizers"
)

// conclude bounds the gap of a run that ended without a proof, and words its ending.
func (p plan) conclude(r *optimizers.Result) {
	_, isRamp := rampOf(p.Loss)
	allowed := gapShare * p.judge.tol
	settled := r.Status == optimizers.Converged && !(isRamp && math.IsInf(r.Gap, 0))
	blur := p.cancellation(r.X, r.F)
	if !settled && r.Status != optimizers.Interrupted {
		blur += p.boundUnfinished(r)
	}
	if p.constant() && r.F <= allowed*p.negligible() {
		r.Gap = min(r.Gap, r.F) // no sum of squares is negative
	}
	if r.Status == optimizers.Stalled {
		switch {
		case r.Gap <= 2*p.rounding(r.X, r.F), isRamp && r.Gap <= allowed*r.F:
			r.Status = optimizers.Converged
		case p.Minibatches.Unjudged && r.Iterations > 0:
			r.Status = optimizers.Completed // its shrinking steps fell below rounding
		}
	}
	if !math.IsInf(r.Gap, 0) {
		r.Gap += blur
	}
	if r.Gap > 0 { // a bound far below the square of a score's last place would be only noise
		r.Gap = max(r.Gap, math.Pow(epsilon/8*p.allParts(r.X), 2))
	}
	switch {
	case r.Status == optimizers.Converged:
		r.Reason = convergedReason(r)
	case r.Status == optimizers.Completed && p.Minibatches.Unjudged:
		r.Reason = fmt.Sprintf("completed after iteration %d", r.Iterations)
	}
}

// cancellation returns about the most that rounding in the scores can change F, which a proof
// made from the same scores cannot see. It matters where nearly dependent inputs have huge
// coefficients of opposite signs.
func (p *Problem) cancellation(theta []float64, f float64) float64 {
	slope := 1.0
	if most := p.Loss.Traits().MaxCurvature; !math.IsInf(most, 1) {
		slope = math.Sqrt(2 * most * math.Abs(f)) // which bounds the mean slope of a loss that is never negative
	}
	return epsilon / 2 * p.allParts(theta) * slope
}

func convergedReason(r *optimizers.Result) string {
	if math.IsInf(r.Gap, 0) {
		return fmt.Sprintf("converged: a Newton step would move the coefficients by a relative %.1g, but no bound could be proven", r.Residual)
	}
	return fmt.Sprintf("converged: within %.1g of the best possible", roundUp(r.Gap))
}

// roundUp returns x rounded up to one digit, so that a printed bound is still a bound.
func roundUp(x float64) float64 {
	if x == 0 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	return math.Ceil(x/unit) * unit
}

// boundUnfinished carries on from the last point, out of sight. The dual point found at
// the optimum bounds min F from below, however far away the run ended. If that is the better
// bound, it returns the cancellation there.
func (p plan) boundUnfinished(r *optimizers.Result) (blur float64) {
	const tol, iterations = 1e-6, 100
	finisher := choose(p.objective, tol)
	best, _ := finisher.minimize(r.X, optimizers.Options{Tol: tol, MaxIter: iterations})
	if best.Status == optimizers.Stalled { // rounding kept its steps too long for a proof to be tried
		if gap, err := finisher.judge.guide.prove(best.X, best.Grad); err == nil {
			best.Gap = min(best.Gap, gap+4*epsilon*math.Abs(best.F))
		}
	}
	if gap := max(0, r.F-best.F) + best.Gap; gap < r.Gap {
		r.Gap, blur = gap, p.cancellation(best.X, best.F)
	}
	return blur
}

// toResidual replaces a result's gradient by the shortest subgradient of the Lagrangian, at
// the prices of the guide's step from there.
func (p plan) toResidual(r *optimizers.Result) {
	var at prices
	if g, ok := p.judge.guide.(*proximal); ok && r.Grad != nil && !p.Limits.OnlyBounds() && !p.Loss.Traits().Kinked {
		_ = g.step(p.judge.step, r.X, r.Grad) // if that is interrupted, the last prices serve
		at = g.sub.prices
	}
	for i, slope := range r.Grad {
		c := p.charge(at, i/p.Outputs, r.X[i])
		r.Grad[i] = c.steepest(0, slope+c.force)
	}
}
