package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/plainjson"
	"github.com/descent/descent/model"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/metrics"
)

// InterceptName is the name of the intercept among the coefficients.
const InterceptName = "(intercept)"

// ByInput holds a value for each input and output of a linear model, in the file's
// order of columns. As JSON it is an object with the names as keys.
type ByInput []InputValues

// InputValues holds one input's value for each output.
type InputValues struct {
	Name   string
	Values []Number
}

// Of returns the named input's values, or nil.
func (b ByInput) Of(name string) []Number {
	for _, input := range b {
		if input.Name == name {
			return input.Values
		}
	}
	return nil
}

func (r *Result) coefficients() ByInput {
	m := r.Model
	if len(m.Layers) != 1 || len(m.Others) > 0 {
		return nil
	}
	fitted := m.Layers[0]
	if len(r.Calibration) == len(fitted.Bias) {
		fitted.Bias = slices.Clone(fitted.Bias)
		kernel.Axpy(fitted.Bias, -1, r.Calibration)
	}
	return byInput(&m.Schema, fitted, r.Intercept)
}

// byInput names the rows of a layer, term by term.
func byInput(schema *terms.Schema, layer model.Layer, withIntercept bool) ByInput {
	named, numbers := make(ByInput, 0, 1+len(layer.Weights)), make([]Number, 0, (1+len(layer.Weights))*len(layer.Bias))
	add := func(name string, values []float64) {
		for _, v := range values {
			numbers = append(numbers, Number(v+0)) // adding 0 turns −0 into 0
		}
		named = append(named, InputValues{name, slices.Clip(numbers[len(numbers)-len(values):])})
	}
	if withIntercept {
		add(InterceptName, layer.Bias)
	}
	for j, rows := range schema.ByTerm(layer.Weights) {
		if term := schema.Terms[j]; !isBasis(term) {
			for i, row := range rows {
				add(term.Input(i).Name, row)
			}
		}
	}
	return named
}

// MarshalJSON keeps the order, which a map would lose.
func (b ByInput) MarshalJSON() ([]byte, error) {
	if b == nil {
		return []byte("null"), nil
	}
	text := []byte{'{'}
	for i, input := range b {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(plainjson.AppendString(text, input.Name), ":["...)
		for k, v := range input.Values {
			if k > 0 {
				text = append(text, ',')
			}
			text = metrics.AppendJSON(text, v)
		}
		text = append(text, ']')
	}
	return append(text, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (b *ByInput) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('{') {
		return errors.New("values by input must be an object")
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		input := InputValues{Name: name.(string)}
		if err := decoder.Decode(&input.Values); err != nil {
			return err
		}
		*b = append(*b, input)
	}
	return nil
}
