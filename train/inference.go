package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train/internal/convex"
)

// confidence is the level of the coefficients' intervals.
const confidence = 0.95

// infer adds standard errors, intervals and p-values to a maximum-likelihood fit. A penalty,
// a constraint or made-up class weights would make the usual formulas wrong.
func (s *setup) infer(r *Result, findings *convex.Findings) error {
	squared := s.leastSquares()
	likelihood := squared || s.loss == model.Logistic{} || s.loss == model.Poisson{}
	if !likelihood || r.L1 != 0 || r.L2 != 0 || s.opts.Balanced {
		return nil
	}
	variances, rank, err := findings.Variances()
	if err != nil {
		return err
	}
	if variances == nil {
		if r.Status == Converged && !s.opts.constrained() {
			r.Notes = append(r.Notes, "There are no standard errors, as the Hessian of so many coefficients is too large to keep.")
		}
		return nil
	}
	dispersion, freedom := 1.0, math.Inf(1)
	if squared {
		if freedom = s.weight - float64(rank); freedom < 0.5 {
			return nil
		}
		dispersion = 2 * float64(r.Objective) * s.weight / freedom
	}

	estimates := r.Model.Parameters()
	estimates = estimates[len(estimates)-len(variances):] // less the zero bias, without an intercept
	errs, p, low, high := slices.Clone(variances), slices.Clone(variances), slices.Clone(variances), slices.Clone(variances)
	reach := criticalValue(freedom)
	for j, estimate := range estimates {
		errs[j] = math.Sqrt(dispersion * variances[j])
		p[j] = twoSidedP(estimate/errs[j], freedom)
		low[j], high[j] = estimate-reach*errs[j], estimate+reach*errs[j]
	}
	named := func(values []float64) ByInput { return byInput(s.schema, s.layers(values)[0], r.Intercept) }
	r.StandardErrors, r.PValues, r.IntervalLow, r.IntervalHigh = named(errs), named(p), named(low), named(high)
	return nil
}

// twoSidedP returns P(|T| > |t|) for Student's T, which is normal with infinite freedom.
func twoSidedP(t, freedom float64) float64 {
	switch {
	case math.IsNaN(t):
		return t
	case math.IsInf(freedom, 1):
		return math.Erfc(math.Abs(t) / math.Sqrt2)
	}
	return mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
}

// criticalValue returns the t at which twoSidedP is 1 − confidence.
func criticalValue(freedom float64) float64 {
	if math.IsInf(freedom, 1) {
		return math.Sqrt2 * math.Erfinv(confidence)
	}
	x := mathext.InvRegIncBeta(0.5, freedom/2, confidence)
	return math.Sqrt(freedom * x / (1 - x))
}
