// Package export writes a fitted model, with its preprocessing, in forms that run
// without descent: an ONNX graph, or a Go source file.
package export

import (
	"errors"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/bycolumn"
	"github.com/descent/descent/model"
)

// A source is a model in the form that both exports are written from.
type source struct {
	*model.Model
	first  bycolumn.Layer
	traits model.Traits
}

func newSource(m *model.Model) (source, error) {
	if len(m.Schema.Features) == 0 && len(m.Schema.Sparse) == 0 {
		return source{}, errors.New("the model has no features, so there is nothing to export")
	}
	first := m.Layers[0]
	return source{m, bycolumn.Split(&m.Schema, m.Spelling, first.Weights, len(first.Bias)), m.Loss.Traits()}, nil
}

// exponential reports whether the prediction is the score's exponential.
func (s source) exponential() bool { return s.traits.Family == "poisson" }

// numberTables returns, for each column of numbers or dates, its centre and rows of the first layer.
func (s source) numberTables() (centres []float64, weights, gaps [][]float64) {
	for _, n := range s.first.Numbers {
		centres, weights, gaps = append(centres, n.Centre), append(weights, n.Weights), append(gaps, n.Gap)
	}
	return centres, weights, gaps
}

// A namespace hands out names that differ from each other.
type namespace map[string]int // to the last suffix tried

// claim returns the name, with a number added if it is taken.
func (n namespace) claim(name string) string {
	free := name
	for n[free] > 0 {
		n[name]++
		free = name + "_" + strconv.Itoa(n[name])
	}
	n[free] = 1
	return free
}

func flatten(rows [][]float64) []float64 { return slices.Concat(rows...) }
