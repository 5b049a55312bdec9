package terms

import (
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/kernel"
)

// A LevelEmbedding gives each level of a text column a few dense inputs, which a network's training learns.
type LevelEmbedding struct {
	Of Category `json:"of"`
	// Values has the inputs of each level. An unseen one gets their mean.
	Values [][]float64 `json:"values"`
}

func init() { Register(LevelEmbedding{}) }

// Kind implements [Term].
func (LevelEmbedding) Kind() string { return "level-embedding" }

// Name implements [Term].
func (e LevelEmbedding) Name() string { return e.Of.Column }

// Columns implements [Term].
func (e LevelEmbedding) Columns() []datasets.Column { return e.Of.Columns() }

// Learn implements [Term]. The values are given, so it changes nothing.
func (e LevelEmbedding) Learn(*Training) (Term, error) { return e, e.Check() }

// Check implements [Term].
func (e LevelEmbedding) Check() error {
	if e.Of.Baseline || len(e.Values) != len(e.Of.Levels) || !areValues(e.Values) {
		return errors.New("it needs as many values for each level, and no baseline")
	}
	return e.Of.Check()
}

// Size implements [Term].
func (e LevelEmbedding) Size() Size { return Size{Dense: len(e.Values[0])} }

// Input implements [Term].
func (e LevelEmbedding) Input(i int) Input { return embeddedInput(e.Name(), i, e.Of.Shares, e.Values) }

// table has the values of each level, and then those of an unseen one.
func (e LevelEmbedding) table() [][]float64 {
	mean := make([]float64, len(e.Values[0]))
	for level, share := range e.Of.Shares {
		kernel.AxpyShort(mean, share, e.Values[level])
	}
	return append(slices.Clip(e.Values), mean)
}

// Bind implements [Term].
func (e LevelEmbedding) Bind(table *Table) (Encoder, error) {
	levels, err := e.Of.Bind(table)
	if err != nil {
		return Encoder{}, err
	}
	// The factor has no inputs of its own, and only counts the cells that training did not see.
	factor, values, byCode := levels.Factor, prepare(table, &e.Values[0], e.table), make([][]float64, len(levels.Factor.Level))
	for code, level := range factor.Level {
		if byCode[code] = values[len(e.Values)]; level != Unseen {
			byCode[code], factor.Level[code] = values[level], Baseline
		}
	}
	factor.Shares = nil
	return Encoder{Factor: factor, Dense: func(t *Tile, inputs [][]float64) {
		for f := range inputs {
			inputs[f] = t.Scratch()
			for i, code := range factor.Codes(t) {
				inputs[f][i] = byCode[code][f]
			}
		}
	}}, nil
}

// BindRow implements [Term].
func (e LevelEmbedding) BindRow(header *Header) func(*Row) error {
	field, find, values := header.Field(e.Name(), datasets.Text), LevelFinder(e.Of.Levels, e.Of.Variants, header.spelling), e.table()
	return func(row *Row) error {
		cell, err := row.Text(field)
		level := find(cell)
		if level < 0 {
			level = len(e.Values)
			row.countUnseen(field)
		}
		for f, value := range values[level] {
			row.Set(f, value)
		}
		return err
	}
}

// Export implements [Exportable].
func (e LevelEmbedding) Export(w *Weights) Effects {
	b := Basis{Size: len(w.Rows), Text: &Lookup{Column: e.Name(), Levels: e.Of.Levels, Variants: e.Of.Variants}}
	functions := indices.UpTo[int32](b.Size)
	for _, values := range e.table() {
		b.Pieces = append(b.Pieces, Piece{Functions: functions, Coefficients: values})
	}
	return Effects{Tensors: []Tensor{{Bases: []Basis{b}, Rows: w.Rows}}}
}

// areValues reports whether there are rows, all of one length, of finite numbers.
func areValues(rows [][]float64) bool {
	misfit := func(row []float64) bool { return len(row) == 0 || len(row) != len(rows[0]) || !kernel.AllFinite(row) }
	return len(rows) > 0 && !slices.ContainsFunc(rows, misfit)
}

// embeddedInput describes input i of an embedding, whose first rows of values have the given shares.
func embeddedInput(name string, i int, shares []float64, values [][]float64) Input {
	input := Input{Name: fmt.Sprintf("%s[%d]", name, i+1)}
	for k, share := range shares {
		input.Mean += share * values[k][i]
	}
	return input
}
