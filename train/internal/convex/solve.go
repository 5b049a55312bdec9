package convex

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/optimizers"
)

// A Solution is an optimizer's result, whose Gap is a proven bound or +Inf.
type Solution struct {
	optimizers.Result
	// Method names the method, if it was chosen here.
	Method string
	Findings
}

// Solve minimises p with run.Method from zero or, if that is nil, in the fastest way
// known. run.Tol is the relative accuracy wanted of the coefficients. An unfinished run
// is no error: the solution's status says how it ended. Limits that contradict each other
// give optimizers.ErrInfeasible.
func Solve(p Problem, run optimizers.Options) (Solution, error) {
	if p.Outputs > 1 && !p.Loss.Traits().Coupled {
		return solveEachClass(p, run)
	}
	o, err := newObjective(p)
	if err != nil {
		return Solution{}, err
	}
	chosen, start := choose(o, run.Tol), make([]float64, p.size())
	switch run.Method.(type) {
	case nil:
		if p.Start != nil && chosen.name != "exact" {
			start = p.Start
		} else if start, err = chosen.start(); err != nil {
			return Solution{}, err
		}
	case Exact:
		chosen = exact(o, run.Tol)
	case CoordinateDescent:
		chosen = coordinateDescent(o, chosen.judge.guide, run.Tol)
	default:
		if chosen, err = textbook(o, chosen.judge.guide, run); err != nil {
			return Solution{}, err
		}
		if err := p.confine(&chosen.problem); err != nil {
			return Solution{}, err
		}
		if start, err = chosen.addMinibatches(&run); err != nil {
			return Solution{}, err
		}
	}
	if start, err = p.nearest(start); err != nil {
		return Solution{}, err
	}
	fresh := slices.Clone(start)
	if err := chosen.keep(&run, start); err != nil {
		return Solution{}, err
	}
	watch := chosen.watch(&run, p.Start != nil || run.Resume != nil || !slices.Equal(start, fresh))
	result, err := chosen.minimize(start, run)
	if result.Status == optimizers.Failed {
		return Solution{}, err
	}
	if err = watch.finish(&result); watch.runaway == nil {
		chosen.conclude(&result)
	}
	chosen.toResidual(&result)
	s := Solution{Result: result, Method: chosen.name}
	if err == nil {
		s.Findings, err = chosen.diagnose(&result, watch.runaway)
	}
	if p.X.Rows().Context.Err() != nil {
		err = nil // the result stands, and the caller sees the interruption
	}
	return s, err
}

// choose is the choice of method.
func choose(o *objective, tol float64) plan {
	if shape, ok := rampOf(o.Loss); ok && (o.Loss.Traits().Kinked || o.Limits.OnlyBounds()) {
		return chooseSmooth(o, tol).byMultipliers(shape)
	}
	return chooseSmooth(o, tol)
}

func chooseSmooth(o *objective, tol float64) plan {
	if o.composite() {
		return proximalNewton(o, tol)
	}
	if o.constant() && o.closedFormPays() {
		return exact(o, tol)
	}
	return preconditioned(o, tol)
}

// A plan is a problem as the driver sees it, with a method for it.
type plan struct {
	*objective
	name    string
	method  optimizers.Method
	problem optimizers.Problem
	judge   *judge
	start   func() ([]float64, error) // where auto begins
}

func newPlan(o *objective, g guide, tol float64) plan {
	j := newJudge(&o.Problem, g, tol)
	return plan{objective: o, judge: j, start: o.warmStart, problem: optimizers.Problem{
		Eval:     o.eval,
		Unit:     o.Unit,
		Prox:     o.penalty(),
		Residual: j.residual,
		Gap:      func([]float64, []float64, float64) (float64, error) { return j.gap, nil },
	}}
}

func (p plan) minimize(start []float64, run optimizers.Options) (optimizers.Result, error) {
	run.Method = p.method
	return optimizers.Minimize(p.X.Rows().Context, p.problem, start, run)
}

// conclude bounds the gap of a run that ended without a proof, and words its ending.
func (p plan) conclude(r *optimizers.Result) {
	_, isRamp := rampOf(p.Loss)
	settled := r.Status == optimizers.Converged && !(isRamp && math.IsInf(r.Gap, 0))
	if !settled && r.Status != optimizers.Interrupted {
		p.boundUnfinished(r)
	}
	if p.constant() && r.F <= gapShare*p.judge.tol*p.negligible() {
		r.Gap = min(r.Gap, r.F) // no sum of squares is negative
	}
	if r.Status == optimizers.Stalled && (r.Gap <= 2*p.rounding(r.X, r.F) || isRamp && r.Gap <= gapShare*p.judge.tol*r.F) {
		r.Status = optimizers.Converged
	}
	if r.Status == optimizers.Stalled && p.Minibatches.Unjudged && r.Iterations > 0 {
		r.Status = optimizers.Completed // its shrinking steps fell below rounding
	}
	if r.Status == optimizers.Converged {
		r.Reason = convergedReason(r)
	}
	if r.Status == optimizers.Completed && p.Minibatches.Unjudged {
		r.Reason = fmt.Sprintf("completed after iteration %d", r.Iterations)
	}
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
// the optimum bounds min F from below, however far away the run ended.
func (p plan) boundUnfinished(r *optimizers.Result) {
	const tol, iterations = 1e-6, 100
	finisher := choose(p.objective, tol)
	best, _ := finisher.minimize(r.X, optimizers.Options{Tol: tol, MaxIter: iterations})
	if best.Status == optimizers.Stalled { // rounding kept its steps too long for a proof to be tried
		if gap, err := finisher.judge.guide.prove(best.X, best.Grad); err == nil {
			best.Gap = min(best.Gap, gap+4*epsilon*math.Abs(best.F))
		}
	}
	if gap := max(0, r.F-best.F) + best.Gap; gap < r.Gap {
		r.Gap = gap
	}
}
