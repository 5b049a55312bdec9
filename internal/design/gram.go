package design

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// panelRows is how many rows the Gram kernel needs at once to run near its peak.
const panelRows = 256

// A Subset is a choice of inputs, in ascending order.
type Subset struct {
	Inputs []int
	// Single has its Gram matrix multiplied in float32, at twice the speed. All must be dense.
	Single bool
	known  int     // the first rows of its Gram matrix, which are left out
	dense  int     // how many of them are dense
	place  []int32 // of each of the matrix's inputs among them, or -1
}

// Subset returns the given inputs, which must be in ascending order.
func (m *Matrix) Subset(inputs []int) *Subset {
	s := &Subset{Inputs: inputs, place: slices.Repeat([]int32{-1}, m.Inputs())}
	s.dense, _ = slices.BinarySearch(inputs, m.DenseInputs())
	for place, j := range inputs {
		s.place[j] = int32(place)
	}
	return s
}

// Extension returns dense inputs, in any order, whose Gram matrix is wanted only in the rows of
// those added.
func (m *Matrix) Extension(known, added []int) *Subset {
	return &Subset{Inputs: slices.Concat(known, added), known: len(known), dense: len(known) + len(added)}
}

// GramCost returns about how many operations a row adds to the subset's Gram matrix.
// Scattered additions count as several.
func (m *Matrix) GramCost(s *Subset) float64 {
	dense, sparse := float64(s.dense), min(m.Entries-float64(m.DenseInputs()), float64(len(s.Inputs)-s.dense))
	return dense*(dense+16) - float64(s.known*s.known) + sparse*(4*dense+12*sparse+40)
}

// MeanGram is like Mean, but the sums begin with the subset's Xᵀ·diag(d)·X for the d that
// weigh returns. weigh may add to the rest of them.
func (m *Matrix) MeanGram(mean []float64, s *Subset, weigh func(t *Tile, rest []float64) (d []float64)) error {
	grams := make([]*Gram, m.Workers())
	return m.Mean(mean, 30*m.Entries+m.GramCost(s), func(t *Tile, sums []float64) {
		if grams[t.Worker] == nil {
			grams[t.Worker] = m.NewGram(s)
		}
		grams[t.Worker].Add(sums, t, weigh(t, sums[(len(s.Inputs)-s.known)*len(s.Inputs):]))
		if t.Last {
			grams[t.Worker].Flush(sums)
		}
	})
}

// GramTimes sets dst to the weighted mean of x·xᵀ times v, without forming that matrix.
func (m *Matrix) GramTimes(dst, v []float64) error {
	return m.Mean(dst, 100+32*m.Entries, func(t *Tile, sums []float64) {
		t.AddGramTimes(sums, t.Weight, v, t.Scratch())
	})
}

// A Gram adds up Xᵀ·diag(d)·X over a subset of inputs, for one worker.
type Gram struct {
	subset *Subset
	panel  kernel.Matrix   // √d·X for the dense inputs of rows not yet added
	narrow kernel.Matrix32 // holds the panel's values instead, for a Single subset
	root   []float64
	row    []float64
	places []int32
	values []float64
}

// NewGram returns an empty Gram.
func (m *Matrix) NewGram(s *Subset) *Gram {
	g := &Gram{subset: s, root: make([]float64, m.tileRows), row: make([]float64, s.dense)}
	stride := Stride(max(m.tileRows, min(panelRows, m.rows.Table.Rows())))
	if g.panel = (kernel.Matrix{Rows: s.dense, Stride: stride}); s.Single {
		g.panel.Stride += panelRows
		g.narrow = kernel.Matrix32{Data: make([]float32, s.dense*g.panel.Stride), Rows: s.dense, Stride: g.panel.Stride}
	} else {
		g.panel.Data = make([]float64, s.dense*stride)
	}
	return g
}

// Add adds a tile's part to the lower triangle of h, a square row-major matrix whose
// upper triangle it may scribble on. d must not be negative. Part of the sum waits
// for Flush.
func (g *Gram) Add(h []float64, t *Tile, d []float64) {
	if Stride(g.panel.Cols+t.Rows) > g.panel.Stride {
		g.Flush(h)
	}
	from, root := g.panel.Cols, g.root[:t.Rows]
	g.panel.Cols += t.Rows
	g.narrow.Cols = g.panel.Cols
	for i, v := range d {
		root[i] = math.Sqrt(v)
	}
	for place, j := range g.subset.Inputs[:g.subset.dense] {
		if centre, factor := t.layout.centre[j], t.layout.factor[j]; g.subset.Single {
			kernel.StandardizeBy32(g.narrow.Row(place)[from:], t.dense[j], centre, factor, root)
		} else {
			kernel.StandardizeBy(g.panel.Row(place)[from:], t.dense[j], centre, factor, root)
		}
	}
	if g.subset.dense < len(g.subset.Inputs) {
		g.addEntries(h, t, d, from)
	}
}

// Flush completes the sum.
func (g *Gram) Flush(h []float64) {
	known, dense := g.subset.known, g.subset.dense
	switch sum := (kernel.Matrix{Data: h, Rows: dense - known, Cols: dense, Stride: len(g.subset.Inputs)}); {
	case g.subset.Single:
		kernel.AddGram32(sum, g.narrow)
	case known > 0:
		kernel.AddMulT(sum, g.panel.Slice(known, dense, 0, g.panel.Cols), g.panel)
	default:
		kernel.AddGram(sum, g.panel)
	}
	g.panel.Cols, g.narrow.Cols = 0, 0
}

// addEntries adds the rows of h that belong to levels and LIBSVM values.
func (g *Gram) addEntries(h []float64, t *Tile, d []float64, from int) {
	entries, size := t.Entries(), len(g.subset.Inputs)
	places, values := g.places, g.values
	for i, weight := range d {
		if weight == 0 {
			continue
		}
		for j := range g.row {
			g.row[j] = g.root[i] * g.panel.Data[j*g.panel.Stride+from+i]
		}
		places, values = places[:0], values[:0]
		for e := entries.Start[i]; e < entries.Start[i+1]; e++ {
			place, value := g.subset.place[entries.Index[e]], entries.Value[e]
			if place < 0 {
				continue
			}
			places, values = append(places, place), append(values, weight*value)
			line := h[int(place)*size:][:size]
			for j, x := range g.row {
				line[j] += value * x
			}
			for k, other := range places {
				line[other] += value * values[k]
			}
		}
	}
	g.places, g.values = places, values
}

// AddSquares adds the diagonal of Xᵀ·diag(d)·X to sums, which has a value for each input.
func (t *Tile) AddSquares(sums, d []float64) {
	l := t.layout
	for j, raw := range t.dense {
		_, _, squares, _, _ := kernel.Moments(raw, d, l.centre[j])
		sums[j] += squares * l.factor[j] * l.factor[j]
	}
	for j, codes := range t.codes {
		input := l.categories[j].input
		for i, code := range codes {
			if at := input[code]; at >= 0 {
				sums[at] += d[i]
			}
		}
	}
	if l.hasSparse {
		s, sums := t.sparse, sums[l.firstSparse:]
		for i, weight := range d {
			values := s.Value[s.Start[i]:s.Start[i+1]]
			for e, j := range s.Index[s.Start[i]:s.Start[i+1]] {
				sums[j] += weight * values[e] * values[e]
			}
		}
	}
}

// AddSquaresByScore is AddSquares for each row of d, with sums laid out like the weights.
func (t *Tile) AddSquaresByScore(sums []float64, d kernel.Matrix) {
	if d.Rows == 1 {
		t.AddSquares(sums, d.Row(0))
		return
	}
	dense, squares := t.Dense(), t.ScratchScores(t.layout.dense())
	for j := range dense.Rows {
		kernel.Mul(squares.Row(j), dense.Row(j), dense.Row(j))
	}
	kernel.AddMulT(t.denseRows(sums, d.Rows), squares, d)
	values := t.Entries().Value
	t.byRow.squares = resize(t.byRow.squares, len(values))
	kernel.Mul(t.byRow.squares, values, values)
	t.scatterEntries(sums, d, t.byRow.squares)
}
