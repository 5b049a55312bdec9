// Package distribution finds the quantiles of weighted numbers, and the intervals that they lie in.
package distribution

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A Distribution describes a number by its values in some rows.
type Distribution struct {
	// Values are distinct and ascend, and each has a weight.
	Values, Weights []float64
	Gaps            bool
}

// New returns that of some weighted values, in any order.
func New(values, weights []float64) Distribution {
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

// Quantiles returns the extremes, and between them the values that cut the weight into equal parts.
func (d Distribution) Quantiles(parts int) []float64 {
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

// Fences lie as far beyond the outer 0.2% of the weight as that is beyond the outer 5%. There must
// be three values or more.
func (d Distribution) Fences() (low, high float64) {
	q := d.Quantiles(500)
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
