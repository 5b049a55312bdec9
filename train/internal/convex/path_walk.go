package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// A walk starts each fit from the last, and keeps a proximal or rough guide's model while it serves.
type walk struct {
	*objective
	base      Problem
	penalties []Penalty

	plan         plan
	theta, ahead []float64 // the last point evaluated, and the guide's step on from it
	grad         []float64 // at theta, once the model is F itself
	trail        trail
}

func (o *objective) newWalk(penalties []Penalty) (w *walk, err error) {
	w = &walk{objective: o.on(o.scaled(penalties[0])), base: o.Problem, penalties: penalties}
	if w.theta, _, err = o.nullModel(); err == nil {
		w.theta, err = o.startWithin(w.theta, true)
	}
	return w, err
}

func (w *walk) next(i int) ([]float64, error) {
	w.setPenalty(w.base.scaled(w.penalties[i]))
	if w.grad == nil {
		if err := w.replan(); err != nil {
			return nil, err
		}
		if err := w.fit(); err != nil || w.grad == nil {
			return w.ahead, err
		}
	}
	return w.theta, w.followModel()
}

// replan readies the plan for a new penalty, and keeps what it can of the last.
func (w *walk) replan() error {
	if g, ok := w.proximalGuide(); ok {
		g.forget()
		g.leeway = max(1e-14*w.Unit, pathTol*w.weakestL1())
		w.plan.problem.Prox = w.penalty()
		return nil
	}
	if q, ok := w.lastingGuide(); ok {
		q.followRidge()
		return w.leap()
	}
	w.plan = w.newPlan()
	w.plan.judge.trusting = true
	return nil
}

// leap moves to where the trail points, unless F is higher there: a count can overflow. That costs
// no pass, as the objective remembers the last point, and the fit would evaluate the next.
func (w *walk) leap() error {
	guess, grad := w.ahead, w.plan.judge.step // both are spent
	if !w.trail.predict(&w.Problem, guess, w.theta, pathTol) {
		return nil
	}
	here, err := w.eval(grad, w.theta)
	if err != nil {
		return err
	}
	there, err := w.eval(grad, guess)
	if err == nil && there <= here {
		copy(w.theta, guess)
	}
	return err
}

// newPlan is choose, but takes proximal steps wherever it can, as their model lasts along a path.
func (w *walk) newPlan() plan {
	if !w.composite() || w.Loss.Traits().Kinked {
		return choose(w.objective, pathTol)
	}
	p := proximalNewton(w.objective, pathTol)
	p.problem.Residual = w.residual
	g := p.judge.guide.(*proximal)
	if g.finest = roughStep; w.constant() && w.size() <= min(w.X.Count, w.X.Squarable(maxWorking)) {
		g.least, g.thinnest = w.size(), 1 // one Gram matrix will serve the whole path
	}
	return p
}

// fit runs the plan, and notes what the next penalty can use.
func (w *walk) fit() error {
	result, err := w.plan.minimize(w.theta, optimizers.Options{Tol: pathTol, MaxIter: 100})
	if result.Status == optimizers.Failed || result.Status == optimizers.Interrupted {
		return err
	}
	w.theta, w.ahead = result.X, append(w.ahead[:0], result.X...)
	if result.Status == optimizers.Converged {
		w.advance(w.ahead, w.theta, 1, w.plan.judge.step)
	}
	if g, ok := w.proximalGuide(); ok && g.isExact() {
		w.grad = result.Grad
	} else if _, ok := w.lastingGuide(); ok && !w.X.Coarsened() && result.Grad != nil {
		w.trail.note(&w.Problem, result.X, result.Grad)
	}
	return nil
}

// residual also accepts a long step that would gain next to nothing. Rare inputs that occur
// together can trade their weights for hundreds of iterations, and predict no differently.
func (w *walk) residual(theta, grad []float64, f float64) (float64, error) {
	distance, err := w.plan.judge.residual(theta, grad, f)
	step := w.plan.judge.step
	gain := math.Abs(kernel.Dot(step, grad) + w.penaltyChange(theta, step))
	if worth := 3 * math.Sqrt(gain/min(math.Abs(f), w.Unit*w.Unit)); worth < distance {
		return worth, err
	}
	return distance, err
}

func (p *Problem) weakestL1() (weakest float64) {
	for _, l1 := range p.L1 {
		if l1 > 0 && (weakest == 0 || l1 < weakest) {
			weakest = l1
		}
	}
	return weakest
}

func (w *walk) proximalGuide() (*proximal, bool) {
	if steps, ok := w.plan.method.(*proximalSteps); ok {
		return steps.proximal, true
	}
	return nil, false
}

// lastingGuide returns the guide if its Hessian is a mere preconditioner, which can serve the next penalty.
func (w *walk) lastingGuide() (*quadratic, bool) {
	if w.plan.judge == nil {
		return nil, false
	}
	q, ok := w.plan.judge.guide.(*quadratic)
	return q, ok && (!q.whole() || w.X.Coarsened()) && q.at != nil && w.curvedEverywhere()
}

// setPenalty carries the last evaluation over, which saves a pass.
func (w *walk) setPenalty(p Problem) {
	if !slices.Equal(p.L2, w.L2) {
		for j, l2 := range p.L2 {
			for i := j * w.Outputs; i < (j+1)*w.Outputs; i++ {
				slope := (l2 - w.L2[j]) * w.last[i]
				w.lastGrad[i], w.lastValue = w.lastGrad[i]+slope, w.lastValue+slope*w.last[i]/2
			}
		}
		for i := range w.grad {
			w.grad[i] += (p.L2[i] - w.L2[i]) * w.theta[i]
		}
	}
	copy(w.L1, p.L1)
	copy(w.L2, p.L2)
}

// followModel solves least squares from its Gram matrix, without a pass over the data.
func (w *walk) followModel() error {
	g, _ := w.proximalGuide()
	g.forget()
	step := w.ahead
	if err := g.step(step, w.theta, w.grad); err != nil {
		return err
	}
	for j, d := range step {
		if d != 0 {
			kernel.Axpy(w.grad, d, g.hessian.matrix.Row(j))
			w.grad[j] += d * w.L2[j]
		}
	}
	w.advance(w.theta, w.theta, 1, step)
	return w.X.Rows().Context.Err()
}
