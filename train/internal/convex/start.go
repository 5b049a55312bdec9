package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// nullModel returns a starting point with only an intercept, and its objective. It reads
// the targets alone.
func (p *Problem) nullModel() (theta []float64, value float64, err error) {
	bare := p.X.Bare()
	theta = make([]float64, p.size())
	intercept := theta[:p.Outputs]
	if p.X.Intercept() {
		if err := p.nullIntercept(intercept, bare); err != nil {
			return nil, 0, err
		}
	}
	var mean [1]float64
	err = bare.Mean(mean[:], 100*float64(p.Outputs), func(t *design.Tile, sums []float64) {
		values := t.Scratch()
		p.Loss.Evaluate(values, t.ScratchScores(p.Outputs), p.scores(t, intercept), t.Target)
		clearWeightless(values, t.Weight)
		sums[0] += kernel.Dot(values, t.Weight)
	})
	return theta, mean[0], err
}

// nullIntercept matches the mean prediction to the mean target.
func (p *Problem) nullIntercept(intercept []float64, bare *design.Matrix) error {
	const target, offset = 0, 1
	traits := p.Loss.Traits()
	means := make([]float64, max(2, p.Outputs))
	err := bare.Mean(means, 8, func(t *design.Tile, sums []float64) {
		if traits.Coupled {
			for i, class := range t.Target {
				sums[int(class)] += t.Weight[i]
			}
			return
		}
		sums[target] += kernel.Dot(t.Target, t.Weight)
		z := p.scores(t, intercept) // the offset, as the intercept is still zero
		p.Loss.Predict(z)
		clearWeightless(z.Row(0), t.Weight)
		sums[offset] += kernel.Dot(z.Row(0), t.Weight)
	})
	switch {
	case traits.Coupled:
		kernel.Log(intercept, means)
		kernel.Standardize(intercept, intercept, kernel.Sum(intercept)/float64(p.Outputs), 1)
	case traits.Family == "linear":
		intercept[0] = means[target] - means[offset]
	case traits.Family == "poisson":
		intercept[0] = math.Log(means[target] / means[offset])
	case traits.Family == "logistic":
		intercept[0] = math.Log(means[target] / (1 - means[target]))
	}
	if size := kernel.MaxAbs(intercept); math.IsNaN(size) || math.IsInf(size, 0) {
		clear(intercept)
	}
	return err
}
