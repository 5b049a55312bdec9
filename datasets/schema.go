package datasets

import "strconv"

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
	Unit   string `json:"unit,omitempty"`   // that a Number was written with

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
		if f.Kind != Text {
			continue
		}
		for _, level := range f.Levels[len(f.Levels)-f.Width():] {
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
		width += f.Width()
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

// Width returns the number of the feature's inputs.
func (f Feature) Width() int {
	switch {
	case f.Kind == Text && f.Baseline:
		return len(f.Levels) - 1
	case f.Kind == Text:
		return len(f.Levels)
	case f.Indicator:
		return 2
	}
	return 1
}
