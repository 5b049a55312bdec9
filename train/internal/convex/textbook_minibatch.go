package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/minibatch"
)

// Minibatches says how a method that was asked for may sample the rows.
type Minibatches struct {
	Size int
	Seed uint64
	// FromMean starts from the best fit of the intercept alone, and not from zero.
	FromMean bool
	// Unjudged runs the whole budget without the cost of testing for convergence. The
	// gap is still bounded at the end.
	Unjudged bool
}

// addMinibatches offers a plan's method the minibatches, and returns where it starts.
func (p *plan) addMinibatches(run *optimizers.Options) (start []float64, err error) {
	batches := p.X.Batches(p.Minibatches.Size, p.Minibatches.Seed)
	p.problem.Batches = minibatch.Offer(p.risk, batches, func() { p.risk.L2.Set(p.L2, p.Outputs) }) // the judge shares the risk
	if p.Minibatches.Unjudged {
		run.Tol, p.problem.Gap = math.SmallestNonzeroFloat64, nil
		p.problem.Residual = func(_, slope []float64, _ float64) (float64, error) {
			return max(kernel.MaxAbs(slope), 2*math.SmallestNonzeroFloat64), nil
		}
	}
	if !p.Minibatches.FromMean {
		return make([]float64, p.size()), nil
	}
	start, _, err = p.nullModel()
	return start, err
}
