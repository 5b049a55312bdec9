package terms

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/match"
)

// A Header names the cells of the single rows that a model will be given.
type Header struct {
	names    []string
	table    *datasets.Table // with those columns, to find them by the rules of a file's header
	spelling datasets.Spelling
	markers  []float64
	entries  bool // some term takes the cells after the named ones
	err      error
}

// NewHeader returns the header of rows with the named columns, whose gaps may be written as
// spelling says.
func NewHeader(names []string, spelling datasets.Spelling) *Header {
	return &Header{names: names, spelling: spelling, markers: match.Numbers(spelling.NA)}
}

// A Field is a column's place in a row.
type Field struct {
	name    string
	kind    datasets.Kind
	cell    int
	markers []float64 // numbers that stand for a gap
}

// Field finds a column. If there is none, [Schema.Scorer] reports it.
func (h *Header) Field(name string, kind datasets.Kind) *Field {
	f := &Field{name: name, kind: kind}
	if kind == datasets.Number {
		f.markers = h.markers
	}
	if h.table == nil && h.err == nil {
		h.table, h.err = datasets.FromRows(h.names, [][]float64{make([]float64, len(h.names))})
	}
	if h.err == nil {
		f.cell, h.err = h.table.Find(name)
	}
	return f
}

// A Row holds one row's cells, and takes its inputs. The zero Row is ready to use, and may be used
// again for the next.
type Row struct {
	cells   []Cell
	weights *Weights // of the term whose turn it is
	units   []float64
	unseen  int
	spares  [3]Sparse
	counted []int  // the cells that are among the unseen
	spaced  []byte // a text's words
}

// Number returns a cell of numbers or dates, or NaN if it is missing.
func (r *Row) Number(f *Field) (float64, error) {
	switch c := &r.cells[f.cell]; {
	case c.kind != f.kind && c.kind != "":
		return 0, f.misfit(c)
	case math.IsInf(c.number, 0):
		return 0, fmt.Errorf("column %q: the number is not finite; use NaN for a missing cell", f.name)
	case c.kind == "" || slices.Contains(f.markers, c.number):
		return math.NaN(), nil
	default:
		return c.number, nil
	}
}

// Text returns a cell of text, which is empty if it is missing.
func (r *Row) Text(f *Field) (string, error) {
	c := &r.cells[f.cell]
	if c.kind != datasets.Text && c.kind != "" {
		return "", f.misfit(c)
	}
	return c.text, nil
}

func (f *Field) misfit(c *Cell) error {
	return fmt.Errorf("column %q takes a %s cell, not a %s cell", f.name, f.kind, c.kind)
}

// Set gives one of the term's inputs its value. Each Numeric input must be set, and any other is
// 0 unless it is.
func (r *Row) Set(input int, value float64) {
	kernel.AxpyShort(r.units, value-r.weights.Centre(input), r.weights.Rows[input])
}

// SetUnseen says that the row has a level which training did not see.
func (r *Row) SetUnseen() {
	r.unseen++
	r.setAverage()
}

func (r *Row) setAverage() { kernel.AxpyShort(r.units, 1, r.weights.Average) }

// countUnseen counts a cell once, however many terms read it.
func (r *Row) countUnseen(f *Field) {
	if !slices.Contains(r.counted, f.cell) {
		r.counted, r.unseen = append(r.counted, f.cell), r.unseen+1
	}
}

// A Scorer takes single rows through a model's first layer. It is safe for concurrent use.
type Scorer struct {
	header   *Header
	encoders []func(*Row) error
	weights  []Weights
}

// Scorer returns the scorer of a layer, which has a row of so many units for each input.
func (s *Schema) Scorer(header *Header, layer [][]float64, units int) (*Scorer, error) {
	scorer := &Scorer{header: header, weights: s.split(layer, units)}
	for _, term := range s.Terms {
		scorer.encoders = append(scorer.encoders, term.BindRow(header))
	}
	return scorer, header.err
}

// Add puts the cells in row, and adds their effects to units. It counts the unseen levels.
func (s *Scorer) Add(units []float64, row *Row, cells []Cell) (unseen int, err error) {
	if width := len(s.header.names); len(cells) < width || len(cells) > width && !s.header.entries {
		return 0, fmt.Errorf("the row has %d cells, but there are %d columns", len(cells), width)
	}
	// Terms get a copy, or else the caller's cells would have to be on the heap.
	row.cells, row.units, row.unseen, row.counted = append(row.cells[:0], cells...), units, 0, row.counted[:0]
	for j, encode := range s.encoders {
		row.weights = &s.weights[j]
		if err := encode(row); err != nil {
			return 0, err
		}
	}
	return row.unseen, nil
}
