package convex

import (
	"math"

	"github.com/descent/descent/optimizers"
)

// preconditioned plans L-BFGS with a factored Hessian as its initial matrix. On a small
// table that is Newton's method; on a large one the Hessian comes from a sample and is
// renewed only when that saves passes.
func preconditioned(o *objective, tol float64) plan {
	q := o.economical(tol)
	p := newPlan(o, q, tol)
	pace := &pacer{quadratic: q, judge: p.judge}
	p.name, p.method = "lbfgs", optimizers.LBFGS{Memory: o.memory(tol)}
	p.problem.Precondition, p.problem.Refresh = q.solve, pace.refresh
	return p
}

// memory returns how many steps L-BFGS keeps. With very many parameters they would take more
// time and room than the table, and beside a preconditioner a few do nearly as well.
func (p *Problem) memory(tol float64) int {
	const fewest, loosely, most = 2, 4, 10
	steps := min(max(p.spare(4)/(2*p.size()), fewest), most)
	if tol >= pathTol && p.size() > maxFactored {
		return min(steps, loosely)
	}
	return steps
}

// A pacer decides when a new Hessian is worth its cost. It counts work, never time, so
// that every run takes the same path.
type pacer struct {
	*quadratic
	judge   *judge
	seen    int     // the version that L-BFGS last heard of
	passes  float64 // made with that version
	initial float64 // the distance to the optimum when it was new
}

func (p *pacer) count(passes float64) { p.passes, p.spent = p.passes+passes, p.spent+passes }

func (p *pacer) refresh(theta, grad []float64) (changed bool, err error) {
	if !p.whole() {
		if p.count(1); p.head == nil || p.spent < p.patience {
			return p.refreshRough(theta)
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
		p.seen, p.passes, p.initial = p.version, 0, p.judge.distance
	}
	p.count(1)
	return changed, nil
}

// refreshRough follows the curvature while it changes. A shared block never knows more than
// L-BFGS's history does, so that is kept.
func (p *pacer) refreshRough(theta []float64) (changed bool, err error) {
	r, wait, drift := p.rough, 2.0, 0.3 // in refreshes' costs, and as a share of the coefficients
	switch {
	case !r.shared():
		wait, drift = 1, 0.03
	case p.Outputs == 1 && p.X.Coarsened():
		wait = 8 // standardized inputs are curved much alike
	}
	if r.separable() && p.spent > r.headCost(p.Outputs) {
		r.separate()
	} else if p.passes <= wait*r.cost() || p.drift(theta) < drift {
		return false, nil
	}
	p.passes = 0
	return !r.shared(), p.quadratic.refresh(theta)
}

// lagging reports whether a fresh Hessian would finish sooner. Nobody knows how much
// longer a fit will take, so it waits until the passes have cost half a Hessian, or
// two where conjugate gradients make up for its age.
func (p *pacer) lagging() bool {
	cost, distance := p.cost(p.every), p.judge.distance
	if p.passes < cost/2 || p.X.Coarsened() && p.passes < 2*cost {
		return false
	}
	toGo := math.Log(distance / p.judge.tol)
	rate := math.Log(p.initial/distance) / p.passes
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
