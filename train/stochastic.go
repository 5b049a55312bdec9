package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/convex"
)

// The default budgets.
const (
	fullBatchBudget               = 2000 // iterations
	linearUpdates, networkUpdates = 20_000, 100_000
)

// batchSize returns the most rows in a minibatch. By default a small table still gets many
// updates in an epoch, and the rows of a wide sparse one outweigh the cost of an update.
func (o *Options) batchSize(x *design.Matrix) int {
	size := max(32, min(256, x.Count/64))
	wide := min(int(4*float64(x.Inputs())/x.Entries), x.Count/32)
	return min(x.Count, cmp.Or(o.BatchSize, max(size, wide)))
}

// epochsFor returns a default budget of about so many updates.
func epochsFor(updates, perEpoch int) int { return max(20, min(1000, updates/perEpoch)) }

// budget returns the number of iterations after which a run is complete.
func (o *Options) budget(byDefault int) int {
	if o.Epochs > 0 && o.MaxIter > 0 {
		return min(o.Epochs, o.MaxIter)
	}
	return cmp.Or(o.Epochs, o.MaxIter, byDefault)
}

// slowDecay is the schedule 1/√(1 + t/span). As it ignores the budget, a run can be extended.
func slowDecay(span float64) optimizers.Schedule {
	return func(t, _ int) float64 { return 1 / math.Sqrt(1+float64(t)/span) }
}

// steps are the step sizes that the noisy methods take when none is given.
type steps struct {
	sgd, adam, adagrad float64
	slope              float64 // the typical size of a gradient
	schedule           optimizers.Schedule
}

// apply returns the method with its step, and records the choice.
func (s steps) apply(method optimizers.Method, batchSize int, summary *Summary) optimizers.Method {
	var step float64
	switch method.(type) {
	case optimizers.SGD:
		step, method = s.sgd, optimizers.SGD{Step: s.sgd, Schedule: s.schedule}
	case optimizers.Adam:
		step, method = s.adam, optimizers.Adam{Step: s.adam, Epsilon: 1e-8 * s.slope, Schedule: s.schedule}
	case optimizers.AdaGrad:
		step, method = s.adagrad, optimizers.AdaGrad{Step: s.adagrad, Epsilon: 1e-10 * s.slope, Schedule: s.schedule}
	default:
		return optimizers.Subgradient{Schedule: s.schedule}
	}
	summary.Choices = append(summary.Choices, fmt.Sprintf("The step starts at %.2g and shrinks, on minibatches of up to %s; --step fixes it.", step, words.Count(batchSize, "row")))
	return method
}

// planMinibatches gives a linear fit its minibatches and, if its method is noisy, a budget and a step.
func (s *setup) planMinibatches(p *convex.Problem, run *optimizers.Options, summary *Summary) error {
	o := s.opts
	p.Minibatches = convex.Minibatches{Size: o.batchSize(p.X), Seed: o.Seed}
	if !o.noisy() {
		run.Epochs = o.Epochs
		return nil
	}
	budget, perEpoch := fullBatchBudget, 1
	if o.stochastic() {
		perEpoch = p.X.Batches(p.Minibatches.Size, 0).PerEpoch
		budget = epochsFor(linearUpdates, perEpoch)
	}
	run.Epochs, run.MaxIter, p.Minibatches.Unjudged = o.budget(budget), 0, o.Tol == 0
	if o.Step > 0 {
		return nil
	}

	squares, err := meanSquares(p.X)
	if err != nil {
		return err
	}
	sharpness, err := sharpness(p.X, squares, p.Minibatches.Size)
	if err != nil {
		return err
	}
	reach := s.unit() / math.Sqrt(sharpness) // the move that changes the scores by their natural size
	steps := steps{
		sgd: 0.5 / (s.curvature()*sharpness + slices.Max(p.L2)), adam: 0.1 * reach, adagrad: 2 * reach,
		slope: s.curvature() * s.unit() * math.Sqrt(sharpness), schedule: optimizers.LinearDecay,
	}
	if o.Epochs > 0 {
		steps.schedule = slowDecay(50)
	}
	run.Method = steps.apply(run.Method, p.Minibatches.Size, summary)
	// No one step suits both the walk to a distant mean and the work that follows.
	if p.Minibatches.FromMean = s.classes == nil && p.X.Intercept(); p.Minibatches.FromMean {
		summary.Choices = append(summary.Choices, "The intercept starts at the target's mean; with --step it starts at zero.")
	}
	return nil
}

// curvature returns the loss's typical second derivative. A bounded slope counts as
// turning over within a quarter of the scores' natural size.
func (s *setup) curvature() float64 {
	traits := s.loss.Traits()
	switch loss := s.loss.(type) {
	case model.Poisson:
		mean := cmp.Or(s.prior[0], 1)
		return 2 * (mean + s.deviation*s.deviation/mean) // large counts curve the most
	case model.Huber:
		return min(1, 4*loss.Delta/s.unit())
	}
	if traits.Kinked {
		return 4 / s.unit()
	}
	if math.IsInf(traits.MaxCurvature, 0) {
		return 1
	}
	return traits.MaxCurvature
}

// meanSquares returns the mean square of each input.
func meanSquares(x *design.Matrix) ([]float64, error) {
	squares := make([]float64, x.Inputs())
	return squares, x.Mean(squares, 8*x.Entries, func(t *design.Tile, sums []float64) { t.AddSquares(sums, t.Weight) })
}

// sharpness estimates the largest eigenvalue of a minibatch's XᵀX/rows: that of a sample
// of the table, plus what a few rows add by not averaging out.
func sharpness(x *design.Matrix, squares []float64, batchSize int) (float64, error) {
	sample, err := x.Sample(x.Count / 4096)
	if err != nil {
		return 0, err
	}
	if sample.Count == 0 {
		sample = x
	}
	largest, err := largestEigenvalue(sample)
	return cmp.Or(max(largest, slices.Max(squares))+kernel.Sum(squares)/float64(batchSize), 1), err
}

// largestEigenvalue returns that of XᵀX/rows.
func largestEigenvalue(x *design.Matrix) (float64, error) {
	largest, _, err := optimizers.PowerMethod(x.Rows().Context, x.GramTimes, x.Inputs())
	return largest, err
}
