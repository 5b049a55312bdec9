package metrics

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/score"
)

// Regression holds the metrics of a numeric target.
type Regression struct {
	RMSE Number `json:"rmse"`
	MAE  Number `json:"mae"`
	R2   Number `json:"r2"`
	// Deviance is twice the mean loss above that of perfect predictions.
	Deviance Number `json:"deviance"`
	// Coverage is the share of the targets that lie in their intervals, and Width those intervals' mean.
	Coverage Number `json:"coverage"`
	Width    Number `json:"interval_width"`
}

// A regressionScorer sums errors for the model, and then the same for the baseline.
type regressionScorer struct {
	loss      family.Loss
	transform terms.Transform // is undone in the scores
	constant  float64         // the baseline's score
	offset    bool            // is added to it
	// The target's variance is taken about origin, which pooled folds share.
	origin float64
}

const (
	sumSquared = iota
	sumAbsolute
	sumLoss
	errorSums
)

// The sums end with the loss of perfect predictions, and two moments of the target.
const (
	sumPerfect = 2*errorSums + iota
	sumTarget
	sumTargetSquared
	regressionSums
)

func newRegressionScorer(m *model.Model, baseline Baseline, offset bool, earlier scorer) scorer {
	loss, origin := m.Loss, []float64{baseline.Prior[0]}
	m.Transform.Invert(origin)
	r := regressionScorer{loss: loss, transform: m.Transform, origin: origin[0], offset: offset && baseline.Score != nil}
	if baseline.Score != nil {
		r.constant = *baseline.Score
	} else {
		mean := []float64{baseline.Prior[0]}
		family.Links(loss, mean)
		r.constant = mean[0]
	}
	if earlier, ok := earlier.(regressionScorer); ok {
		r.origin = earlier.origin
	}
	return r
}

func (regressionScorer) size() int { return regressionSums }

func (r regressionScorer) add(t *design.Tile, z family.Scores, sums []float64) {
	value, slope, scores := t.Scratch(), family.Row(t.Scratch()), t.Scratch()
	addErrors := func(z family.Scores, sums []float64) {
		r.transform.Invert(z.Row(0))
		r.loss.Evaluate(value, slope, z, t.Target)
		sums[sumLoss] += weighted(value, t.Weight)
		r.loss.Predict(z)
		errs := z.Row(0)
		kernel.Sub(errs, t.Target, errs)
		kernel.Mul(value, errs, errs)
		sums[sumSquared] += weighted(value, t.Weight)
		kernel.Scale(value, -1, errs)
		kernel.Max(value, value, errs)
		sums[sumAbsolute] += weighted(value, t.Weight)
	}
	addErrors(z, sums)

	addErrors(score.Constant(t, r.constant, r.offset), sums[errorSums:])

	copy(scores, t.Target)
	family.Links(r.loss, scores)
	r.loss.Evaluate(value, slope, family.Row(scores), t.Target)
	sums[sumPerfect] += weighted(value, t.Weight)

	_, sum, squares, _, _ := kernel.Moments(t.Target, t.Weight, r.origin)
	sums[sumTarget] += sum
	sums[sumTargetSquared] += squares
}

func (r regressionScorer) metrics(means []float64, _ float64) (fitted, baseline Metrics) {
	variance := means[sumTargetSquared] - means[sumTarget]*means[sumTarget]
	if r.offset { // what the offset explains is no credit to the features
		variance = means[errorSums+sumSquared]
	}
	of := func(m []float64) Regression {
		r := Regression{
			RMSE: Number(math.Sqrt(m[sumSquared])), MAE: Number(m[sumAbsolute]), R2: Unknown,
			Deviance: Number(2 * max(0, m[sumLoss]-means[sumPerfect])),
		}
		if variance > 1e-12*means[sumTargetSquared] {
			r.R2 = Number(1 - m[sumSquared]/variance)
		}
		return r
	}
	return Metrics{Regression: of(means)}, Metrics{Regression: of(means[errorSums:])}
}
