package design

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A Portion is what minibatches are dealt from: a matrix's rows, or some of the copies that their
// frequencies stand for. Its Count and Weight are its own, but only its Mean and Batches leave out the other copies.
type Portion struct {
	*Matrix
	// Copies is the number of observations in it: its Count, unless it was thinned.
	Copies float64
	thin   func(t *Tile) // changes the weights; nil if the rows are whole
}

// Whole returns all of the rows.
func (m *Matrix) Whole() Portion { return Portion{Matrix: m, Copies: float64(m.Count)} }

// Mean is [Matrix.Mean].
func (p Portion) Mean(mean []float64, cost float64, add func(t *Tile, sums []float64)) error {
	if p.thin == nil {
		return p.Matrix.Mean(mean, cost, add)
	}
	return p.Matrix.Mean(mean, cost, func(t *Tile, sums []float64) {
		p.thin(t)
		add(t, sums)
	})
}

// Batches is [Matrix.Batches].
func (p Portion) Batches(size int, seed uint64) *Batches {
	b := p.Matrix.Batches(size, seed)
	b.matrix = p
	return b
}

// Thin holds out each copy of each row with a probability, as a split of the rows written out would.
// How the rows are spread over machines does not matter. Either side may be empty.
func (m *Matrix) Thin(probability float64, seed uint64) (kept, held Portion, err error) {
	key := Mix(seed) + uint64(m.rows.Table.Share().Before)
	portion := func(to side) (Portion, error) {
		view := *m
		thin := func(t *Tile) (total float64) {
			weight := t.Copies(&m.rows)
			for i, copies := range weight {
				if copies == 0 {
					continue
				}
				own := binomial(copies, probability, Mix(key+uint64(t.First+i)))
				if to == keptIn {
					own = copies - own
				}
				weight[i], total = t.Weight[i]*(own/copies), total+own
			}
			t.Weight = weight
			return total
		}
		var sums [3]float64
		err := m.sum(sums[:], 40, false, func(t *Tile, sums []float64) {
			sums[2] += thin(t)
			sums[0], sums[1] = sums[0]+float64(countPositive(t.Weight)), sums[1]+kernel.Sum(t.Weight)
		})
		view.Count, view.Weight = int(sums[0]), sums[1]
		return Portion{&view, sums[2], func(t *Tile) { thin(t) }}, err
	}
	if kept, err = portion(keptIn); err == nil {
		held, err = portion(heldOut)
	}
	return kept, held, err
}

// binomial turns random bits into a number of successes, by inverting their distribution or, where
// many are expected, its normal approximation. p is at most a half.
func binomial(trials, p float64, random uint64) (successes float64) {
	const many = 30
	u, mean := (float64(random>>12)+0.5)/(1<<52), trials*p
	if mean > many {
		return min(max(0, math.Round(mean+math.Sqrt(2*mean*(1-p))*math.Erfinv(2*u-1))), trials)
	}
	for mass := math.Exp(trials * math.Log1p(-p)); u > mass && mass > 0 && successes < trials; successes++ {
		u -= mass
		mass *= (trials - successes) / (successes + 1) * p / (1 - p)
	}
	return successes
}
