package convex

import "github.com/descent/descent/optimizers"

// choose is how auto picks its method. What else varies, such as a Hessian from a sample or one
// too large to factor, each method settles for itself.
func choose(o *objective, tol float64) plan {
	shape, isRamp := rampOf(o.Loss)
	switch {
	case isRamp && shape.sharp(o.Unit): // hinge, quantile and a narrow Huber
		return byMultipliers(o, shape, tol)
	case o.composite(): // an L1 penalty or constraints
		return proximalNewton(o, tol)
	case isRamp: // Huber and squared hinge, whose straight parts have no curvature
		return byMultipliers(o, shape, tol)
	case o.constant() && o.closedFormPays(tol): // least squares and ridge
		return exact(o, tol)
	case o.coarseSuffices() && !o.economical(tol).whole(): // many dense inputs under a ridge
		return truncatedNewton(o, tol)
	default:
		return preconditioned(o, tol)
	}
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
