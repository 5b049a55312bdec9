package network

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/score"
)

// balance refits the members' last bias to all the training rows, as a linear model's intercept is.
// The mean of their scores is a geometric mean of rates, and so predicts too few events.
func (e *Ensemble) balance(members []*member) error {
	const mostSteps, enough = 6, 0.02
	if traits := e.Target.Loss.Traits(); !traits.Asymptotic || len(e.constant) > 1 || traits.Classifies && e.constant[0] == 0 {
		return nil
	}
	whole, share := model.Model{Loss: e.Target.Loss}, 1/float64(len(members))
	var parts []model.Member
	for _, m := range members {
		parts = append(parts, e.fitted(slices.Clone(m.result.X), share))
	}
	whole.SetMembers(parts...)
	sum, err := whole.Bind(e.x.Rows())
	if err != nil {
		return err
	}
	for range mostSteps {
		shift, err := e.biasStep(sum)
		if err != nil || !kernel.Finite(shift) {
			return err
		}
		for k, m := range members {
			bias := &e.lastLayer(m.result.X)[0]
			*bias += shift
			lastLayer(e.Architecture, sum[k].Theta)[0] = share * *bias // such a loss's target is not standardised
		}
		if math.Abs(shift) < enough {
			break
		}
	}
	return nil
}

// biasStep returns Newton's step. Its curvature is no less than the best constant's, so that rows
// which are fitted almost exactly do not send the bias far.
func (e *Ensemble) biasStep(sum feedforward.Sum) (float64, error) {
	loss := e.Target.Loss
	var means [3]float64
	err := sum[0].X.Mean(means[:], sum.Cost(), func(t *design.Tile, sums []float64) {
		z, slope, curvature, atConstant := sum.Forward(t), t.Scratch(), t.Scratch(), t.Scratch()
		loss.Evaluate(t.Scratch(), family.Row(slope), z, t.Target)
		loss.Curvature(family.Row(curvature), z, t.Target)
		loss.Curvature(family.Row(atConstant), score.Constant(t, e.constant[0], true), t.Target)
		for k, values := range [...][]float64{slope, curvature, atConstant} {
			design.ClearWeightless(values, t.Weight)
			sums[k] += kernel.Dot(values, t.Weight)
		}
	})
	return -means[0] / max(means[1], means[2]), err
}
