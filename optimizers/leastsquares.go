package optimizers

import (
	"context"
	"errors"
)

// Residuals describes F(x) = Σ rᵢ(x)², to be minimised within Bounds. The rules for
// the callbacks of a [Problem] hold for these too.
type Residuals struct {
	// Count is the number of residuals.
	Count int
	// Func stores the residuals at x in r. To weight one, divide it by its standard deviation.
	Func func(r, x []float64)
	// Jacobian stores ∂rᵢ/∂xⱼ in jac[i·len(x)+j]. Without it, Func is differenced.
	Jacobian func(jac, x []float64)
	// Bounds hold every point that the callbacks see.
	Bounds Box
}

// A LeastSquaresResult is a [Result] whose F is the sum of squares and whose Gradients
// counts Jacobians. The other fields are set only if the run converged.
type LeastSquaresResult struct {
	Result
	// DegreesOfFreedom is the number of residuals less the rank of the Jacobian J.
	DegreesOfFreedom int
	// Covariance is (JᵀJ)⁻¹·F/DegreesOfFreedom, row by row. A parameter that a bound holds
	// counts as a constant. Its entries are NaN, as all are with no degrees of freedom.
	// One that the residuals do not determine has an infinite variance.
	Covariance []float64
	// StdErrors has the root of each parameter's variance.
	StdErrors []float64
}

// LeastSquares minimises a sum of squares from x0 by the Levenberg-Marquardt method. It
// takes the options of [Minimize], except for a Method, and ends in the same ways.
func LeastSquares(ctx context.Context, p Residuals, x0 []float64, opts Options) (LeastSquaresResult, error) {
	residuals := &residualFunc{Residuals: p}
	problem := Problem{Func: residuals.sumOfSquares}
	if p.Jacobian != nil {
		problem.Grad = residuals.gradient
	}
	if p.Bounds.Lower != nil || p.Bounds.Upper != nil {
		problem.Set = p.Bounds
	}
	opts.Method = levenbergMarquardt{residuals: residuals, named: opts.Method}
	res, err := Minimize(ctx, problem, x0, opts)
	fit := LeastSquaresResult{Result: res}
	if res.Status == Converged {
		if run := residuals.run; run.plainDifferences() {
			run.differencer.precise = true
		}
		fit.setCovariance(residuals.linearize(res.X))
		fit.Evaluations = residuals.run.evaluations
	}
	return fit, err
}

func (p Residuals) check(n int) error {
	if p.Func == nil || p.Count < 1 || n < 1 {
		return errors.New("optimizers: LeastSquares needs Residuals.Func, a positive Residuals.Count and at least one variable")
	}
	return nil
}
