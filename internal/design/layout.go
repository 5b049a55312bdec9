package design

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/storage"
)

// A layout puts an encoding's inputs in order: the intercept, if there is one, then those that
// are dense, then the levels, then those that are sparse.
type layout struct {
	inputs    int
	intercept bool

	numbers []numbers
	// Each dense input is (value − centre) × factor.
	centre, factor []float64

	categories []category
	inexact    []namedFactor // one for each text column with unseen or respelled cells

	sparse      []sparsePart
	firstSparse int
	hasSparse   bool
}

// numbers are dense inputs that load writes, or else columns that are read in place.
type numbers struct {
	count  int
	load   func(t *Tile, inputs [][]float64)
	column storage.Column // the first is skip places after this in a block, and the others follow it
	skip   int
}

type namedFactor struct {
	*Factor
	name string
}

type category struct {
	*Factor
	input   []int32 // by code
	inexact bool    // some code is unseen or respelled
	first   int     // the first level's input
}

type sparsePart struct {
	load  func(t *Tile, spare *storage.Sparse) storage.Sparse
	first int32 // counted from firstSparse
}

func newLayout(e Encoding, intercept bool) *layout {
	room := 1 + len(e.Centre)
	l := &layout{intercept: intercept, centre: make([]float64, 0, room), factor: make([]float64, 0, room)}
	if intercept {
		l.centre, l.factor = append(l.centre, 0), append(l.factor, 1)
	}
	for j, scale := range e.Scale {
		l.centre, l.factor = append(l.centre, e.Centre[j]), append(l.factor, 1/scale)
	}
	l.inputs = l.dense()
	for _, p := range e.Parts {
		if p.Size.Dense > 0 {
			l.addNumbers(p)
		}
		if p.Encoder.Factor != nil {
			l.categories = append(l.categories, newCategory(p.Encoder.Factor, l.inputs))
			l.inputs += p.Size.Levels
			l.addInexact(p.Encoder.Factor, p.Name)
		}
		for _, f := range p.Encoder.Consults {
			l.addInexact(f, p.Name)
		}
	}
	l.firstSparse = l.inputs
	for _, p := range e.Parts {
		if p.Size.Sparse > 0 {
			l.sparse = append(l.sparse, sparsePart{p.Encoder.Sparse, int32(l.inputs - l.firstSparse)})
			l.inputs, l.hasSparse = l.inputs+p.Size.Sparse, true
		}
	}
	return l
}

func (l *layout) dense() int { return len(l.centre) }

// addNumbers joins neighbouring columns into one run, which a tile loads in one call.
func (l *layout) addNumbers(p Part) {
	column := p.Encoder.Column
	if column != nil && len(l.numbers) > 0 {
		last := &l.numbers[len(l.numbers)-1]
		if last.column != nil && storage.Distance(last.column, column) == last.count {
			last.count++
			return
		}
	}
	l.numbers = append(l.numbers, numbers{count: p.Size.Dense, load: p.Encoder.Dense, column: column})
}

func (l *layout) addInexact(f *Factor, term string) {
	name := cmp.Or(f.Column, term)
	if f.inexact() && !slices.ContainsFunc(l.inexact, func(c namedFactor) bool { return c.name == name }) {
		l.inexact = append(l.inexact, namedFactor{f, name})
	}
}

func newCategory(f *Factor, first int) category {
	c := category{Factor: f, input: slices.Clone(f.Level), inexact: f.inexact(), first: first}
	for code, level := range f.Level {
		if level >= 0 {
			c.input[code] += int32(c.first)
		}
	}
	return c
}
