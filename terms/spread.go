package terms

import (
	"fmt"
	"math"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// levelShares returns each level's share of the weight, column after column.
func levelShares(m *design.Matrix, columns []*datasets.Column) ([]float64, error) {
	levels := 0
	for _, c := range columns {
		levels += len(c.Levels)
	}
	if levels == 0 {
		return nil, nil
	}
	shares := make([]float64, levels)
	return shares, m.Mean(shares, 8*float64(len(columns)), func(t *Tile, sums []float64) {
		for _, c := range columns {
			for i, code := range t.Codes(c) {
				sums[code] += t.Weight[i]
			}
			sums = sums[len(c.Levels):]
		}
	})
}

// Spread describes a numeric column whose gaps are filled with its mean.
type Spread struct {
	Mean, Deviation float64
	Gaps            bool // some training row has one
}

// forScaling gives a constant column a deviation of 1, so that its rounding is not blown up.
func (s Spread) forScaling() Spread {
	if s.Deviation <= kernel.Rounding(s.Mean) {
		s.Deviation = 1
	}
	return s
}

// spreadsOfColumns returns the weighted mean and population deviation of each column. The matrix needs no inputs.
func spreadsOfColumns(m *design.Matrix, columns []*datasets.Column) ([]Spread, error) {
	return measure(m, measured{
		count: len(columns),
		load: func(t *Tile, values [][]float64) {
			for j, c := range columns {
				values[j] = t.Numbers(c)
			}
		},
		name: func(j int) string { return fmt.Sprintf("column %q", columns[j].Name) },
		full: func(j int) bool { return columns[j].Gaps == 0 },
	})
}

// TargetSpread is spreadsOfColumns for the rows' numeric target, which has the given name.
func TargetSpread(m *design.Matrix, name string) (Spread, error) {
	spreads, err := measure(m, measured{
		count: 1, load: func(t *Tile, values [][]float64) { values[0] = t.Target },
		name: func(int) string { return fmt.Sprintf("column %q", name) }, full: func(int) bool { return true },
	})
	if err != nil {
		return Spread{}, err
	}
	return spreads[0], nil
}

// measured are so many columns, stored or computed. full reports whether one is known to have no gaps.
type measured struct {
	count int
	load  func(t *Tile, values [][]float64)
	name  func(j int) string
	full  func(j int) bool
}

// measure returns their spreads.
//
// Squares about a distant point cancel, so they are taken about a sample's mean,
// and taken again in the rare case that it was far from the true one.
func measure(m *design.Matrix, columns measured) ([]Spread, error) {
	const sampleRows, passes = 2048, 3
	spreads := make([]Spread, columns.count)
	if columns.count == 0 {
		return spreads, nil
	}
	sample, err := m.Sample(m.Count / max(sampleRows, 4*storage.Of(m.Rows().Table).BlockRows()))
	if err != nil {
		return nil, err
	}
	if sample != m {
		if _, err := improve(sample, spreads, columns); err != nil {
			return nil, err
		}
	}
	for range passes {
		if settled, err := improve(m, spreads, columns); settled || err != nil {
			return spreads, err
		}
	}
	return spreads, nil
}

// improve measures each column about its current mean, and reports whether all
// those were near enough for the deviations to be accurate.
func improve(m *design.Matrix, spreads []Spread, columns measured) (settled bool, err error) {
	const weight, sum, squares, reach, gaps, fields = 0, 1, 2, 3, 4, 5
	sums, loaded := make([]float64, fields*columns.count), make([][]float64, m.Workers()*columns.count)
	err = m.Sum(sums, 4*float64(columns.count), func(t *Tile, sums []float64) {
		values := loaded[t.Worker*columns.count:][:columns.count]
		columns.load(t, values)
		for j, x := range values {
			s, shift := sums[fields*j:], spreads[j].Mean
			w, first, second, low, high := kernel.Moments(x, t.Weight, shift)
			if w > 0 {
				s[weight] += w
				s[sum] += first
				s[squares] += second
				s[reach] += max(high-shift, shift-low)
			}
			if !columns.full(j) && s[gaps] == 0 && hasGap(x, t.Weight) {
				s[gaps] = 1
			}
		}
	})
	if err != nil {
		return false, err
	}

	settled = true
	for j := range spreads {
		s := sums[fields*j:]
		spreads[j].Gaps = s[gaps] > 0
		if s[weight] == 0 {
			continue
		}
		if r := s[reach]; r != 0 && !(r > 1e-130 && r < 1e140) {
			return false, fmt.Errorf("%s: %s: its values are too large or too close together to square; rescale it", m.Rows().Table.Name(), columns.name(j))
		}
		offset := s[sum] / s[weight]
		variance := max(0, s[squares]-offset*s[sum]) / m.Weight
		spreads[j].Mean += offset
		spreads[j].Deviation = math.Sqrt(variance)
		settled = settled && offset*offset <= 16*variance
	}
	return settled, nil
}

func hasGap(x, weight []float64) bool {
	for i, v := range x {
		if math.IsNaN(v) && weight[i] > 0 {
			return true
		}
	}
	return false
}
