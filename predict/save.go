package predict

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/plainjson"
	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/model/family"
)

// Save writes the model to a file, which it replaces atomically.
func (m *Model) Save(path string) error {
	head, err := m.head()
	if err != nil {
		return err
	}
	return safefile.WriteWith(path, func(w io.Writer) error { return m.write(w, head) })
}

// Write writes the model as JSON that keeps every bit.
func (m *Model) Write(w io.Writer) error {
	head, err := m.head()
	if err != nil {
		return err
	}
	return m.write(w, head)
}

// write encodes the layers a row at a time. They are nearly all of a large file, which then takes
// no memory, and a reader finds each input's name and weights on one line.
func (m *Model) write(to io.Writer, head []byte) error {
	// Errors of writing wait in w.
	w := bufio.NewWriterSize(to, 64<<10)
	w.Write(head)
	m.Members()[0].writeLayers(w)
	if len(m.Others) > 0 {
		w.WriteString(",\n  \"others\": [")
		for i, member := range m.Others {
			object, err := plainjson.Marshal(savedMember{Activation: member.Activation, Schema: member.Schema})
			if err != nil {
				return fmt.Errorf("the model cannot be saved: %w", err)
			}
			fmt.Fprintf(w, "%s\n  %s", comma(i), bytes.TrimSuffix(object, []byte("}")))
			member.writeLayers(w)
			w.WriteString("}")
		}
		w.WriteString("\n  ]")
	}
	w.WriteString("\n}\n")
	return w.Flush()
}

// writeLayers adds them to an object. The model's check has ruled out weights that are not finite.
func (m Member) writeLayers(w *bufio.Writer) {
	w.WriteString(",\n  \"layers\": [")
	for i, layer := range m.Layers {
		var names []string
		if i == 0 {
			names = m.Schema.Names()
		}
		fmt.Fprintf(w, "%s\n    {\"bias\": %s, \"rows\": [", comma(i), appendNumbers(nil, layer.Bias))
		for j, weights := range layer.Weights {
			row := append(append(w.AvailableBuffer(), comma(j)...), "\n      {"...)
			if names != nil {
				row = append(plainjson.AppendString(append(row, `"input":`...), names[j]), ',')
			}
			w.Write(append(appendNumbers(append(row, `"weights":`...), weights), '}'))
		}
		w.WriteString("\n    ]}")
	}
	w.WriteString("\n  ]")
}

func appendNumbers(text []byte, numbers []float64) []byte {
	text = append(text, '[')
	for k, v := range numbers {
		text = strconv.AppendFloat(append(text, comma(k)...), v, 'g', -1, 64)
	}
	return append(text, ']')
}

// comma returns what comes before the item at a position in a list.
func comma(position int) string {
	if position == 0 {
		return ""
	}
	return ","
}

// head checks the model, and returns its file up to the layers.
func (m *Model) head() ([]byte, error) {
	if err := m.check(); err != nil {
		return nil, fmt.Errorf("the model cannot be saved: %w", err)
	}
	traits := m.Loss.Traits()
	if !slices.Contains(family.Losses(), traits.Name) {
		return nil, fmt.Errorf("a model with the loss %q cannot be saved, as it is not built in", traits.Name)
	}
	f := file{
		header: header{formatName, formatVersion}, Offset: m.Offset, Exposure: m.Exposure, Activation: m.Activation,
		Spelling: m.Spelling, Schema: m.Schema, Training: m.Training,
	}
	f.Target.Name, f.Target.Kind, f.Target.Classes = m.Target, m.TargetKind, m.Classes
	f.Target.Transform, f.Computed = m.Transform, m.Computed
	f.Loss.Name, f.Loss.Parameter = traits.Name, traits.Parameter
	f.Threshold, f.ClassWeights, f.Interval = m.Threshold, m.ClassWeights, m.Interval

	compact, err := plainjson.Marshal(f)
	if err != nil {
		return nil, fmt.Errorf("the model cannot be saved: %w", cmp.Or(errors.Unwrap(err), err))
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, compact, "", "  ")
	return bytes.TrimSuffix(indented.Bytes(), []byte("\n}")), err
}
