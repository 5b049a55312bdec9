package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
)

// check reports what would keep a loaded model from predicting.
func (m *Model) check() error {
	for _, f := range m.Schema.Features {
		if err := checkFeature(f); err != nil {
			return fmt.Errorf("feature %q: %w", f.Name, err)
		}
	}
	if !slices.IsSorted(m.Schema.Sparse) {
		return errors.New("the sparse indices are out of order")
	}
	if len(m.Layers) == 0 {
		return errors.New("it has no layers")
	}
	inputs := m.Schema.Width()
	for i, layer := range m.Layers {
		ragged := slices.ContainsFunc(layer.Weights, func(row []float64) bool { return len(row) != len(layer.Bias) })
		if ragged || len(layer.Weights) != inputs {
			return fmt.Errorf("layer %d should have %d rows of %d weights", i+1, inputs, len(layer.Bias))
		}
		inputs = len(layer.Bias)
	}
	traits, classes := m.Loss.Traits(), len(m.Classes)
	if traits.Classifies != (classes > 0) || classes == 1 || inputs != Outputs(classes) ||
		traits.Probabilistic && traits.Coupled != (classes > 2) {
		return fmt.Errorf("the %s loss does not go with %d classes and %d outputs", traits.Name, classes, inputs)
	}
	return m.Architecture().Check()
}

func checkFeature(f datasets.Feature) error {
	switch f.Kind {
	case datasets.Text:
		if len(f.Levels) == 0 || len(f.Shares) != len(f.Levels) {
			return errors.New("it needs levels, and a share for each")
		}
	case datasets.Number, datasets.Date:
		if !(f.Deviation > 0) || f.Levels != nil || f.Baseline {
			return errors.New("it needs a positive deviation, and no levels")
		}
	default:
		return fmt.Errorf("unknown kind %q", f.Kind)
	}
	return nil
}
