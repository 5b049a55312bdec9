package design

import (
	"slices"

	"github.com/descent/descent/internal/storage"
)

// An Encoding says how a table's rows become inputs. Package terms writes it. The zero Encoding
// has no inputs.
type Encoding struct {
	Parts []Part
	// The j-th dense input of all the parts is (value − Centre[j]) / Scale[j].
	Centre, Scale []float64
}

// A Part is what one term adds to each row.
type Part struct {
	Name    string
	Size    Size
	Encoder Encoder
}

// Size counts inputs by the way that they are stored.
type Size struct {
	Dense  int // each row has a value for every one
	Levels int // each row has a 1 for at most one
	Sparse int // each row has values for a few
}

// Total returns the number of inputs.
func (s Size) Total() int { return s.Dense + s.Levels + s.Sparse }

// An Encoder writes a term's inputs for a tile. Its functions run on all workers at once.
type Encoder struct {
	// Column, if set, is the one dense input, and is read in place. It must have no gaps.
	Column storage.Column
	// Dense otherwise points each of inputs at a value for each row: at the tile's own numbers
	// or at its scratch space.
	Dense func(t *Tile, inputs [][]float64)

	Factor *Factor
	// Consults has the text columns that Dense or Sparse look up, so that their unseen levels are counted.
	Consults []*Factor

	// Sparse returns the rows' entries, whose indices count from 0 and ascend in each row. It may
	// append them to spare, which has no rows yet.
	Sparse func(t *Tile, spare *storage.Sparse) storage.Sparse
}

// A Factor gives each row one level, by way of a code.
type Factor struct {
	// Column is where the codes come from. If it is empty, notes name the term.
	Column string
	Codes  func(t *Tile) []int32
	// Level has for each code its position among the level inputs, or Baseline or Unseen.
	Level []int32
	// Respelled marks the codes that only nearly match their level. It may be nil.
	Respelled []bool
	// Shares are the inputs of a row with an unseen level.
	Shares []float64
}

// inexact reports whether some code is unseen or respelled.
func (f *Factor) inexact() bool {
	return slices.Contains(f.Level, Unseen) || slices.Contains(f.Respelled, true)
}

// What a code maps to when it has no input of its own.
const (
	Baseline = -1
	Unseen   = -2
)
