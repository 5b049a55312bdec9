package design

import (
	"fmt"
	"math"
	"slices"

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
	// Key seeds the random choices that a minibatch's tile makes, such as dropout. Other tiles have 0.
	Key uint64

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
	panel      []float64 // of the worker's Gram
	picked     picked
	byRow      byRow
	effects    averageEffects
	spares     []*storage.Sparse
	usedSpares int
	parts      []storage.Sparse // what each of the layout's sparse parts gave
	joined     storage.Sparse
	codeRoom   []int32

	// In a minibatch, the sparse part of a gradient may be kept for later, by group.
	postponed *Postponed
	group     int

	// Forms of the tile that are built on first use.
	encoded                 kernel.Matrix
	entries                 storage.Sparse
	hasEncoded, hasEntries  bool
	denseByRow, levelsByRow form
}

func newTile(l *layout, worker, capacity int) *Tile {
	t := &Tile{
		Worker: worker, layout: l, capacity: capacity,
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

// Ones returns a 1 for each row.
func (t *Tile) Ones() []float64 { return t.ones[:t.Rows] }

// Copies returns the number of rows that each stands for, which is 0 for one without weight.
func (t *Tile) Copies(r *Rows) []float64 {
	copies := t.Scratch()
	if copy(copies, t.ones); r.Frequency != nil {
		copy(copies, t.Numbers(r.Frequency))
	}
	if countPositive(t.Weight) < t.Rows {
		for i, weight := range t.Weight {
			if weight == 0 {
				copies[i] = 0
			}
		}
	}
	return copies
}

// ScratchCodes is like Scratch for codes.
func (t *Tile) ScratchCodes() []int32 {
	// Slices that were handed out keep the array that this outgrows.
	t.codeRoom = slices.Grow(t.codeRoom, t.Rows)[:len(t.codeRoom)+t.Rows]
	return t.codeRoom[len(t.codeRoom)-t.Rows:]
}

// ScratchSparse is like Scratch for compressed rows. It has none yet.
func (t *Tile) ScratchSparse() *storage.Sparse {
	if t.usedSpares == len(t.spares) {
		t.spares = append(t.spares, new(storage.Sparse))
	}
	t.usedSpares++
	return t.spares[t.usedSpares-1].Emptied()
}

// ScratchScores is like Scratch for a matrix with the given number of rows.
func (t *Tile) ScratchScores(rows int) kernel.Matrix {
	if t.usedScores == len(t.scores) {
		t.scores = append(t.scores, kernel.Matrix{})
	}
	z := &t.scores[t.usedScores]
	if t.usedScores++; len(z.Data) < rows*Stride(t.capacity) {
		z.Data = regrow(z.Data, rows*Stride(t.capacity))
	}
	z.Rows, z.Cols, z.Stride = rows, t.Rows, Stride(t.capacity)
	return *z
}

// Numbers returns the tile's raw cells of a numeric column.
func (t *Tile) Numbers(c storage.Column) []float64 {
	return t.column(c).Numbers(c)[t.start:][:t.Rows]
}

// Codes returns the tile's cells of a text column.
func (t *Tile) Codes(c storage.Column) []int32 { return t.column(c).Codes(c)[t.start:][:t.Rows] }

// Stored returns the tile's LIBSVM entries, whose indices are positions among the table's own.
func (t *Tile) Stored() storage.Sparse {
	s := t.whole().Sparse
	s.Start = s.Start[t.start:][:t.Rows+1]
	return s
}

// Fail ends the pass with an error about one of the tile's rows, unless that row has no weight.
func (t *Tile) Fail(row int, err error) {
	if t.err == nil && t.Weight[row] > 0 {
		t.err = fmt.Errorf("%s: %w", t.table.Locate(t.First+row), err)
	}
}

// load points the tile at the rows from first on.
func (t *Tile) load(r *Rows, first int, withInputs bool) error {
	if r.packed != nil {
		r.packed.load(t, r, first)
		return nil
	}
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
	t.loadWeight(r)
	if withInputs {
		t.loadInputs()
	}
	t.loadTarget(r)
	t.loadOffset(r)
	return t.err
}

// Beside returns the rows of another matrix's tile with this one's inputs, and with no target or offset.
// Both must have the same table and shape. It lasts until that worker's next call.
func (m *Matrix) Beside(other *Tile) *Tile {
	t := m.tile(other.Worker)
	t.reader = reader{table: other.table, block: other.whole(), index: other.index}
	t.reset(other.First, other.Rows)
	t.start, t.Weight, t.Target, t.Offset = other.start, other.Weight, nil, nil
	if t.loadInputs(); other.err == nil {
		other.err = t.err
	}
	return t
}

func (t *Tile) loadOffset(r *Rows) {
	if t.Offset = nil; r.Offset != nil {
		t.Offset = t.filled(r.Offset, 0)
	}
	if r.Exposure != nil {
		logs := t.Scratch()
		kernel.Log(logs, t.Numbers(r.Exposure))
		if !kernel.AllFinite(logs) {
			ClearWeightless(logs, t.Weight)
		}
		if t.Offset != nil {
			kernel.Axpy(logs, 1, t.Offset)
		}
		t.Offset = logs
	}
	if r.Computed != nil {
		computed := r.Computed(t)
		if t.Offset != nil {
			kernel.Axpy(computed, 1, t.Offset)
		}
		t.Offset = computed
	}
	if t.Offset != nil {
		t.Offset = t.inTargetUnits(r, t.Offset, 0)
	}
}

// reset forgets the last tile.
func (t *Tile) reset(first, rows int) {
	t.First, t.Rows, t.Key, t.ahead, t.postponed, t.usedSpares = first, rows, 0, nil, nil, 0
	t.used, t.usedScores, t.codeRoom = 0, 0, t.codeRoom[:0]
	t.hasEncoded, t.hasEntries, t.denseByRow.bytes, t.levelsByRow.bytes = false, false, 0, 0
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
	t.dense = slices.Grow(t.dense[:0], l.dense())
	if l.intercept {
		t.dense = append(t.dense, t.ones[:t.Rows])
	}
	for _, n := range l.numbers {
		if n.column != nil {
			t.dense = t.block.AppendNumbers(t.dense, n.column, n.skip, n.count, t.start, t.Rows)
			continue
		}
		t.dense = t.dense[:len(t.dense)+n.count]
		n.load(t, t.dense[len(t.dense)-n.count:])
	}
	for j := range l.categories {
		t.codes[j] = l.categories[j].Codes(t)
	}
	if l.hasSparse {
		t.loadSparse()
	}
}

// filled returns a column with its gaps filled.
func (t *Tile) filled(c storage.Column, fill float64) []float64 {
	raw := t.Numbers(c)
	if kernel.AllFinite(raw) {
		return raw
	}
	values := t.Scratch()
	kernel.FillGaps(values, t.Scratch(), raw, fill)
	return values
}

// loadSparse joins the entries of the sparse parts, row by row. A lone part's are not copied.
func (t *Tile) loadSparse() {
	t.parts = t.parts[:0]
	for _, part := range t.layout.sparse {
		t.parts = append(t.parts, part.load(t, t.ScratchSparse()))
	}
	if len(t.parts) == 1 {
		t.sparse = t.parts[0]
		return
	}
	s, next := &t.joined, t.ScratchCodes()
	s.Start = resize(s.Start, t.Rows+1)
	clear(s.Start)
	for _, part := range t.parts {
		for i, start := range part.Start[:len(s.Start)] {
			s.Start[i] += start - part.Start[0]
		}
	}
	s.Index, s.Value = resize(s.Index, int(s.Start[t.Rows])), resize(s.Value, int(s.Start[t.Rows]))
	copy(next, s.Start)
	for p, part := range t.parts {
		deal(s.Index, s.Value, next, part, t.layout.sparse[p].first)
	}
	t.sparse = *s
}

// deal copies each row of a part, whose inputs count from first, to that row's next place.
func deal(index []int32, value []float64, next []int32, part storage.Sparse, first int32) {
	from := part.Start[0]
	for i, end := range part.Start[1:][:len(next)] {
		at := next[i]
		if next[i] += end - from; end-from == 4 { // as a cubic spline's are
			j := (*[4]int32)(part.Index[from:])
			to, values := (*[4]int32)(index[at:]), *(*[4]float64)(part.Value[from:])
			to[0], to[1], to[2], to[3] = first+j[0], first+j[1], first+j[2], first+j[3]
			*(*[4]float64)(value[at:]), from = values, end
		}
		for ; from < end; from, at = from+1, at+1 {
			index[at], value[at] = first+part.Index[from], part.Value[from]
		}
	}
}

func (t *Tile) loadWeight(r *Rows) {
	t.Weight = t.ones[:t.Rows]
	if r.Mask == nil && r.Weight == nil && r.Frequency == nil && r.ClassWeight == nil {
		return
	}
	weight := t.Scratch()
	if r.Weight != nil {
		kernel.Scale(weight, r.WeightScale, t.Numbers(r.Weight))
	} else {
		copy(weight, t.Weight)
	}
	if r.Frequency != nil {
		kernel.Mul(weight, weight, t.Numbers(r.Frequency))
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
	case r.Transform != nil && r.Target != nil:
		target := t.Scratch()
		if r.Transform(target, t.Numbers(r.Target)); !kernel.AllFinite(target) {
			ClearWeightless(target, t.Weight)
		}
		t.Target = t.inTargetUnits(r, target, r.TargetCentre)
	case r.Target != nil:
		t.Target = t.filled(r.Target, r.TargetCentre)
		t.Target = t.inTargetUnits(r, t.Target, r.TargetCentre)
	default:
		t.Target = nil
	}
}
