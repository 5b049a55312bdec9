package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// gapShare relates the two tests of convergence: a tolerance of 1e-6 on the coefficients
// goes with a proven gap of at most 1e-9 of the objective.
const gapShare = 1e-3

// A guide is a local model of F that knows the way to the optimum, and how to bound the gap.
type guide interface {
	// refresh builds the model at theta.
	refresh(theta []float64) error
	// step sets dst to the move from theta to the model's minimiser.
	step(dst, theta, grad []float64) error
	// prove returns a bound on the gap at theta, or +Inf.
	prove(theta, grad []float64) (float64, error)
	// sharpen builds a better model at theta, and reports whether there was one to build.
	sharpen(theta []float64) (bool, error)
}

func newGuide(p *Problem) guide {
	if p.composite() {
		return newProximal(p)
	}
	return newQuadratic(p)
}

// A judge decides, for every optimizer alike, whether a point is the answer: the guide's
// step from it must be within the tolerance, and the gap must be proven small.
type judge struct {
	*Problem
	guide guide
	tol   float64
	// trusting does without the proof, for a fit that is only a starting point.
	trusting bool

	// stretch is how many times longer than the guide's step a method has found Newton's to be.
	stretch float64

	step     []float64
	value    float64 // F at the last point judged
	distance float64 // the relative size of the last step
	gap      float64 // at the last point judged; +Inf if no proof was tried
	// After a failed proof, the next waits for the step to shrink below retry.
	retry, failed float64
}

func newJudge(p *Problem, g guide, tol float64) *judge {
	return &judge{Problem: p, guide: g, tol: tol, stretch: 1, step: make([]float64, p.size()), retry: math.Inf(1)}
}

// residual returns a number that is within the tolerance only at the answer.
func (j *judge) residual(theta, grad []float64, f float64) (float64, error) {
	for j.value = f; ; {
		j.gap = math.Inf(1)
		if err := j.guide.step(j.step, theta, grad); err != nil {
			return 0, err
		}
		if j.distance = j.stretch * j.relative(j.step, theta); j.trusting || !(j.distance <= j.tol) {
			return j.distance, nil
		}
		if j.distance > j.retry {
			return max(j.failed*j.distance/j.retry/4, 2*j.tol), nil
		}
		gap, err := j.guide.prove(theta, grad)
		if err != nil {
			return 0, err
		}
		if !math.IsInf(gap, 0) {
			return j.verdict(gap, theta, f), nil
		}
		sharper, err := j.guide.sharpen(theta)
		if err != nil || !sharper {
			return j.unproven(grad, f), err
		}
	}
}

func (j *judge) verdict(gap float64, theta []float64, f float64) float64 {
	j.gap = gap + 4*epsilon*math.Abs(f)
	size := j.yardstick(theta, f)
	oneRow := j.cancellation(theta, f) / float64(j.X.Count) // no gap is smaller than what one score's last place costs
	shortfall := max(0, gap-j.rounding(theta, size)-oneRow) / (gapShare * (size + j.negligible()))
	if shortfall > j.tol {
		j.retry, j.failed = j.distance/2, shortfall
	}
	return max(j.distance, shortfall)
}

// yardstick returns what the gap must be small beside. With fewer rows than inputs, the ridge alone
// curves F in some directions, and an old or rough Hessian understates the step along them. The gap
// must then vouch for the coefficients, whose squared relative error is at most gap/penalty.
func (j *judge) yardstick(theta []float64, f float64) float64 {
	q, smooth := j.guide.(*quadratic)
	if !smooth || q.whole() && q.constant() || j.X.Count >= j.X.Inputs() || slices.Contains(j.ridges(), 0) {
		return math.Abs(f)
	}
	penalty := 0.0
	for i, v := range theta {
		penalty += j.L2[i/j.Outputs] * v * v / 2
	}
	size := penalty / 10 // which makes five digits at a tolerance of 1e-6
	if !q.whole() && !j.X.Coarsened() {
		size = max(size, 1e-3*math.Abs(f)) // L-BFGS alone would only wander in the gradient's rounding
	}
	return min(math.Abs(f), size)
}

// negligible returns a size of F that counts as a perfect fit.
func (p *Problem) negligible() float64 { return 1e-9 * p.Unit * p.Unit }

// unproven is the residual where the best model finds no step and no proof. Among
// standardized inputs that means all but dependent columns, along which rounding decides.
// In the file's units it may only mean that the Hessian has lost its digits.
// A loss with straight parts hides directions from its Hessian, so the gradient must agree.
func (j *judge) unproven(grad []float64, f float64) float64 {
	if j.Spread == nil && !j.composite() && (j.curvedEverywhere() || j.level(grad, f)) {
		return j.distance
	}
	j.retry, j.failed = j.distance/2, 1
	return 1
}

func (p *Problem) curvedEverywhere() bool {
	switch p.Loss.(type) {
	case model.Squared, model.Logistic, model.Softmax, model.Poisson:
		return true
	}
	return false
}

// level reports whether a move of the scores' natural size would hardly change F.
func (j *judge) level(grad []float64, f float64) bool {
	return kernel.MaxAbs(grad)*j.Unit <= gapShare*j.tol*math.Abs(f)
}

// rounding returns the gap that errors in the last place of F and of the scores explain.
func (p *Problem) rounding(theta []float64, f float64) float64 {
	return 64*epsilon*math.Abs(f) + math.Pow(16*epsilon*p.allParts(theta), 2)
}
