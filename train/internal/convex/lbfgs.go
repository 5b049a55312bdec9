package convex

import (
	"math"

	"github.com/descent/descent/optimizers"
)

// preconditioned plans L-BFGS with a factored Hessian as its initial matrix. On a small
// table that is Newton's method; on a large one the Hessian comes from a sample and is
// renewed only when that saves passes.
func preconditioned(o *objective, tol float64) plan {
	q := newQuadratic(&o.Problem)
	p := newPlan(o, q, tol)
	p.name, p.method = "lbfgs", optimizers.LBFGS{}
	p.problem.Precondition = q.solve
	p.problem.Refresh = (&pacer{quadratic: q, judge: p.judge}).refresh
	return p
}

// A pacer decides when a new Hessian is worth its cost. It counts work, never time, so
// that every run takes the same path.
type pacer struct {
	*quadratic
	judge   *judge
	seen    int     // the version that L-BFGS last heard of
	steps   int     // taken with that version
	initial float64 // the distance to the optimum when it was new
}

func (p *pacer) refresh(theta, grad []float64) (changed bool, err error) {
	if !p.whole() {
		if p.patience--; p.patience != 0 {
			return false, p.refreshRough(theta)
		}
		p.rough, p.every = nil, p.cheapestSample()
		if err := p.rebuild(theta, grad); err != nil {
			return false, err
		}
	}
	if p.seen == p.version && p.lagging() {
		if err := p.renew(theta, grad); err != nil {
			return false, err
		}
	}
	if changed = p.seen != p.version; changed {
		p.seen, p.steps, p.initial = p.version, 0, p.judge.distance
	}
	p.steps++
	return changed, nil
}

// refreshRough follows the curvature while it changes. A rough Hessian never knows more than
// L-BFGS's history does, so that is kept.
func (p *pacer) refreshRough(theta []float64) error {
	if p.steps++; float64(p.steps) <= 2*p.rough.cost() || p.drift(theta) < 0.3 {
		return nil
	}
	p.steps = 0
	return p.quadratic.refresh(theta)
}

// lagging reports whether a fresh Hessian would finish sooner. Nobody knows how much
// longer a fit will take, so it waits until the passes have cost half a Hessian.
func (p *pacer) lagging() bool {
	cost, distance := p.cost(p.every), p.judge.distance
	if float64(p.steps) < cost/2 {
		return false
	}
	toGo := math.Log(distance / p.judge.tol)
	rate := math.Log(p.initial/distance) / float64(p.steps)
	best := -math.Log(min(max(2*p.samplingError(p.every), 0.01), 0.5))
	return distance > 0.2 || !(rate > 0) || toGo/rate > cost+toGo/best
}

func (p *pacer) renew(theta, grad []float64) error {
	// A Hessian from near here is not out of date, so the fault is its sample's.
	if p.drift(theta) < 0.02 {
		if p.every == 1 && p.cost(1) > 4 {
			return nil
		}
		p.widenSample()
	}
	return p.rebuild(theta, grad)
}

func (p *pacer) rebuild(theta, grad []float64) error {
	if err := p.quadratic.refresh(theta); err != nil {
		return err
	}
	err := p.step(p.judge.step, theta, grad)
	p.judge.distance = p.relative(p.judge.step, theta)
	return err
}
