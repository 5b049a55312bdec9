package predict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
)

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model that [Model.Write] wrote, which must be all that r holds.
func Read(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return decode(text)
}

func decode(text []byte) (*Model, error) {
	var f file
	if err := json.Unmarshal(text, &f); err != nil {
		return nil, explain(text, err)
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	m, err := f.model()
	if err != nil {
		return nil, damaged(err)
	}
	return m, nil
}

// explain words the fault of a file that did not decode, unless a plainer one is behind it.
func explain(text []byte, fault error) error {
	var h header
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&h)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	wrongType, _ := errors.AsType[*json.UnmarshalTypeError](fault)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the model file is empty; copy or train it again")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the model file is cut off; copy or train it again")
	case notJSON:
		return fmt.Errorf("not a model file, or a damaged one: it is not JSON (%w); --out writes one", err)
	case h.check() != nil:
		return h.check()
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return damaged(errors.New("more follows the end of the model"))
	case wrongType != nil:
		return damaged(fmt.Errorf("%s cannot hold this %s", wrongType.Field, wrongType.Value))
	case errors.Is(fault, terms.ErrUnknownKind):
		return fault
	}
	return damaged(fault)
}

func damaged(fault error) error {
	return fmt.Errorf("the model file is damaged: %w; copy or train it again", fault)
}

func (f *file) model() (*Model, error) {
	loss, err := family.NewLoss(f.Loss.Name, f.Loss.Parameter)
	if err != nil {
		return nil, err
	}
	m := &Model{
		Schema: f.Schema, Spelling: f.Spelling, Offset: f.Offset, Exposure: f.Exposure, Loss: loss, Activation: f.Activation,
		Target: f.Target.Name, TargetKind: f.Target.Kind, Classes: f.Target.Classes, Transform: f.Target.Transform, Computed: f.Computed,
	}
	m.Threshold, m.ClassWeights, m.Interval = f.Threshold, f.ClassWeights, f.Interval
	m.Layers = layersOf(f.Layers)
	for _, saved := range f.Others {
		m.Others = append(m.Others, Member{saved.Schema, saved.Activation, layersOf(saved.Layers)})
	}
	if f.Training != nil {
		var compact bytes.Buffer
		if err := json.Compact(&compact, f.Training); err != nil {
			return nil, err
		}
		m.Training = compact.Bytes()
	}
	return m, m.check()
}

func layersOf(all []savedLayer) (layers []Layer) {
	for _, saved := range all {
		layer := Layer{Bias: floats(saved.Bias), Weights: make([][]float64, len(saved.Rows))}
		for j, row := range saved.Rows {
			layer.Weights[j] = floats(row.Weights)
		}
		layers = append(layers, layer)
	}
	return layers
}

// A number is a float64 that cannot be null, which would otherwise load as 0.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return errors.New("a weight is not a finite number")
	}
	*n = number(value)
	return nil
}

func floats(numbers []number) []float64 {
	values := make([]float64, len(numbers))
	for k, n := range numbers {
		values[k] = float64(n)
	}
	return values
}
