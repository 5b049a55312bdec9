// Package export writes a fitted model, with its preprocessing, in forms that run
// without descent: an ONNX graph, or a Go source file.
package export

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/predict"
	"github.com/descent/descent/terms"
)

// A source is a model in the form that both exports are written from.
type source struct {
	*predict.Model
	members []member
	traits  family.Traits
	markers []float64                // of a missing number
	kinds   map[string]datasets.Kind // of each column
	spread  *source                  // of the interval, or nil
}

// A member has its first layer as effects.
type member struct {
	predict.Member
	first terms.Effects
	bias  []float64 // of the first layer, with the effects' shifts
}

func newMember(m predict.Member) (member, error) {
	first, err := m.Schema.Export(m.Layers[0].Weights, len(m.Layers[0].Bias))
	bias := slices.Clone(m.Layers[0].Bias)
	for _, shift := range first.Shifts {
		kernel.Axpy(bias, 1, shift)
	}
	return member{m, first, bias}, err
}

func newSource(m *predict.Model) (s source, err error) {
	if _, err := m.Predictor(); err != nil {
		return source{}, fmt.Errorf("the model cannot be exported: %w", err)
	}
	if m.Schema.Width() == 0 {
		return source{}, errors.New("the model has no features, so there is nothing to export")
	}
	s = source{Model: m, traits: m.Loss.Traits(), markers: match.Numbers(m.Spelling.NA), kinds: map[string]datasets.Kind{}}
	for _, fitted := range m.Members() {
		member, err := newMember(fitted)
		if err != nil {
			return source{}, err
		}
		s.members = append(s.members, member)
	}
	for _, c := range m.ReadOptions().Expect {
		s.kinds[c.Name] = c.Kind
	}
	if spread := m.SpreadModel(); spread != nil {
		s.spread = new(source)
		if *s.spread, err = newSource(spread); err != nil {
			return source{}, err
		}
	}
	if !s.knowsLink() {
		return source{}, fmt.Errorf("the %s loss turns scores into predictions in a way that no export can write; predict with descent itself", s.traits.Name)
	}
	return s, nil
}

// knowsLink tries the loss on two scores, to see that it predicts as the exports would.
func (s source) knowsLink() bool {
	if own, ok := s.Loss.(family.Pointwise); ok && own.Link != nil {
		return false // it may differ at any other score
	}
	const a, b = -1.5, 0.5
	sigmoid := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	z, want := family.Scores{Data: []float64{a, b}, Rows: 1, Cols: 2, Stride: 2}, []float64{a, b}
	switch {
	case s.traits.Probabilistic && s.traits.Coupled:
		z.Rows, z.Cols, z.Stride = 2, 1, 1
		want = []float64{sigmoid(a - b), sigmoid(b - a)}
	case s.traits.Probabilistic, s.traits.LogitLink:
		want = []float64{sigmoid(a), sigmoid(b)}
	case s.traits.LogLink:
		want = []float64{math.Exp(a), math.Exp(b)}
	}
	s.Loss.Predict(z)
	return slices.EqualFunc(z.Data, want, func(g, w float64) bool { return math.Abs(g-w) < 1e-12 })
}

// numberTables returns, for each slope, its centre and rows of the first layer.
func (m member) numberTables() (centres []float64, weights, gaps [][]float64) {
	for _, n := range m.first.Slopes {
		centres, weights, gaps = append(centres, n.Centre), append(weights, n.Weights), append(gaps, n.Gap)
	}
	return centres, weights, gaps
}

// lookupTable returns a row for each level, and then the one for any other cell.
func lookupTable(l terms.Lookup) [][]float64 { return append(slices.Clip(l.Rows), l.Otherwise) }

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
