package predict

import (
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/kernel"
)

// check reports what would keep a model from predicting.
func (m *Model) check() error {
	for _, check := range []func() error{m.checkSchema, m.checkLayers, m.checkTarget, m.checkOthers, m.checkDecision, m.checkInterval, m.Transform.Check, m.Computed.Of.Check} {
		if err := check(); err != nil {
			return err
		}
	}
	return m.architecture().Check()
}

func (m *Model) checkSchema() error {
	if err := m.Schema.Check(); err != nil {
		return err
	}
	for _, offset := range m.offsetColumns() {
		if slices.ContainsFunc(m.featureColumns(), func(c datasets.Column) bool { return c.Name == offset.Name && c.Kind != offset.Kind }) {
			return fmt.Errorf("the offset %q is not a number", offset.Name)
		}
	}
	return nil
}

func (m *Model) checkLayers() error {
	if len(m.Layers) == 0 {
		return errors.New("it has no layers")
	}
	inputs := m.Schema.Width()
	for i, layer := range m.Layers {
		ragged := slices.ContainsFunc(layer.Weights, func(row []float64) bool { return len(row) != len(layer.Bias) })
		if ragged || len(layer.Weights) != inputs {
			return fmt.Errorf("layer %d should have %d rows of %d weights", i+1, inputs, len(layer.Bias))
		}
		if !kernel.AllFinite(layer.Bias) || slices.ContainsFunc(layer.Weights, func(row []float64) bool { return !kernel.AllFinite(row) }) {
			return fmt.Errorf("layer %d has a weight that is not finite", i+1)
		}
		inputs = len(layer.Bias)
	}
	return nil
}

func (m *Model) checkTarget() error {
	if m.Loss == nil {
		return errors.New("it has no loss")
	}
	traits, classes, outputs := m.Loss.Traits(), len(m.Classes), m.architecture().Outputs
	switch {
	case !slices.Contains([]datasets.Kind{datasets.Number, datasets.Date, datasets.Text}, m.TargetKind):
		return fmt.Errorf("the target is of the unknown kind %q", m.TargetKind)
	case m.Transform != "" && !traits.InTargetUnits():
		return fmt.Errorf("the %s loss takes no transform of the target", traits.Name)
	case !distinct(m.Classes):
		return errors.New("two classes have the same name")
	case traits.Classifies != (classes > 0), classes == 1, outputs != feedforward.Outputs(classes),
		traits.Probabilistic && traits.Coupled != (classes > 2):
		return fmt.Errorf("the %s loss does not go with %d classes and %d outputs", traits.Name, classes, outputs)
	}
	return nil
}

func distinct(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}
