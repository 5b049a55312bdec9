package glm

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/certify"
)

// A stoppingTest decides whether a point is the answer. Its gap must be proven small, and the
// Newton step from it must be within the tolerance, or else decided by rounding.
type stoppingTest struct {
	*solver
	tol float64
	// rough does without the proof, for a fit that is only a starting point. eager tries it everywhere.
	rough, eager bool
	polishes     bool // to extraDigits
	// The objective at the best constant, and the gap that rounding explains there.
	constantLoss, constantRounding float64

	// Of the last point:
	step        *optimizers.NewtonStep
	gap, ofLoss float64 // as in its proof; gap is +Inf if none was tried

	// Of the run so far:
	lowest          float64 // the least decrease that a step has predicted
	plateau         int     // the steps since then
	failed          float64 // the gap of the last proof that fell short
	lowerBound      float64 // the best proven bound on min F
	lowerBoundError float64 // the rounding in that
	subgradient     []float64
}

func (t *stoppingTest) restart(s *solver, tol float64) {
	t.solver, t.tol, t.gap = s, tol, math.Inf(1)
	t.lowest, t.plateau, t.failed, t.lowerBound = math.Inf(1), 0, math.NaN(), math.Inf(-1)
}

// nullModel returns the best constant, and keeps what the test needs of it.
func (s *solver) nullModel() (theta []float64, err error) {
	theta, s.test.constantLoss, err = s.NullModel()
	s.test.constantRounding = s.rounding(theta, s.test.constantLoss)
	return theta, err
}

// allowed returns the largest gap that counts as converged. The last term is what rounding in
// the scores costs even where the fit is perfect. Coefficients that have run off to where it is large earn no more.
func (t *stoppingTest) allowed(theta []float64, f float64) float64 {
	most := max(mostRounding*math.Abs(f), mostRounding*math.Abs(t.constantLoss), 16*t.constantRounding)
	rounding := min(4*t.rounding(theta, f), most)
	return max(gapShare*t.tol*math.Abs(f), perfectFit*math.Abs(t.constantLoss), rounding)
}

// rounding returns the gap that errors in the last place of F and of the saved model's scores explain.
func (p *Problem) rounding(theta []float64, f float64) float64 {
	gap := 4 * epsilon * math.Abs(f)
	if curvature := p.Loss.Traits().MaxCurvature; !math.IsInf(curvature, 1) {
		gap += curvature * math.Pow(p.scoreRounding(theta)+p.centringRounding(theta), 2)
	}
	return gap
}

// roundingError returns about how far off rounding in the scores can put a value of F. It matters where
// nearly collinear inputs have huge coefficients of opposite signs.
func (p *Problem) roundingError(theta []float64, f float64) float64 {
	slope := 1.0
	if curvature := p.Loss.Traits().MaxCurvature; !math.IsInf(curvature, 1) {
		slope = math.Sqrt(2 * curvature * math.Abs(f)) // which bounds the mean slope of a loss that is never negative
	}
	return 4*epsilon*math.Abs(f) + p.scoreRounding(theta)*slope/2
}

// ofNewtonStep is an optimizers.Problem's Certify.
func (t *stoppingTest) ofNewtonStep(s *optimizers.NewtonStep) (residual, gap float64, err error) {
	t.step, t.gap = s, math.Inf(1)
	distance := t.relative(s.Step, s.X)
	if t.rough {
		// Rare inputs that occur together can trade their weights for long, and predict no differently.
		worth := 3 * math.Sqrt(s.Decrease/min(math.Abs(s.F), t.Unit*t.Unit))
		if t.Smooth() && t.estimator.Last().Matrix == nil {
			distance /= 10 // which is about what the step leaves, and to look would cost as much again
		}
		return max(min(distance, worth), s.Distance), t.gap, nil
	}
	allowed := t.allowed(s.X, s.F)
	if t.plateau++; s.Decrease < 0.8*t.lowest {
		t.lowest, t.plateau = s.Decrease, 0
	}
	if t.plateau > 1 && s.Decrease <= allowed || s.Decrease <= 0 {
		distance = 0
	}
	if distance = max(distance, s.Distance); t.polishes && t.tol <= finishingTol && t.plateau < 4 {
		distance /= extraDigits
	}
	if !(distance <= t.tol) && !t.eager || s.Violation > constraintTol {
		return max(distance, min(1, s.Violation), 2*t.tol), t.gap, nil
	}
	for refined := true; refined && err == nil; {
		if err = t.prove(s); t.gap <= allowed || t.smoothing != nil && t.ofLoss > allowed || t.smoothing == nil && !(t.gap >= t.failed/4) {
			break
		}
		refined, err = s.Refine() // as the last step did not help
	}
	t.failed = t.gap
	if t.estimator.Last().Matrix == nil && t.plateau <= 1 {
		allowed = t.allowedForDigits(s.X, allowed)
	}
	return t.residual(distance, allowed), t.gap, err
}

// ofGradient is the test for L-BFGS, whose step is the preconditioned gradient.
func (t *stoppingTest) ofGradient(theta, grad, step []float64, f float64) (float64, error) {
	t.gap = 0
	for i, g := range grad {
		if ridge := t.Penalty.L2[i/t.Outputs]; ridge > 0 {
			t.gap += g * g / (2 * ridge) // the strong-convexity bound, without the unpenalised inputs
		}
	}
	allowed := t.allowedForDigits(theta, t.allowed(theta, f))
	distance := t.relative(step, theta)
	if estimate := t.residual(distance, allowed); estimate > t.tol {
		t.gap = math.Inf(1)
		return estimate, nil
	}
	t.step = &optimizers.NewtonStep{X: theta, Grad: grad, F: f}
	err := t.prove(t.step)
	return t.residual(distance, allowed), err
}

// allowedForDigits tightens the gap that is allowed where it must vouch for the coefficients. With fewer
// rows than inputs the ridge alone curves F in some directions, and an inexact step understates
// the way to go along them. Their squared relative error is at most gap/penalty.
func (t *stoppingTest) allowedForDigits(theta []float64, allowed float64) float64 {
	if t.X.Count >= t.X.Inputs() || t.WeakestRidge() == 0 || !t.Smooth() || t.smoothing != nil {
		return allowed
	}
	product := make([]float64, len(theta))
	t.Penalty.AddTimes(product, theta)
	return min(allowed, math.Pow(10*t.tol, 2)*kernel.Dot(product, theta)/2+t.rounding(theta, allowed/(gapShare*t.tol)))
}

// residual returns a number that is within the tolerance only if the distance is, and the gap allowed.
func (t *stoppingTest) residual(distance, allowed float64) float64 {
	if t.gap <= allowed {
		return distance
	}
	return max(distance, min(1, t.tol*t.gap/allowed), 2*t.tol)
}

func (t *stoppingTest) prove(s *optimizers.NewtonStep) error {
	if t.smoothing != nil {
		if err := t.smoothing.moveTo(s.X); err != nil {
			return err
		}
	}
	proof, err := certify.Gap(t.estimator, t.box, s)
	if err == nil {
		t.accept(s.X, s.F, proof)
	}
	return err
}

// accept records a proof at theta.
func (t *stoppingTest) accept(theta []float64, f float64, proof certify.Proof) {
	roundingError := t.roundingError(theta, f)
	t.gap, t.ofLoss, t.subgradient = proof.Gap+t.rounding(theta, f), proof.OfLoss, proof.Subgradient
	if f-t.gap-roundingError > t.lowerBound-t.lowerBoundError {
		t.lowerBound, t.lowerBoundError = f-t.gap, roundingError
	}
	t.gap += min(roundingError, t.allowed(theta, f)/4) // no part of the proof, but it covers the objective as printed
}

// bound returns the gap at any feasible point, from the lower bound.
func (t *stoppingTest) bound(theta []float64, f float64) float64 {
	return max(0, f-t.lowerBound) + t.lowerBoundError + t.roundingError(theta, f)
}

// unprovable reports whether Newton's method has come to rest, at a level point, on a user's loss
// that allows no dual point. A built-in loss always allows one.
func (t *stoppingTest) unprovable() bool {
	if slices.Contains(family.Losses(), t.Loss.Traits().Name) || t.step == nil {
		return false
	}
	for i, slope := range certify.Subgradient(&t.Model, t.box, t.step) {
		if !(math.Abs(slope)*t.Unit/t.SpreadOf(i) <= math.Sqrt(t.tol)*math.Abs(t.constantLoss)) {
			return false
		}
	}
	return t.gap > t.allowed(t.step.X, t.step.F) && t.relative(t.step.Step, t.step.X) <= t.tol
}

// settleStall calls a stalled run converged if its gap is proven small, or cannot be.
func (t *stoppingTest) settleStall(r *optimizers.Result) {
	switch allowed := t.allowed(r.X, r.F); {
	case r.Status != optimizers.Stalled:
	case t.unprovable() && r.Gap > allowed && t.step.F >= r.F-allowed:
		r.Status, r.Gap = optimizers.Converged, math.Inf(1)
	case r.Gap <= allowed:
		r.Status = optimizers.Converged
	}
}
