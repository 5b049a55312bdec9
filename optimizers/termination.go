package optimizers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
)

// result turns the error that ended the loop into what Minimize returns.
func (d *driver) result(err error) (Result, error) {
	if errors.Is(err, ErrStalled) {
		err = d.testStall(err)
	}
	if status := d.status(err); status == Converged || status == Completed {
		err = cmp.Or(d.checkInSet(d.best.X), err)
	}
	res := Result{
		Violation: d.best.violation, Multipliers: d.best.multipliers,
		X: d.best.X, F: d.best.F(), Residual: d.best.residual, Gap: d.best.gap, Status: d.status(err),
		Iterations: d.iteration, Evaluations: d.evaluations, Gradients: d.gradients,
	}
	if !math.IsNaN(res.Residual) {
		res.Grad = d.best.Grad
	}
	err = d.explain(err, res.Status)
	res.Reason = err.Error()
	if res.Status == Converged || res.Status == Completed {
		return res, nil
	}
	return res, err
}

// explain adds the numbers to an ending.
func (d *driver) explain(err error, status Status) error {
	spent := words.Count(d.iteration, "iteration")
	switch {
	case status == Diverged:
		return fmt.Errorf("%w, after %s", err, spent)
	case status == Failed || math.IsNaN(d.best.F()):
		return err
	case status == Converged && d.secondOrder != nil && d.secondOrder.unused >= 0:
		return fmt.Errorf("%w: %s after %s; F does not depend on x[%d] here", err, d.describeBest(status), spent, d.secondOrder.unused)
	}
	return fmt.Errorf("%w: %s after %s", err, d.describeBest(status), spent)
}

// checkInSet catches a method that has paid no heed to Problem.Set.
func (d *driver) checkInSet(x []float64) error {
	if d.problem.Set == nil {
		return nil
	}
	nearest := slices.Clone(x)
	if err := d.project(nearest); err != nil {
		return err
	}
	if away := distanceInf(x, nearest); away > settledMove*max(kernel.MaxAbs(nearest), 1) {
		return fmt.Errorf("optimizers: %s went %.3g outside Problem.Set; its steps must call Run.Prox", d.methodName(), away)
	}
	return nil
}

func (d *driver) status(err error) Status {
	switch {
	case err == errConverged:
		return Converged
	case err == errCompleted, errors.Is(err, ErrStop):
		return Completed
	case errors.Is(err, ErrIterationLimit):
		return IterationLimit
	case errors.Is(err, ErrStalled):
		return Stalled
	case errors.Is(err, ErrDiverged):
		return Diverged
	case errors.Is(err, ErrInfeasible):
		return Infeasible
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return Interrupted
	}
	return Failed
}

// describeBest says how the best point compares with the tolerance.
func (d *driver) describeBest(status Status) string {
	if status == Converged {
		if evidence, _ := d.steppersTest(&d.best.Point); evidence != "" {
			return evidence
		}
	}
	switch it := &d.best; {
	case math.IsNaN(it.residual):
		return fmt.Sprintf("F is %.6g", it.F())
	case min(it.violation, it.unmet) > d.options.ConstraintTol:
		return fmt.Sprintf("a constraint is violated by %.1e", it.violation)
	case d.withinGapTol(it):
		return fmt.Sprintf("gap %.1e is within tolerance %.1e", it.gap, d.options.GapTol)
	case d.gapDecides():
		return fmt.Sprintf("gap %.1e is above tolerance %.1e", it.gap, d.options.GapTol)
	case status == Stalled && d.lowerNearby:
		return "F falls nearby, which the residual does not show (a wrong gradient, a kink or unlike units can do that)"
	case status == Stalled && d.secondOrder.knowsLower(&it.Point):
		return fmt.Sprintf("curvature shows a point where F is lower by %.1e, which %s did not reach", it.F()-d.secondOrder.lower.F(), d.methodName())
	case it.residual <= d.tol && status == Converged:
		return fmt.Sprintf("residual %.1e is within tolerance %.1e", it.residual, d.tol)
	case status == Converged:
		return fmt.Sprintf("residual %.1e is as low as rounding allows", it.residual)
	case it.residual <= d.tol:
		return fmt.Sprintf("residual %.1e is small but x has not settled", it.residual)
	default:
		return fmt.Sprintf("residual %.1e is above tolerance %.1e", it.residual, d.tol)
	}
}

func (r *Run) methodName() string {
	if r.named == nil {
		return "the default method"
	}
	return fmt.Sprintf("%T", r.options.Method)
}
