package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/renameio/v2/maybe"

	"github.com/descent/descent/datasets"
)

// formatVersion numbers the file's layout. Every later release must read each earlier version.
const formatVersion = 1

const formatName = "descent-model"

// file is a Model as JSON.
type file struct {
	header
	Target struct {
		Name    string        `json:"name"`
		Kind    datasets.Kind `json:"kind"`
		Classes []string      `json:"classes,omitempty"`
	} `json:"target"`
	Offset string `json:"offset,omitempty"`
	Loss   struct {
		Name      string  `json:"name"`
		Parameter float64 `json:"parameter,omitempty"`
	} `json:"loss"`
	Activation Activation        `json:"activation,omitempty"`
	Spelling   datasets.Spelling `json:"spelling"`
	Schema     datasets.Schema   `json:"schema"`
	Layers     []fileLayer       `json:"layers"`
	Training   json.RawMessage   `json:"training,omitempty"`
}

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type fileLayer struct {
	Bias []float64 `json:"bias"`
	Rows []fileRow `json:"rows"`
}

type fileRow struct {
	Input   string    `json:"input,omitempty"` // names the row for a human reader
	Weights []float64 `json:"weights"`
}

// Save writes the model to a file, which it replaces atomically.
func (m *Model) Save(path string) error {
	var text bytes.Buffer
	if err := m.Write(&text); err != nil {
		return err
	}
	return maybe.WriteFile(path, text.Bytes(), 0o666)
}

// Write writes the model as JSON that keeps every bit.
func (m *Model) Write(w io.Writer) error {
	traits := m.Loss.Traits()
	if _, builtIn := losses[traits.Name]; !builtIn {
		return fmt.Errorf("a model with the loss %q cannot be saved, as it is not built in", traits.Name)
	}
	f := file{
		header: header{formatName, formatVersion}, Offset: m.Offset, Activation: m.Activation,
		Spelling: m.Spelling, Schema: m.Schema, Training: m.Training,
	}
	f.Target.Name, f.Target.Kind, f.Target.Classes = m.Target, m.TargetKind, m.Classes
	f.Loss.Name, f.Loss.Parameter = traits.Name, traits.Parameter
	for _, layer := range m.Layers {
		rows := make([]fileRow, len(layer.Weights))
		for j, weights := range layer.Weights {
			rows[j].Weights = weights
		}
		f.Layers = append(f.Layers, fileLayer{layer.Bias, rows})
	}
	for j, input := range m.Schema.Inputs() {
		f.Layers[0].Rows[j].Input = input.Name
	}

	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(f); err != nil {
		return fmt.Errorf("encoding the model: %w", err)
	}
	_, err := w.Write(indent(compact.Bytes()))
	return err
}

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model that [Model.Write] wrote.
func Read(r io.Reader) (*Model, error) {
	var f file
	err := json.NewDecoder(r).Decode(&f)
	// A field of the wrong type does not stop decoding, so a newer layout still gives its header.
	switch {
	case f.Format == formatName && f.Version > formatVersion:
		return nil, fmt.Errorf("the model's format is version %d, and this release reads up to %d; upgrade descent", f.Version, formatVersion)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return nil, errors.New("the model file is cut off; copy or train it again")
	case err != nil:
		return nil, fmt.Errorf("not a model file: %w", err)
	case f.Format != formatName || f.Version < 1:
		return nil, errors.New("not a model file: it has no format and version")
	}
	m, err := f.model()
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w", err)
	}
	return m, nil
}

func (f *file) model() (*Model, error) {
	loss, err := NewLoss(f.Loss.Name, f.Loss.Parameter)
	if err != nil {
		return nil, err
	}
	m := &Model{
		Schema: f.Schema, Spelling: f.Spelling, Offset: f.Offset, Loss: loss, Activation: f.Activation,
		Target: f.Target.Name, TargetKind: f.Target.Kind, Classes: f.Target.Classes, Training: f.Training,
	}
	for _, layer := range f.Layers {
		weights := make([][]float64, len(layer.Rows))
		for j, row := range layer.Rows {
			weights[j] = row.Weights
		}
		m.Layers = append(m.Layers, Layer{layer.Bias, weights})
	}
	return m, m.check()
}
