package terms

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/kernel"
)

// A Distribution describes a number in the training rows, by a sample of them and its true extremes.
type Distribution struct {
	// Values are distinct and ascend, and each has a weight.
	Values, Weights []float64
	Gaps            bool
}

// NewDistribution returns that of some weighted values, in any order.
func NewDistribution(values, weights []float64) Distribution {
	distinct := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	gaps := len(distinct) < len(values)
	if len(distinct) == 0 {
		return Distribution{[]float64{0}, []float64{1}, gaps}
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	if zero, found := slices.BinarySearch(distinct, 0); found {
		distinct[zero] = 0 // and not −0
	}
	pieces, totals := make([]int32, len(values)), make([]float64, len(distinct)+2)
	Locator(distinct)(pieces, values)
	for i, piece := range pieces {
		totals[piece] += weights[i]
	}
	return Distribution{distinct, totals[:len(distinct)], gaps}
}

// quantiles returns the extremes, and between them the values that cut the weight into equal parts.
func (d Distribution) quantiles(parts int) []float64 {
	quantiles, passed, step := []float64{d.Values[0]}, 0.0, kernel.Sum(d.Weights)/float64(parts)
	for i, weight := range d.Weights {
		for passed += weight; len(quantiles) < parts && passed >= (float64(len(quantiles))-1e-9)*step; {
			quantiles = append(quantiles, d.Values[i])
		}
	}
	return append(quantiles, d.Values[len(d.Values)-1])
}

// Quantile returns the least value that a share of the weight is at or below.
func (d Distribution) Quantile(share float64) float64 {
	left := share * kernel.Sum(d.Weights)
	for i, weight := range d.Weights {
		if left -= weight; left <= 0 {
			return d.Values[i]
		}
	}
	return d.Values[len(d.Values)-1]
}

// fences lie as far beyond the outer 0.2% of the weight as that is beyond the outer 5%. There must
// be three values or more.
func (d Distribution) fences() (low, high float64) {
	q := d.quantiles(500)
	low, high = max(q[1], d.Values[1]), min(q[499], d.Values[len(d.Values)-2])
	return low - max(0, q[25]-low), high + max(0, high-q[475])
}

// Knots returns from 2 to most values, the extremes among them, with about equal weight between.
// A heavy tie counts as one interval's worth, or a column that is mostly zero would get no others.
func (d Distribution) Knots(most int) []float64 {
	if len(d.Values) == 1 {
		return []float64{d.Values[0], d.Values[0] + max(1, math.Abs(d.Values[0]))}
	}
	if most = max(most, 2); len(d.Values) <= most {
		return d.Values
	}
	capped, step := slices.Clone(d.Weights), 0.0
	for range 8 {
		step = kernel.Sum(capped) / float64(most-1)
		for i, weight := range capped {
			capped[i] = min(weight, step)
		}
	}
	last := len(d.Values) - 1
	knots, passed := []float64{d.Values[0]}, capped[0]
	step = kernel.Sum(capped) / float64(most-1)
	for i := 1; i < last && len(knots) < most-1; i++ {
		if passed += capped[i]; passed >= (float64(len(knots))-1e-9)*step {
			knots = append(knots, d.Values[i])
		}
	}
	return append(knots, d.Values[last])
}

// distribution returns that of a variable's values, which it finds once for all the terms.
func (t *Training) distribution(v *Variable, values func(*Tile) []float64) (Distribution, error) {
	const sampleRows = 8192
	key := fmt.Sprint(v.Of)
	if d, known := t.distributions[key]; known {
		return d, nil
	}
	extremes := slices.Repeat([]float64{math.Inf(1), math.Inf(-1), 0}, t.x.Workers()) // and 1 for gaps
	sample, err := t.x.Gather(sampleRows, 1, func(tile *Tile, columns [][]float64) {
		x, own := values(tile), extremes[3*tile.Worker:]
		if weight, _, _, low, high := kernel.Moments(x, tile.Weight, 0); weight > 0 {
			own[0], own[1] = min(own[0], low), max(own[1], high)
		}
		if columns[0] = x; !kernel.AllFinite(x) && hasGap(x, tile.Weight) {
			own[2] = 1
		}
	})
	if err != nil {
		return Distribution{}, err
	}
	byRank, err := collective.Gather(t.x.Rows().Ranks, extremes)
	low, high, gaps := math.Inf(1), math.Inf(-1), false
	for own := range slices.Chunk(slices.Concat(byRank...), 3) {
		low, high, gaps = min(low, own[0]), max(high, own[1]), gaps || own[2] > 0
	}
	if low <= high {
		sample.Columns[0], sample.Weight = append(sample.Columns[0], low, high), append(sample.Weight, 0, 0)
	}
	d := NewDistribution(sample.Columns[0], sample.Weight)
	d.Gaps, t.distributions[key] = gaps, Distribution{d.Values, d.Weights, gaps}
	return d, err
}
