package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// truncatedNewton plans Newton's method, with each step found roughly by conjugate gradients.
// Those multiply by a coarse copy of the inputs, several times faster than a pass.
func truncatedNewton(o *objective, tol float64) plan {
	q := o.economical(tol)
	p := newPlan(o, q, tol)
	n := &truncated{pacer: &pacer{quadratic: q, judge: p.judge}, change: p.perRow(), from: make([]float64, p.size()), direction: make([]float64, p.size())}
	p.name, p.method, p.problem.Residual = "newton", searching{&o.Problem, n.next}, n.residual
	return p
}

type truncated struct {
	*pacer
	hessian  *coarseHessian
	steepest float64 // the longest gradient so far
	ridge    float64 // that was in force then
	damping  float64 // added to the Hessian's diagonal

	// The last step was to go from a point along a direction, with this change in the scores.
	from, direction []float64
	change          kernel.Matrix
}

// looseStep is a step so short that the error after it is about its square, which suits a path.
const looseStep = 0.06

// residual judges a point on a path by the step from it, which the path takes without a look at its end.
func (n *truncated) residual(theta, grad []float64, f float64) (float64, error) {
	if !n.judge.trusting {
		return n.judge.residual(theta, grad, f)
	}
	if ridge := n.ridges()[0]; ridge != n.ridge { // the path has come to its next penalty
		n.ridge, n.steepest = ridge, 0
	}
	if n.at == nil {
		if err := n.quadratic.refresh(theta); err != nil {
			return 0, err
		}
	}
	err := n.aim(theta, grad)
	copy(n.judge.step, n.direction)
	n.judge.distance = n.relative(n.direction, theta)
	return n.judge.distance * n.judge.tol / looseStep, err
}

// next returns the step from theta, which on a path residual has found already.
func (n *truncated) next(theta, grad []float64) (_ []float64, err error) {
	if !n.judge.trusting {
		err = n.aim(theta, grad)
		if guess := n.relative(n.judge.step, theta); guess > 0 {
			n.judge.stretch = max(1, n.relative(n.direction, theta)/guess)
		}
	}
	return n.direction, err
}

// aim sets the direction to about the Newton step, at its best length.
func (n *truncated) aim(theta, grad []float64) error {
	if _, err := n.refresh(theta, grad); err != nil {
		return err
	}
	if err := n.follow(theta); err != nil {
		return err
	}
	err := n.solveRoughly(grad)
	if err != nil || n.constant() {
		return err
	}
	slope := kernel.Dot(grad, n.direction)
	length, err := n.bestLength(slope)
	n.damp(length, -slope/kernel.Dot(n.direction, n.direction))
	kernel.Scale(n.direction, length, n.direction)
	kernel.Scale(n.change.Data, length, n.change.Data)
	copy(n.from, theta)
	return err
}

// solveRoughly finds the direction. On nearly collinear inputs the residual dips long before the step
// is complete, so F too must have stopped falling.
func (n *truncated) solveRoughly(grad []float64) error {
	const fewest = 30
	// A long run is cut short, so that the pacer can bring in a better preconditioner.
	most, share := int(fewest+n.spent/design.CoarseCost/2), math.Pow(n.accuracy(grad), 2)
	c, fallen := newConjugate(n.direction, grad), []float64{0}
	for i := range most {
		if err := n.solve(c.solved, c.residual); err != nil {
			return err
		}
		if c.aim(c.solved); c.within(share) && fallen[i]-fallen[i-i/3] <= max(2*share, 0.01)*fallen[i] {
			break
		}
		n.count(design.CoarseCost)
		if err := n.hessian.times(c.product, c.direction); err != nil {
			return err
		}
		n.addRidge(c.product, c.direction)
		kernel.Axpy(c.product, n.damping, c.direction)
		length := c.size / c.curvature()
		if !(length > 0 && length < math.Inf(1)) {
			break
		}
		c.move(length)
		fallen = append(fallen, fallen[i]+length*c.size)
	}
	return nil
}

// follow moves the Hessian to theta.
func (n *truncated) follow(theta []float64) (err error) {
	if n.hessian == nil {
		n.hessian, err = n.newCoarseHessian(theta)
		return err
	}
	if n.constant() {
		return nil
	}
	kernel.Sub(n.from, theta, n.from)
	if square := kernel.Dot(n.direction, n.direction); square > 0 {
		kernel.Axpy(n.hessian.z.Data, kernel.Dot(n.from, n.direction)/square, n.change.Data)
	}
	return n.hessian.curve()
}

// bestLength returns about the multiple of the direction that lowers F most, given F's slope along
// it. It needs only the scores, and so saves the search on the table its trials.
func (n *truncated) bestLength(slope float64) (float64, error) {
	const trials, longest, flat = 30, 16, 0.05
	if err := n.hessian.multiply(n.change, n.direction); err != nil {
		return 1, err
	}
	clear(n.from) // as scratch
	n.addRidge(n.from, n.direction)
	ridge := kernel.Dot(n.from, n.direction)
	first, err := n.hessian.slopeAlong(n.change, 0)
	low, high, length := 0.0, float64(longest), 1.0
	for i := 0; i < trials && err == nil; i++ {
		var now float64
		now, err = n.hessian.slopeAlong(n.change, length)
		switch now += slope - first + length*ridge; {
		case math.Abs(now) <= -flat*slope, high-low < flat*length:
			return length, err
		case now < 0:
			low, length = length, min(1.5*length, (length+high)/2)
		default:
			high, length = length, (low+length)/2
		}
	}
	return 1, err
}

// damp shortens the steps while they overshoot, as Levenberg and Marquardt do. An input
// that is rarely far from its mean has little curvature, until a step hits a wall.
func (n *truncated) damp(length, curvature float64) {
	const fall, rise, first, short = 3, 4, 30, 0.6 // first is in ridges
	switch ridge := slices.Min(n.ridges()); {
	case length < short && n.damping > 0:
		n.damping *= min(1/length, rise)
	case length < short:
		n.damping = min(curvature, first*ridge) / length
	case n.damping < ridge:
		n.damping = 0
	default:
		n.damping /= fall
	}
	if !n.whole() {
		n.rough.damp(n.damping)
	}
}

// accuracy returns the share of the gradient that a step may leave. It falls as the quadratic
// model comes true, but never asks for much more than the tolerance does.
func (n *truncated) accuracy(grad []float64) float64 {
	const loosest, tightest = 0.4, 1e-4
	length := math.Sqrt(kernel.Dot(grad, grad))
	n.steepest = max(n.steepest, length)
	provable := math.Sqrt(2 * slices.Min(n.ridges()) * gapShare * n.judge.tol * math.Abs(n.judge.value))
	needed := 0.2 * min(n.judge.tol/n.judge.distance, provable/length)
	switch {
	case n.judge.trusting:
		return min(loosest, looseStep/2*n.steepest/length)
	case n.constant():
		return min(loosest, max(tightest, needed))
	}
	return min(loosest, max(math.Pow(length/n.steepest, 0.3), needed))
}
