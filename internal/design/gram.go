package design

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
)

// panelRows is how many rows the Gram kernel needs at once to run near its peak.
const panelRows = 256

// A Subset is a choice of inputs, in ascending order.
type Subset struct {
	Inputs []int
	// Single has its Gram matrix multiplied in float32, at twice the speed. All must be dense.
	Single bool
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

// GramCost returns about how many operations a row adds to the subset's Gram matrix.
// Scattered additions count as several.
func (m *Matrix) GramCost(s *Subset) float64 {
	dense, sparse := float64(s.dense), min(m.Entries-float64(m.DenseInputs()), float64(len(s.Inputs)-s.dense))
	if s.Single {
		return dense * (dense/2 + 16)
	}
	perPair := 12.0
	if m.layout.hasSparse {
		perPair = 5 // as they are added four at a time
	}
	return dense*(dense+16) + sparse*(4*dense+perPair*sparse+40)
}

// MeanGram is like Mean, but the sums begin with the subset's Xᵀ·diag(d)·X for the d that
// weigh returns. weigh may add to the rest of them.
func (m *Matrix) MeanGram(mean []float64, s *Subset, weigh func(t *Tile, rest []float64) (d []float64)) error {
	const large = 1100 // inputs, from which workers share each panel rather than have sums of their own
	grams, cost := make([]*Gram, m.Workers()), 30*m.Entries+m.GramCost(s)
	if s.dense >= large || m.layout.hasSparse && len(s.Inputs)*len(s.Inputs) > 4*bandValues {
		cost = oneGroup
	}
	return m.Mean(mean, cost, func(t *Tile, sums []float64) {
		if grams[t.Worker] == nil {
			grams[t.Worker] = m.NewGram(t, s)
		}
		grams[t.Worker].Add(sums, t, weigh(t, sums[len(s.Inputs)*len(s.Inputs):]))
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
	pool   *parallel.Pool
	panel  kernel.Matrix   // √d·X for the dense inputs of rows not yet added
	narrow kernel.Matrix32 // holds the panel's values instead, for a Single subset

	// These are for the rows of a tile that are in the panel.
	rows, present        []int32
	weight, root, column []float64
	places               [][]int32 // for each category
	sparse               sparseRows
	byRow                kernel.Matrix // d·X for the dense inputs
}

// NewGram returns an empty Gram for a tile's worker, and ends that worker's last.
func (m *Matrix) NewGram(t *Tile, s *Subset) *Gram {
	g := &Gram{subset: s, pool: m.rows.Pool, places: make([][]int32, len(m.layout.categories))}
	stride := Stride(max(m.tileRows, min(panelRows, m.rows.Table.Rows())))
	if g.panel = (kernel.Matrix{Rows: s.dense, Stride: stride}); s.Single {
		g.panel.Stride += panelRows
		g.narrow = kernel.Matrix32{Data: make([]float32, s.dense*g.panel.Stride), Rows: s.dense, Stride: g.panel.Stride}
	} else {
		t.panel = regrow(t.panel, s.dense*stride)
		g.panel.Data = t.panel
	}
	return g
}

// Add adds a tile's part to the lower triangle of h, a square row-major matrix whose
// upper triangle it may scribble on. d must not be negative. Part of the sum waits
// for Flush.
func (g *Gram) Add(h []float64, t *Tile, d []float64) {
	if g.choose(d); len(g.rows) == 0 {
		return
	}
	if Stride(g.panel.Cols+len(g.rows)) > g.panel.Stride {
		g.Flush(h)
	}
	from := g.panel.Cols
	g.panel.Cols += len(g.rows)
	g.narrow.Cols = g.panel.Cols
	for place, j := range g.subset.Inputs[:g.subset.dense] {
		column := t.dense[j]
		if len(g.rows) < t.Rows {
			g.column = gather(g.column, column, g.rows)
			column = g.column
		}
		if centre, factor := t.layout.centre[j], t.layout.factor[j]; g.subset.Single {
			kernel.StandardizeBy32(g.narrow.Row(place)[from:], column, centre, factor, g.root)
		} else {
			kernel.StandardizeBy(g.panel.Row(place)[from:], column, centre, factor, g.root)
		}
	}
	if g.subset.dense < len(g.subset.Inputs) {
		g.addEntries(h, t, g.panel.Slice(0, g.panel.Rows, from, g.panel.Cols))
	}
}

// choose lists the rows, and passes over those with a d of zero if that saves more than it costs.
func (g *Gram) choose(d []float64) {
	const gathering = 80 // operations for each value
	kept := countPositive(d)
	all := (len(d)-kept)*g.subset.dense <= kept*gathering
	g.rows, g.weight, g.root = g.rows[:0], g.weight[:0], g.root[:0]
	for i, v := range d {
		if all || v != 0 {
			g.rows, g.weight, g.root = append(g.rows, int32(i)), append(g.weight, v), append(g.root, math.Sqrt(v))
		}
	}
}

// Flush completes the sum. Other workers help, if they have nothing else to do.
func (g *Gram) Flush(h []float64) {
	dense := g.subset.dense
	sum := kernel.Matrix{Data: h, Rows: dense, Cols: dense, Stride: len(g.subset.Inputs)}
	eachBand(g.pool, dense, func(top, bottom int) {
		if part := sum.Slice(top, bottom, 0, bottom); g.subset.Single {
			kernel.AddGram32(part, g.narrow.Slice(0, bottom, 0, g.narrow.Cols))
		} else {
			kernel.AddGram(part, g.panel.Slice(0, bottom, 0, g.panel.Cols))
		}
	})
	g.panel.Cols, g.narrow.Cols = 0, 0
}

// eachBand shares a triangle's rows among the workers, the longest first.
func eachBand(pool *parallel.Pool, rows int, do func(top, bottom int)) {
	const band = 96
	bands := ceilDiv(rows, band)
	pool.Run(bands, func(_, task int) {
		top := (bands - 1 - task) * band
		do(top, min(top+band, rows))
	})
}
