package explain

import (
	"cmp"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/metrics"
)

// A Curve is the mean prediction when one column is set to each of some values in every row: its
// partial dependence (Friedman 2001).
type Curve struct {
	Kind datasets.Kind `json:"kind"`
	// Values ascend, and are days since 1970 for a date. A text column has its commonest Levels instead.
	Values []float64 `json:"values,omitempty"`
	Levels []string  `json:"levels,omitempty"`
	// Predictions has a list for each of the model's outputs, with an entry for each value: the
	// number, the probability of the positive class or of each class, or an SVM's score.
	Predictions [][]metrics.Number `json:"predictions"`
}

const mostValues, mostLevels = 21, 12

// curves returns that of each named column, unless it has only one value or no level that repeats.
func curves(m *model.Model, x *design.Matrix, names []string) (map[string]Curve, error) {
	const fewest, forValues = 100, 5000
	wide, err := newProbe(m, x, forValues, names)
	if err != nil {
		return nil, err
	}
	p, err := newProbe(m, x, max(affordable(m)/mostValues, fewest), names)
	if err != nil {
		return nil, err
	}
	found := map[string]Curve{}
	for j, c := range p.columns {
		curve, at := Curve{Kind: c.Kind}, []float64(nil)
		if c.Kind == datasets.Text {
			curve.Levels, at = commonLevels(wide.columns[j], c.Levels)
		} else {
			curve.Values = spreadValues(wide.columns[j].cells())
			at = curve.Values
		}
		if len(at) > 1 {
			mean, err := p.changing(c.Name)
			if err != nil {
				return nil, err
			}
			curve.Predictions = p.along(c, at, mean)
			found[c.Name] = curve
		}
	}
	return found, x.Rows().Context.Err()
}

func (p *probe) along(c column, values []float64, mean meanOf) [][]metrics.Number {
	own, predictions := c.cells(), make([][]metrics.Number, feedforward.Outputs(len(p.Model.Classes)))
	defer c.set(own)
	for _, value := range values {
		c.set(slices.Repeat([]float64{value}, len(own)))
		means := mean(len(predictions), func(t *design.Tile, z family.Scores, sums []float64) {
			p.Predict(z)
			for k := range sums {
				sums[k] += kernel.Dot(z.Row(k), t.Weight)
			}
		})
		for k := range means {
			predictions[k] = append(predictions[k], metrics.Number(means[k]))
		}
	}
	return predictions
}

// spreadValues returns all the values if they are few, and else quantiles from 1% to 99%.
func spreadValues(cells []float64) []float64 {
	d := distribution.New(cells, slices.Repeat([]float64{1}, len(cells)))
	if len(d.Values) <= mostValues {
		return d.Values
	}
	low, _ := slices.BinarySearch(d.Values, d.Quantile(0.01))
	high, _ := slices.BinarySearch(d.Values, d.Quantile(0.99))
	if low < high {
		d.Values, d.Weights = d.Values[low:high+1], d.Weights[low:high+1]
	}
	return d.Knots(mostValues)
}

// commonLevels returns a column's commonest levels in their order, and their codes among known.
func commonLevels(c column, known []string) (levels []string, codes []float64) {
	rows := make(map[string]int, len(c.Levels))
	for _, code := range c.codes {
		rows[c.Levels[*code]]++
	}
	for code, level := range known {
		if rows[level] > 1 {
			codes = append(codes, float64(code))
		}
	}
	slices.SortStableFunc(codes, func(a, b float64) int { return cmp.Compare(rows[known[int(b)]], rows[known[int(a)]]) })
	codes = slices.Sorted(slices.Values(codes[:min(len(codes), mostLevels)]))
	for _, code := range codes {
		levels = append(levels, known[int(code)])
	}
	return levels, codes
}
