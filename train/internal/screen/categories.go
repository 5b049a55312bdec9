package screen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/descent/descent/datasets"
)

// mostCategories is the most values of a column that may be codes: enough for the hours of a day.
const mostCategories = 25

// codesOf returns the distinct cells in order, if they are a few whole numbers, and more than two.
func codesOf(cells []float64) (codes []float64) {
	for _, v := range cells {
		at, found := slices.BinarySearch(codes, v)
		if found || math.IsNaN(v) {
			continue
		}
		if v != math.Floor(v) || len(codes) == mostCategories {
			return nil
		}
		codes = slices.Insert(codes, at, v)
	}
	if len(codes) <= 2 {
		return nil
	}
	return codes
}

// residuals returns the target less its prediction in each row of the sample: for each class if the
// model gives probabilities, and nil if it gives only classes.
func (s *screen) residuals() ([][]float64, error) {
	table, err := s.table(s.columns)
	if err != nil {
		return nil, err
	}
	predicted, err := s.Model.Predict(s.Rows.Context, table)
	if err != nil || s.Model.Classes != nil && predicted.Probabilities(0) == nil {
		return nil, err
	}
	residuals := make([][]float64, max(1, len(s.Model.Classes)))
	for row, y := range s.cells[s.Target] {
		if s.Model.Classes == nil {
			residuals[0] = append(residuals[0], y-predicted.Values[row])
			continue
		}
		label := s.Target.Label(y)
		if s.Target.Kind == datasets.Text {
			label = s.Target.Levels[int(y)]
		}
		for class, p := range predicted.Probabilities(row) {
			if s.Model.Classes[class] == label {
				p--
			}
			residuals[class] = append(residuals[class], -p)
		}
	}
	return residuals, nil
}

// lackOfFit returns the share of the residuals' variance that a mean for each value of x explains
// beyond a line in x, or 0 if the F test finds that chance could have given it.
func lackOfFit(x, codes []float64, residuals [][]float64) float64 {
	const significance = 1e-5 // many columns may be tested
	const fewest = 5          // rows for a value's mean to be trusted
	var count [mostCategories]float64
	group := make([]int, len(x))
	for i, v := range x {
		if !math.IsNaN(v) {
			group[i], _ = slices.BinarySearch(codes, v)
			count[group[i]]++
		}
	}
	var gain, within, groups, n float64
	for _, r := range residuals {
		var sum [mostCategories]float64
		var sx, sxx, sr, sxr, srr, between float64
		n, groups = 0, 0
		for i, v := range x {
			if v -= codes[0]; !math.IsNaN(v) && count[group[i]] >= fewest {
				sum[group[i]] += r[i]
				n, sx, sxx, sr, sxr, srr = n+1, sx+v, sxx+v*v, sr+r[i], sxr+v*r[i], srr+r[i]*r[i]
			}
		}
		for g := range count {
			if count[g] >= fewest {
				groups, between = groups+1, between+sum[g]*sum[g]/count[g]
			}
		}
		covariance := sxr - sx*sr/n
		gain += between - sr*sr/n - covariance*covariance/(sxx-sx*sx/n)
		within += srr - between
	}
	f := gain / (groups - 2) / (max(within, 0) / (n - groups))
	if groups < 3 || !(f > 0) || f < math.Inf(1) && (distuv.F{D1: groups - 2, D2: n - groups}).Survival(f) > significance {
		return 0
	}
	return gain / (gain + within)
}
