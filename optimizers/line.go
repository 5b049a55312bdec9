package optimizers

import (
	"cmp"
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A Search chooses how far to go along a line.
type Search interface {
	// Search tries steps until it likes one: the last one tried is taken. It returns
	// [ErrStalled] if none will do. One value serves many runs, so it keeps no state.
	Search(line *Line) error
}

// A Line is the path from the current point along a descent direction. A
// penalty or a set bends it.
type Line struct {
	// Guess is a good first step, from the curvature seen so far.
	Guess float64
	// Last is the step of the previous iteration, or 0 on the first.
	Last float64

	run         *Run
	from, to    *Point
	dir         []float64
	move        []float64                             // to.X − from.X
	prox        func(x []float64, step float64) error // nil for a straight line
	nonsmooth   nonsmooth                             // if not nil, it confines the line, and trials are of F
	convex      bool                                  // f is known to be
	clipped     bool                                  // the last trial was confined
	allowedRise float64                               // how far below its recent values F is
	step        float64                               // the last one tried
	sloped      bool                                  // to.Grad is known
}

// nonsmooth is the part of the objective that a method handles without the proximal map.
type nonsmooth interface {
	// confine keeps x, which is a step along the line, where the method allows, and reports
	// whether it is on the edge of that.
	confine(x []float64, step float64) (clipped bool)
	// addPenalty turns a trial of f into a trial of F.
	addPenalty(t Trial, from, move []float64) Trial
}

// A Trial is what one step would do to f, the smooth part of the objective.
// d is the move that the step makes.
type Trial struct {
	Step float64
	// Change is f(x+d) − f(x), or +Inf where f is not finite. Once rounding hides
	// the difference, it is worked out from the gradients at both ends.
	Change float64
	// Linear is ∇f(x)·d, the change that the gradient predicts.
	Linear float64
	// Arrival is ∇f(x+d)·d, or NaN if the gradient was not evaluated.
	Arrival float64
	// Squared is |d|².
	Squared float64
}

var errNoStep = fmt.Errorf("%w: no step lowers F", ErrStalled)

func newLine(r *Run) *Line {
	return &Line{run: r, to: r.NewPoint(), dir: r.vector(), move: r.vector()}
}

// Bent reports whether a penalty or a set may turn the move away from the direction.
func (l *Line) Bent() bool { return l.prox != nil }

// Try evaluates f after a step. It saves the gradient for later if it can.
// The error wraps [ErrStalled] if the step is too short to move x.
func (l *Line) Try(step float64) (Trial, error) { return l.try(step, false) }

// TryWithGradient is like Try but always evaluates the gradient too, which is
// cheaper when the step is likely to be taken.
func (l *Line) TryWithGradient(step float64) (Trial, error) { return l.try(step, true) }

func (l *Line) try(step float64, sloped bool) (Trial, error) {
	t, err := l.trySmooth(step, sloped)
	if l.nonsmooth != nil && err == nil {
		t = l.nonsmooth.addPenalty(t, l.from.X, l.move)
	}
	return t, err
}

func (l *Line) trySmooth(step float64, sloped bool) (Trial, error) {
	t := Trial{Step: step, Change: math.Inf(1), Arrival: math.NaN()}
	if err := l.place(step); err != nil {
		return t, err
	}
	t.Linear, t.Squared = kernel.Dot(l.from.Grad, l.move), kernel.Dot(l.move, l.move)
	if !kernel.Finite(t.Linear) {
		l.to.Smooth, l.sloped = math.NaN(), true
		return t, nil
	}
	if t.Squared == 0 && kernel.MaxAbs(l.move) == 0 {
		return t, errNoStep
	}
	evaluate := l.run.EvaluateValue
	l.sloped = sloped || l.nearRounding(t)
	if l.sloped {
		evaluate = l.run.Evaluate
	}
	if err := evaluate(l.to); err != nil || !kernel.Finite(l.to.Smooth) {
		return t, err
	}
	if !l.sloped {
		t.Change = l.to.Smooth - l.from.Smooth
		return t, nil
	}
	t.Arrival = kernel.Dot(l.to.Grad, l.move)
	if kernel.Finite(t.Arrival) {
		t.Change = l.change(t)
	}
	return t, nil
}

// backtrack multiplies a step by shrink until its trial is accepted, and returns that trial.
func (l *Line) backtrack(step, shrink float64, sloped bool, accept func(Trial) bool) (Trial, error) {
	for ; ; step *= shrink {
		if t, err := l.try(step, sloped); err != nil || accept(t) {
			return t, err
		}
	}
}

// retry goes back to an earlier step, unless it is the last one tried.
func (l *Line) retry(step float64) (err error) {
	if step != l.step {
		_, err = l.TryWithGradient(step)
	}
	return err
}

// same reports whether two steps are too close for x to tell them apart.
func (l *Line) same(a, b float64) bool {
	for i, d := range l.dir {
		if math.Abs((a-b)*d) > 4*epsilon*math.Abs(l.from.X[i]+a*d) {
			return false
		}
	}
	return true
}

// place moves l.to to the given step.
func (l *Line) place(step float64) error {
	if !(step > 0 && kernel.Finite(step)) {
		return errNoStep
	}
	l.step = step
	addScaled(l.to.X, l.from.X, step, l.dir)
	l.clipped = l.nonsmooth != nil && l.nonsmooth.confine(l.to.X, step)
	if l.prox != nil && kernel.AllFinite(l.to.X) {
		if err := l.prox(l.to.X, step); err != nil {
			return err
		}
	}
	kernel.Sub(l.move, l.to.X, l.from.X)
	return nil
}

// nearRounding reports whether rounding in f may hide what a trial has to show.
func (l *Line) nearRounding(t Trial) bool {
	signal := math.Abs(t.Linear)
	if l.Bent() {
		signal = min(signal, t.Squared/t.Step)
	}
	return signal <= flat*math.Abs(l.from.Smooth) || l.mayCancel(signal)
}

// mayCancel reports whether a change could be noise if f is a small difference
// of large terms: it is lost beside the starting F, or x has barely moved.
func (l *Line) mayCancel(change float64) bool {
	if change <= 4*epsilon*math.Abs(l.run.startF) {
		return true
	}
	moved, size := 0.0, 0.0
	for i, g := range l.from.Grad {
		moved += math.Abs(g * l.move[i])
		size += math.Abs(g * l.from.X[i])
	}
	return moved <= 1e-7*size
}

// change returns f(to) − f(from). The trapezoid rule on the two slopes is exact
// for a quadratic and free of cancellation, so it is preferred where the values
// agree with it to rounding, or where only noise can put them well outside the slopes.
// After a very long step the change is all but one of the slopes, and may round to just beyond it.
func (l *Line) change(t Trial) float64 {
	measured, trapezoid := l.to.Smooth-l.from.Smooth, (t.Linear+t.Arrival)/2
	off := math.Abs(measured - trapezoid)
	if off <= flat*math.Abs(l.from.Smooth) || off > 0.6*math.Abs(t.Arrival-t.Linear) && (l.convex || l.mayCancel(off)) {
		return trapezoid
	}
	return measured
}

// follow searches from a point and leaves l.to evaluated at the step chosen.
func (l *Line) follow(from *Point, search Search) error {
	l.from, l.step = from, 0
	if err := search.Search(l); err != nil {
		return err
	}
	if l.step == 0 {
		return fmt.Errorf("optimizers: %T returned without trying a step", search)
	}
	l.Last = l.step
	if l.sloped {
		return nil
	}
	return l.run.addGradient(l.to)
}

// commit moves at to the end of the line. l.to then holds the point before.
func (l *Line) commit(at *Point) { *at, *l.to = *l.to, *at }

// firstStep guesses a step along −dir when no curvature is known: the one that
// would bring a quadratic to zero, but no longer than x, or than a unit at the origin.
func (r *Run) firstStep(at *Point, dir []float64) float64 {
	length := nonzero(norm2(dir))
	step := r.reach(norm2(at.X)) / length
	if toZero := 2 * math.Abs(at.F()) / length / length; toZero > 1e-6*step {
		return min(step, toZero)
	}
	return step
}

// reach returns a length of x or, at the origin, the problem's unit.
func (r *Run) reach(length float64) float64 { return nonzero(cmp.Or(length, math.Abs(r.problem.Unit))) }
