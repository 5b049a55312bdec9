// Package bycolumn regroups a model's first layer by the column that each weight belongs
// to, which is the form that suits one row at a time: for a predictor or an export.
package bycolumn

import (
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/match"
)

// A Layer is what each column adds to the units of a first layer.
type Layer struct {
	Numbers []Number
	Texts   []Text
	// Sparse has the weights of each of the LIBSVM Indices.
	Indices []int
	Sparse  [][]float64
}

// A Number or date x adds (x − Centre)·Weights. A missing one, which is NaN or one of
// the Markers, adds Gap.
type Number struct {
	Name         string
	Kind         datasets.Kind
	Centre       float64
	Markers      []float64
	Weights, Gap []float64
}

// A Text adds the Effects of its level. One more, the last, is for an unseen level.
type Text struct {
	Name    string
	Levels  []string
	Markers []string // of a missing cell
	Effects [][]float64
	matcher match.Levels
}

// Split regroups weights, which has a row of units for each of the schema's inputs.
func Split(schema *datasets.Schema, spelling datasets.Spelling, weights [][]float64, units int) Layer {
	var l Layer
	markers := match.Numbers(spelling.NA)
	for _, f := range schema.Features {
		if f.Kind == datasets.Text {
			continue
		}
		centre, scale := schema.Transform(f)
		n := Number{Name: f.Name, Kind: f.Kind, Centre: centre, Weights: make([]float64, units), Gap: make([]float64, units)}
		kernel.Scale(n.Weights, 1/scale, weights[0])
		if weights = weights[1:]; f.Indicator {
			copy(n.Gap, weights[0])
			weights = weights[1:]
		}
		kernel.Axpy(n.Gap, f.Mean-centre, n.Weights)
		if f.Kind == datasets.Number {
			n.Markers = markers
		}
		l.Numbers = append(l.Numbers, n)
	}
	for _, f := range schema.Features {
		if f.Kind == datasets.Text {
			inputs := f.Width()
			l.Texts = append(l.Texts, Text{f.Name, f.Levels, spelling.NA, effects(f, weights[:inputs], units), match.NewLevels(f.Levels)})
			weights = weights[inputs:]
		}
	}
	l.Indices, l.Sparse = schema.Sparse, weights
	return l
}

// effects adds to a column's weights those of its baseline, and their average.
func effects(f datasets.Feature, weights [][]float64, units int) [][]float64 {
	var all [][]float64
	if f.Baseline {
		all = append(all, make([]float64, units))
	}
	all = append(all, weights...)
	average := make([]float64, units)
	for level, share := range f.Shares {
		kernel.Axpy(average, share, all[level])
	}
	return append(all, average)
}

// Find returns the position in Effects of a cell's level, which is len(Levels) if unseen.
func (t *Text) Find(cell string) int {
	level := datasets.Level(cell)
	if slices.Contains(t.Markers, level) {
		level = datasets.Missing
	}
	if position, _ := t.matcher.Find(level); position >= 0 {
		return position
	}
	return len(t.Levels)
}
