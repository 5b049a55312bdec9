package optimizers

import (
	"cmp"
	"errors"
	"math"
)

// Wolfe finds a step that lowers f enough and also flattens its slope: the
// strong Wolfe conditions (Nocedal and Wright 2006, §3.5). On a bent line it asks only for the first.
type Wolfe struct {
	// Decrease is the share of the predicted fall that is required. Zero means 1e-4.
	Decrease float64
	// Curvature is the share of the slope that may remain. Zero means 0.9.
	Curvature float64

	weak bool // any upward slope will do
}

const (
	// maxWolfeTrials bounds a search that has lowered f. One that has not gets three times as many.
	maxWolfeTrials = 20
	// maxGrowth is the most by which one trial may outdo the last.
	maxGrowth = 100
)

// A linePoint is f and its derivative at one step, relative to the start of the line.
type linePoint struct{ step, value, slope float64 }

// Search implements [Search]. The best step so far and one beyond the minimum
// form a bracket, which cubic interpolation narrows.
func (w Wolfe) Search(line *Line) error {
	if line.Bent() {
		return line.descend(line.Guess, 0)
	}
	line.run.guarded = true
	decrease, curvature := cmp.Or(w.Decrease, defaultDecrease), cmp.Or(w.Curvature, 0.9)
	best, far := linePoint{}, linePoint{step: math.Inf(1)}
	width, widthBefore := far.step, far.step // of the bracket, after the last two trials
	for step, trials := line.Guess, 1; ; trials++ {
		t, err := line.TryWithGradient(step)
		if errors.Is(err, errNoStep) && math.IsInf(far.step, 1) && step > 0 && trials < maxWolfeTrials {
			step *= maxGrowth // too short to move x, and nothing says that longer is worse
			continue
		}
		if err != nil {
			return err
		}
		if best.step == 0 {
			best.slope = t.Linear / step
		}
		here, previous := linePoint{step, t.Change, t.Arrival / step}, best
		switch {
		case !t.sufficient(decrease) || here.value >= best.value:
			far = here
		case line.clipped || w.weak && t.Arrival > 0 || math.Abs(t.Arrival) <= -curvature*t.Linear || trials >= maxWolfeTrials:
			return nil
		case here.slope*(far.step-best.step) >= 0:
			best, far = here, best
		default:
			best = here
		}
		step = nextStep(previous, best, far)
		if math.Abs(far.step-best.step) > 0.66*widthBefore {
			step = (best.step + far.step) / 2 // interpolation creeps where f is straight up to the edge of its domain
		}
		width, widthBefore = math.Abs(far.step-best.step), width
		if trials >= 3*maxWolfeTrials || best.step > 0 && (trials >= maxWolfeTrials || line.same(step, best.step)) {
			return line.retry(best.step)
		}
	}
}

// nextStep extrapolates until there is a bracket, then interpolates within it.
func nextStep(previous, best, far linePoint) float64 {
	if math.IsInf(far.step, 1) {
		if step := cubicMinimum(previous, best); step > best.step {
			return min(max(step, 2*best.step), maxGrowth*best.step)
		}
		return 10 * best.step
	}
	width := far.step - best.step
	share := (cubicMinimum(best, far) - best.step) / width
	if !(share > 0) {
		share = 0.1
	}
	// After a steep rise the cubic is too timid; the parabola through the values is not.
	if parabola := -best.slope * width / (2 * (far.value - best.value - best.slope*width)); parabola > 0 && parabola < share/2 {
		share = max(parabola, share/4)
	}
	return best.step + min(max(share, 1e-3), 0.7)*width
}

// cubicMinimum returns the minimiser of the cubic through two points, or NaN.
func cubicMinimum(a, b linePoint) float64 {
	theta := a.slope + b.slope - 3*(a.value-b.value)/(a.step-b.step)
	s := max(math.Abs(theta), math.Abs(a.slope), math.Abs(b.slope))
	root := math.Copysign(s*math.Sqrt((theta/s)*(theta/s)-(a.slope/s)*(b.slope/s)), b.step-a.step)
	return a.step + (b.step-a.step)*(root+theta-a.slope)/(b.slope-a.slope+2*root)
}

func (w Wolfe) check(int) error {
	if cmp.Or(w.Decrease, defaultDecrease) >= cmp.Or(w.Curvature, 0.9) {
		return errors.New("optimizers: Wolfe.Decrease must be below Wolfe.Curvature")
	}
	return cmp.Or(checkFraction("Wolfe.Decrease", w.Decrease), checkFraction("Wolfe.Curvature", w.Curvature))
}
