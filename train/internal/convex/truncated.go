package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// truncatedNewton turns a plan to Newton's method, with each step found roughly by conjugate
// gradients. Those multiply by a coarse copy of the inputs, several times faster than a pass.
func truncatedNewton(p plan, pace *pacer) plan {
	n := &truncated{pacer: pace, hessian: coarseHessian{Problem: pace.Problem}, direction: make([]float64, p.size())}
	p.name, p.method = "newton", searchAlong(&p.problem, n.direction)
	p.problem.Refresh = func(theta, grad []float64) (bool, error) { return true, n.aim(theta, grad) }
	return p
}

// searchAlong returns a method that searches along whatever direction holds at each step.
func searchAlong(problem *optimizers.Problem, direction []float64) optimizers.Method {
	problem.Refresh = func(_, _ []float64) (bool, error) { return true, nil }
	problem.Precondition = func(dst, _ []float64) error {
		copy(dst, direction)
		return nil
	}
	return optimizers.LBFGS{Memory: 1}
}

type truncated struct {
	*pacer
	hessian  coarseHessian
	steepest float64 // the longest gradient so far

	// The last step began at from, where F had this slope along its direction.
	from, direction []float64
	slope           float64
	damping         float64 // added to the Hessian's diagonal
}

func (n *truncated) aim(theta, grad []float64) error {
	if n.from != nil {
		n.damp(theta)
	}
	if _, err := n.refresh(theta, grad); err != nil {
		return err
	}
	if err := n.hessian.curve(theta); err != nil {
		return err
	}
	// A long run is cut short, so that the pacer can bring in a better preconditioner.
	const fewest = 30
	iterations := int(fewest + n.spent/design.CoarseCost/2)
	_, err := conjugateGradients(n.direction, grad, n.times, n.solve, iterations, math.Pow(n.accuracy(grad), 2))
	n.from, n.slope = append(n.from[:0], theta...), kernel.Dot(grad, n.direction)
	return err
}

// damp shortens the steps while the search has to cut them, as Levenberg and Marquardt do.
// An input that is rarely far from its mean has little curvature, until a step hits a wall.
func (n *truncated) damp(theta []float64) {
	const fall, rise, first = 3, 4, 30 // the last in ridges
	kernel.Sub(n.from, theta, n.from)
	square, ridge, damping := kernel.Dot(n.direction, n.direction), slices.Min(n.ridges()), n.damping/fall
	switch taken := kernel.Dot(n.from, n.direction) / square; {
	case taken < 0.9 && damping > 0:
		damping = n.damping * min(1/taken, rise)
	case taken < 0.9:
		damping = min(-n.slope/square, first*ridge) / taken
	case damping < ridge/fall:
		damping = 0
	}
	if n.damping = damping; !n.whole() {
		n.rough.damp(damping)
	}
}

// accuracy returns the share of the gradient that a step may leave. It falls as the quadratic
// model comes true, but never asks for much more than the tolerance does.
func (n *truncated) accuracy(grad []float64) float64 {
	const loosest, tightest = 0.4, 1e-4
	length := math.Sqrt(kernel.Dot(grad, grad))
	n.steepest = max(n.steepest, length)
	trust := math.Pow(length/n.steepest, 0.3)
	if n.constant() {
		trust = tightest
	}
	return min(loosest, max(trust, 0.2*n.judge.tol/n.judge.distance))
}

func (n *truncated) times(dst, v []float64) error {
	n.count(design.CoarseCost)
	err := n.hessian.times(dst, v)
	n.addRidge(dst, v)
	kernel.Axpy(dst, n.damping, v)
	return err
}
