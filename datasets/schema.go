package datasets

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Schema says how a table's columns become a model's inputs. It is learned
// from training rows, and saved with the model.
type Schema struct {
	Features []Feature `json:"features,omitempty"`
	// Sparse lists the LIBSVM indices that are inputs, in ascending order.
	Sparse []int `json:"sparse,omitempty"`
	// Centred and Scaled say whether a number has its column's Mean subtracted,
	// and whether it is then divided by the Deviation.
	Centred bool `json:"centred"`
	Scaled  bool `json:"scaled"`
}

// A Feature is a column that a model reads.
type Feature struct {
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	Layout string `json:"layout,omitempty"` // of a Date

	// Mean stands in for a missing number. Deviation is that of the filled
	// column, or 1 if it is constant.
	Mean      float64 `json:"mean,omitempty"`
	Deviation float64 `json:"deviation,omitempty"`
	// Indicator adds an input that is 1 where the number is missing.
	Indicator bool `json:"indicator,omitempty"`

	// Levels of a Text column, each a 0/1 input, and their Shares of the training
	// rows. An unseen level takes the shares as its inputs, and so the average effect.
	Levels []string  `json:"levels,omitempty"`
	Shares []float64 `json:"shares,omitempty"`
	// Baseline says that the first level has no input.
	Baseline bool `json:"baseline,omitempty"`
}

// An Input is one number that a model sees: (value − Centre) / Scale.
type Input struct {
	Name string
	// Feature is the source's position in Schema.Features, or -1 for a LIBSVM index.
	Feature       int
	Centre, Scale float64
	// Numeric tells a number or date from an indicator or a LIBSVM value.
	Numeric bool
}

// Inputs lists the inputs in the order of a model's weights: numbers, each followed
// by its indicator if it has one; then levels; then LIBSVM indices.
func (s *Schema) Inputs() []Input {
	inputs := make([]Input, 0, s.Width())
	for j, f := range s.Features {
		if f.Kind == Text {
			continue
		}
		centre, scale := s.Transform(f)
		inputs = append(inputs, Input{Name: f.Name, Feature: j, Centre: centre, Scale: scale, Numeric: true})
		if f.Indicator {
			inputs = append(inputs, Input{Name: f.Name + "=" + Missing, Feature: j, Scale: 1})
		}
	}
	for j, f := range s.Features {
		for _, level := range f.Levels[f.FirstInput():] {
			inputs = append(inputs, Input{Name: f.Name + "=" + level, Feature: j, Scale: 1})
		}
	}
	for _, index := range s.Sparse {
		inputs = append(inputs, Input{Name: strconv.Itoa(index), Feature: -1, Scale: 1})
	}
	return inputs
}

// Width returns the number of inputs.
func (s *Schema) Width() int {
	width := len(s.Sparse)
	for _, f := range s.Features {
		switch {
		case f.Kind == Text:
			width += len(f.Levels) - f.FirstInput()
		case f.Indicator:
			width += 2
		default:
			width++
		}
	}
	return width
}

// Transform returns what is subtracted from a numeric feature, and what then divides it.
func (s *Schema) Transform(f Feature) (centre, scale float64) {
	centre, scale = 0, 1
	if s.Centred {
		centre = f.Mean
	}
	if s.Scaled {
		scale = f.Deviation
	}
	return centre, scale
}

// FirstInput returns the position in Levels of the first level that has an input.
func (f Feature) FirstInput() int {
	if f.Baseline {
		return 1
	}
	return 0
}

// A Matcher finds levels among known ones.
type Matcher struct {
	exact, loose map[string]int
}

// NewMatcher returns a Matcher for the known levels.
func NewMatcher(known []string) Matcher {
	m := Matcher{make(map[string]int, len(known)), make(map[string]int, len(known))}
	for i, level := range known {
		m.exact[level] = i
		key := looseKey(level)
		if _, taken := m.loose[key]; taken {
			m.loose[key] = -1
		} else {
			m.loose[key] = i
		}
	}
	return m
}

// Match returns the position of level, or else of the only known level that equals
// it up to case or a final period, or else -1.
func (m Matcher) Match(level string) (position int, exact bool) {
	if i, ok := m.exact[level]; ok {
		return i, true
	}
	var key [64]byte // spares most levels an allocation
	if i, ok := m.loose[string(appendLooseKey(key[:0], level))]; ok {
		return i, false
	}
	return -1, false
}

// Lookalikes returns the pairs of levels that differ only in case or a final period.
func Lookalikes(levels []string) [][2]string {
	var pairs [][2]string
	first := make(map[string]string, len(levels))
	for _, level := range levels {
		key := looseKey(level)
		if other, ok := first[key]; ok {
			pairs = append(pairs, [2]string{other, level})
		} else {
			first[key] = level
		}
	}
	return pairs
}

func looseKey(level string) string { return string(appendLooseKey(nil, level)) }

func appendLooseKey(key []byte, level string) []byte {
	key = slices.Grow(key, len(level))
	for _, r := range strings.TrimSuffix(level, ".") {
		key = utf8.AppendRune(key, unicode.ToLower(r))
	}
	return key
}
