package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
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
		sums[0] += p.totalLoss(t, p.scores(t, intercept))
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
		design.ClearWeightless(z.Row(0), t.Weight)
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

func (o *objective) coldStart() ([]float64, error) {
	theta, _, err := o.nullModel()
	return theta, err
}

// warmStart returns a point near the optimum, from fits to ever larger samples of the rows.
func (o *objective) warmStart() ([]float64, error) {
	const growth, rowsPerParameter, fewestRows = 8, 40, 4096
	cold, coldValue, err := o.nullModel()
	if err != nil {
		return nil, err
	}
	every := 1
	for o.X.Count/(every*growth) >= max(fewestRows, rowsPerParameter*o.size()) {
		every *= growth
	}
	if every == 1 {
		return cold, nil
	}
	theta, err := o.startWithin(cold, true)
	if err != nil {
		return nil, err
	}
	for ; every > 1; every /= growth {
		if theta, err = o.fitSample(every, theta); err != nil {
			return nil, err
		}
	}
	// A sample can miss the rows that matter most, and then misleads.
	if value, err := o.eval(make([]float64, len(theta)), theta); err != nil || !(value <= coldValue) && o.Limits == nil {
		return cold, err
	}
	return theta, nil
}

// fitSample goes only as near the sample's optimum as that is to the true one. A little
// more ridge keeps a separable sample, or one that lacks a level, in bounds.
func (o *objective) fitSample(every int, start []float64) (_ []float64, err error) {
	p := o.Problem
	if p.X, err = o.X.Sample(every); err != nil || p.X.Count == 0 {
		return start, err
	}
	p.L2 = slices.Clone(p.L2)
	for j := range p.L2 {
		if j > 0 || !p.X.Intercept() {
			p.L2[j] = max(p.L2[j], 0.1/float64(p.X.Count))
		}
	}
	tol := math.Sqrt(float64(p.size())/float64(p.X.Count)) / 2
	planner := preconditioned
	if p.composite() {
		planner = proximalNewton
	}
	sample := planner(o.on(p), tol)
	sample.judge.trusting = true
	result, _ := sample.minimize(start, optimizers.Options{Tol: tol, MaxIter: 20})
	return result.X, o.X.Rows().Context.Err()
}
