package design

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// Products of the inputs that are not dense work on scores that lie row by row, as the weights do.

// byRow is the memory that a tile needs for them.
type byRow struct {
	scores  []float64
	squares []float64 // of the entries
	owners  []int32   // the row of each entry
}

// MulEntries returns X·w for the inputs that are not dense, with so many scores in each row.
// It lasts until the tile's next product.
func (t *Tile) MulEntries(w []float64, scores int) kernel.Matrix {
	entries, scale := t.Entries(), 1.0
	if t.postponed != nil {
		scale = t.postponed.Scale
	}
	z := t.scoresByRow(scores)
	clear(z.Data)
	kernel.AddRows(z.Data, w, scores, t.owners(), entries.Index, entries.Value, scale)
	t.addAverageEffects(z, w)
	return z
}

// AddMulTEntries adds Xᵀ·u to g, for the inputs that are not dense. u has no gaps between its rows.
func (t *Tile) AddMulTEntries(g []float64, u kernel.Matrix) {
	if t.postponed != nil {
		t.postponed.keep(t, u)
	} else {
		t.scatterEntries(g, u, t.Entries().Value)
	}
}

// scatterEntries is AddMulTEntries as if the entries had the given values.
func (t *Tile) scatterEntries(g []float64, u kernel.Matrix, values []float64) {
	kernel.AddRows(g, u.Data, u.Cols, t.Entries().Index, t.owners(), values, 1)
}

func (t *Tile) scoresByRow(scores int) kernel.Matrix {
	t.byRow.scores = resize(t.byRow.scores, t.Rows*scores)
	return kernel.Packed(t.byRow.scores, t.Rows, scores)
}

// packScores returns u row by row.
func (t *Tile) packScores(u kernel.Matrix) kernel.Matrix {
	packed := t.scoresByRow(u.Rows)
	kernel.Transpose(packed, u)
	return packed
}

// owners returns the row of each of the Entries.
func (t *Tile) owners() []int32 {
	start := t.Entries().Start
	t.byRow.owners = resize(t.byRow.owners, int(start[t.Rows]))
	for i := range t.Rows {
		row := t.byRow.owners[start[i]:start[i+1]]
		for e := range row {
			row[e] = int32(i)
		}
	}
	return t.byRow.owners
}

// A Postponed holds the part of a minibatch's Xᵀ·uᵀ that is for the inputs that are not dense.
// That is as large as the weights, so it is kept as its factors, and formed a band of inputs at a time.
type Postponed struct {
	// Scale multiplies those inputs' weights in [Tile.Mul].
	Scale float64
	// A band has 2^BandBits inputs.
	BandBits int

	groups [][]factors // of each group's tiles
}

// factors are one tile's slopes, and its entries in the order of their bands.
type factors struct {
	slopes       []float64
	scores       int
	ends         []int32 // of each band's entries
	inputs, rows []int32 // an input counts from the start of its band
	values       []float64
}

// begin forgets the last minibatch, but keeps its memory.
func (p *Postponed) begin(groups int) {
	p.groups = slices.Grow(p.groups[:0], groups)[:groups]
	for g := range p.groups {
		p.groups[g] = p.groups[g][:0]
	}
}

// keep takes the place of [Tile.scatterEntries].
func (p *Postponed) keep(t *Tile, u kernel.Matrix) {
	kept := len(p.groups[t.group])
	p.groups[t.group] = slices.Grow(p.groups[t.group], 1)[:kept+1]
	f, entries := &p.groups[t.group][kept], t.Entries()
	f.slopes, f.scores = append(f.slopes[:0], u.Data...), u.Cols

	first := t.layout.dense()
	f.sort(entries, t.owners(), int32(first), uint(p.BandBits), 1+(t.layout.inputs-first-1)>>p.BandBits)
}

// sort counts each band's entries, and then deals them out.
func (f *factors) sort(entries storage.Sparse, owners []int32, first int32, bits uint, bands int) {
	count := len(owners)
	f.ends, f.inputs, f.rows, f.values = resize(f.ends, bands+1), resize(f.inputs, count), resize(f.rows, count), resize(f.values, count)
	next, inputs, rows, values := f.ends, f.inputs, f.rows, f.values
	if bands == 1 {
		for e, input := range entries.Index {
			inputs[e] = input - first
		}
		next[0] = int32(copy(rows, owners))
		copy(values, entries.Value)
		return
	}
	bits &= 31 // spares each shift a test
	clear(next)
	for _, input := range entries.Index {
		next[1+(input-first)>>bits]++
	}
	for band := range bands {
		next[band+1] += next[band]
	}
	for e, input := range entries.Index {
		input -= first
		at := next[input>>bits]
		next[input>>bits] = at + 1 // and so, at last, the band's end
		inputs[at], rows[at], values[at] = input&(1<<bits-1), owners[e], entries.Value[e]
	}
}

// AddTo adds factor times one band of the product to g, which starts with that band.
func (p *Postponed) AddTo(g []float64, band int, factor float64) {
	for _, tiles := range p.groups {
		for i := range tiles {
			f, from := &tiles[i], int32(0)
			if band > 0 {
				from = f.ends[band-1]
			}
			kernel.AddRows(g, f.slopes, f.scores, f.inputs[from:f.ends[band]], f.rows[from:], f.values[from:], factor)
		}
	}
}
