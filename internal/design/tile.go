package design

import (
	"math"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/internal/storage"
)

// A Tile is a run of rows small enough to stay in cache. Each worker has one, and
// its slices are valid until the next is loaded. They must not be changed.
type Tile struct {
	Rows   int
	First  int // the table's row number of row 0, or -1 in a minibatch
	Worker int
	// Last marks the final tile that adds to the current sums.
	Last bool

	// Target is nil without a target, and Offset without an offset. Both are finite.
	Target, Weight, Offset []float64

	layout *layout
	dense  [][]float64 // raw values with their gaps filled
	codes  [][]int32
	sparse storage.Sparse // indices count from layout.firstSparse

	reader
	visited int       // rows since the last trim
	start   int       // of the tile within the block
	ahead   []float64 // the next tile's numbers, where they are worth prefetching

	capacity   int
	ones       []float64
	scratch    [][]float64 // rows of capacity values
	used       int         // how many of them this tile has taken
	scores     []kernel.Matrix
	usedScores int
	perInput   []float64 // one value for each dense input
	picked     picked
	byRow      byRow
	effects    averageEffects
	remapped   storage.Sparse

	// In a minibatch, the sparse part of a gradient may be kept for later, by group.
	postponed *Postponed
	group     int

	// Forms of the tile that are built on first use.
	encoded                kernel.Matrix
	entries                storage.Sparse
	hasEncoded, hasEntries bool
}

func newTile(l *layout, worker, capacity int) *Tile {
	t := &Tile{
		Worker: worker, layout: l, capacity: capacity,
		dense:    make([][]float64, 0, l.dense()),
		codes:    make([][]int32, len(l.categories)),
		ones:     make([]float64, capacity),
		perInput: make([]float64, l.dense()),
		effects:  averageEffects{},
	}
	for i := range t.ones {
		t.ones[i] = 1
	}
	return t
}

// Scratch returns a slice of Rows values that is the caller's until the next tile.
func (t *Tile) Scratch() []float64 {
	if t.used == len(t.scratch) {
		t.scratch = append(t.scratch, make([]float64, t.capacity))
	}
	t.used++
	return t.scratch[t.used-1][:t.Rows]
}

// ScratchScores is like Scratch for a matrix with the given number of rows.
func (t *Tile) ScratchScores(rows int) kernel.Matrix {
	if t.usedScores == len(t.scores) {
		t.scores = append(t.scores, kernel.Matrix{})
	}
	z := &t.scores[t.usedScores]
	if t.usedScores++; len(z.Data) < rows*Stride(t.capacity) {
		*z = NewScores(rows, t.capacity)
	}
	z.Rows, z.Cols = rows, t.Rows
	return *z
}

// Numbers returns the tile's raw cells of a numeric column.
func (t *Tile) Numbers(c *datasets.Column) []float64 {
	return t.column(c).Numbers(c)[t.start:][:t.Rows]
}

// Codes returns the tile's cells of a text column.
func (t *Tile) Codes(c *datasets.Column) []int32 { return t.column(c).Codes(c)[t.start:][:t.Rows] }

// load points the tile at the rows from first on.
func (t *Tile) load(r *Rows, first int, withInputs bool) error {
	blockRows := storage.Of(r.Table).BlockRows()
	if err := t.seek(r, first/blockRows, withInputs && t.layout.hasFeatures()); err != nil {
		return err
	}
	// The system maps many pages at once, so a jump counts for more than its rows.
	if t.visited += min(max(first-t.First, t.First-first), trimRows/4); t.visited >= trimRows {
		scratch.Trim()
		t.visited = 0
	}
	t.start = first % blockRows
	t.reset(first, min(t.capacity, t.block.Rows-t.start))
	if withInputs {
		t.loadInputs()
	}
	t.loadWeight(r)
	t.loadTarget(r)
	t.Offset = nil
	if r.Offset != nil {
		t.Offset, _ = t.filled(r.Offset, 0, false)
		t.Offset = t.inTargetUnits(r, t.Offset, 0)
	}
	return t.err
}

// reset forgets the last tile.
func (t *Tile) reset(first, rows int) {
	t.First, t.Rows, t.ahead, t.postponed = first, rows, nil, nil
	t.used, t.usedScores, t.hasEncoded, t.hasEntries = 0, 0, false, false
}

func (t *Tile) inTargetUnits(r *Rows, values []float64, centre float64) []float64 {
	if r.TargetScale == 0 {
		return values
	}
	scaled := t.Scratch()
	kernel.Standardize(scaled, values, centre, 1/r.TargetScale)
	return scaled
}

func (t *Tile) loadInputs() {
	l := t.layout
	t.dense = t.dense[:0]
	if l.intercept {
		t.dense = append(t.dense, t.ones[:t.Rows])
	}
	for i := range l.numbers {
		n := &l.numbers[i]
		if n.whole > 0 {
			t.dense = t.block.AppendNumbers(t.dense, n.column, n.whole, t.start, t.Rows)
			continue
		}
		values, indicator := t.filled(n.column, n.fill, n.indicator)
		t.dense = append(t.dense, values)
		if n.indicator {
			t.dense = append(t.dense, indicator)
		}
	}
	for j := range l.categories {
		t.codes[j] = t.Codes(l.categories[j].column)
	}
	if l.hasSparse {
		t.loadSparse()
	}
}

// filled returns a column with its gaps filled, and on request where they were.
func (t *Tile) filled(c *datasets.Column, fill float64, indicate bool) (values, indicator []float64) {
	raw := t.Numbers(c)
	if c.Gaps == 0 && !indicate {
		return raw, nil
	}
	values, indicator = t.Scratch(), t.Scratch()
	kernel.FillGaps(values, indicator, raw, fill)
	return values, indicator
}

func (t *Tile) loadSparse() {
	t.sparse = t.block.Sparse
	t.sparse.Start = t.sparse.Start[t.start:][:t.Rows+1]
	if t.layout.sparse == nil {
		return
	}
	s := &t.remapped
	s.Start, s.Index, s.Value = append(s.Start[:0], 0), s.Index[:0], s.Value[:0]
	for i := range t.Rows {
		for e := t.sparse.Start[i]; e < t.sparse.Start[i+1]; e++ {
			if j := t.layout.sparse[t.sparse.Index[e]]; j != unseen {
				s.Index, s.Value = append(s.Index, j), append(s.Value, t.sparse.Value[e])
			}
		}
		s.Start = append(s.Start, int32(len(s.Index)))
	}
	t.sparse = *s
}

func (t *Tile) loadWeight(r *Rows) {
	t.Weight = t.ones[:t.Rows]
	if r.Mask == nil && r.Weight == nil && r.ClassWeight == nil {
		return
	}
	weight := t.Scratch()
	if r.Weight != nil {
		kernel.Scale(weight, r.WeightScale, t.Numbers(r.Weight))
	} else {
		copy(weight, t.Weight)
	}
	if r.ClassWeight != nil {
		for i, class := range r.Class[t.First:][:t.Rows] {
			weight[i] *= r.ClassWeight[class]
		}
	}
	if r.Mask != nil {
		for i := range weight {
			// Bit masking has no branch to mispredict, and clears a NaN too.
			row := t.First + i
			keep := -(r.Mask[row>>6] >> (row & 63) & 1)
			weight[i] = math.Float64frombits(math.Float64bits(weight[i]) & keep)
		}
	}
	t.Weight = weight
}

func (t *Tile) loadTarget(r *Rows) {
	switch {
	case r.Class != nil:
		target := t.Scratch()
		for i, class := range r.Class[t.First:][:t.Rows] {
			target[i] = r.ClassTarget[class]
		}
		t.Target = target
	case r.Target != nil:
		t.Target, _ = t.filled(r.Target, r.TargetCentre, false)
		t.Target = t.inTargetUnits(r, t.Target, r.TargetCentre)
	default:
		t.Target = nil
	}
}
