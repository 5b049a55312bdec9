package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/optimizers"
)

// drowned reports whether a regression's intercept is so large, as it is for a timestamp, that
// the scores have few digits left for the inputs.
func (p *Problem) drowned(theta []float64) bool {
	const large = 1e4
	return p.Loss.Traits().Family == "linear" && p.X.Intercept() && p.X.Rows().TargetScale == 0 && math.Abs(theta[0]) > large*p.Unit
}

// finishCentred carries a stalled fit on with its intercept taken out of the target.
func (p Problem) finishCentred(stalled optimizers.Result, run optimizers.Options) (s Solution, err error) {
	rows := p.X.Rows()
	rows.TargetCentre, rows.TargetScale = stalled.X[0], 1
	if p.X, err = p.X.With(rows); err != nil {
		return s, err
	}
	p.Start, p.Keeper = slices.Concat([]float64{0}, stalled.X[1:]), nil
	if s, err = Solve(p, optimizers.Options{Tol: run.Tol, MaxIter: run.MaxIter}); err != nil {
		return s, err
	}
	s.X[0], s.Refined = s.X[0]+rows.TargetCentre, nil
	s.Iterations, s.Evaluations = s.Iterations+stalled.Iterations, s.Evaluations+stalled.Evaluations
	if s.Gap += p.cancellation(s.X, s.F); s.Status == optimizers.Converged {
		s.Reason = convergedReason(&s.Result)
	}
	return s, nil
}
