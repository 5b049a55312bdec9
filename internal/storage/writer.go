package storage

import (
	"math"
	"slices"
	"sync"
)

// A Writer makes a Table. Rows are reserved in order, one caller at a time, and then filled
// in by any number of goroutines.
type Writer struct {
	// Indices are the sparse indices that have been added, or nil if the layout has none.
	Indices *IndexSet

	layout    Layout
	blockRows int
	rows      int
	open      *draft // the last block, while it has room

	memory            int64  // bytes for the table and its users
	allowed, resident int64  // of those, what blocks may take and have taken
	spill             *spill // nil while they all fit

	numbers, values slab[float64]
	codes, indices  slab[int32]

	mu     sync.Mutex // guards blocks, and each draft's filled
	blocks []*Block
}

// A draft is a block that is being filled.
type draft struct {
	Block
	index   int
	filled  int
	spilled bool // it is bound for the disk
}

// A Span is a run of reserved rows within one block.
type Span struct {
	// Row is the first row's position in the table, and From among the rows reserved together.
	Row, From int
	Rows      int

	block *draft
	at    int // the first row's position in the block
}

// Numbers returns the span's cells in a column of numbers.
func (s Span) Numbers(c Column) []float64 {
	return s.block.numbers[int(c.position().index)*s.block.stride+s.at:][:s.Rows]
}

// Codes returns the span's cells in a column of codes.
func (s Span) Codes(c Column) []int32 {
	return s.block.codes[int(c.position().index)*s.block.stride+s.at:][:s.Rows]
}

// Cut returns the span's first n rows, or all if it has fewer, and the rest.
func (s Span) Cut(n int) (first, rest Span) {
	first, n = s, min(n, s.Rows)
	first.Rows = n
	return first, Span{s.Row + n, s.From + n, s.Rows - n, s.block, s.at + n}
}

// NewWriter returns a writer that keeps all blocks in memory, until it is given a Limit.
func NewWriter(l Layout) *Writer {
	w := &Writer{layout: l, blockRows: l.blockRows(), memory: math.MaxInt64, allowed: math.MaxInt64}
	if l.Sparse {
		w.Indices = new(IndexSet)
	}
	return w
}

// Rows returns the number of rows that have been reserved.
func (w *Writer) Rows() int { return w.rows }

// Reserve adds n rows. If they are the last, their block need be no larger than they are.
func (w *Writer) Reserve(n int, last bool) []Span {
	var spans []Span
	for from := 0; from < n; {
		if w.open == nil {
			room := w.blockRows
			if last {
				room = min(room, n-from)
			}
			w.open = w.newDraft(room)
		}
		b := w.open
		rows := min(n-from, w.blockRows-b.Rows)
		spans = append(spans, Span{Row: w.rows, From: from, Rows: rows, block: b, at: b.Rows})
		b.Rows += rows
		w.rows += rows
		from += rows
		if b.Rows == w.blockRows {
			w.open = nil
		}
	}
	return spans
}

func (w *Writer) newDraft(rows int) *draft {
	stride, index := strideOf(rows), w.rows/w.blockRows
	bytes := int64(stride * w.layout.RowBytes())
	if w.spill == nil && w.resident+bytes > w.allowed {
		w.spill = newSpill(w.layout, index)
	}
	if w.spill != nil {
		return w.spill.draft(index)
	}
	w.resident += bytes
	return &draft{index: index, Block: Block{
		stride:  stride,
		numbers: w.numbers.take(w.layout.numbers * stride),
		codes:   w.codes.take(w.layout.codes * stride),
	}}
}

// AddSparse copies a span's entries from the compressed rows that were reserved with it.
// Spans are added in order.
func (w *Writer) AddSparse(to Span, rows *Sparse) {
	block := &to.block.Sparse
	if len(block.Start) == 0 {
		block.Start = append(slices.Grow(block.Start, w.blockRows+1), 0)
	}
	starts := rows.Start[to.From:][:to.Rows+1]
	first, last := starts[0], starts[to.Rows]
	for _, start := range starts[1:] {
		block.Start = append(block.Start, start-first+int32(len(block.Index)))
	}
	index, value := rows.Index[first:last], rows.Value[first:last]
	w.Indices.Add(index)
	if to.block.spilled {
		block.Index, block.Value = append(block.Index, index...), append(block.Value, value...)
		return
	}
	w.resident += 4*int64(to.Rows) + 12*int64(len(index))
	block.Index, block.Value = w.indices.extend(block.Index, index), w.values.extend(block.Value, value)
}

// Commit records that a span is filled.
func (w *Writer) Commit(filled Span) {
	w.mu.Lock()
	filled.block.filled += filled.Rows
	finished := filled.block.filled == w.blockRows
	w.mu.Unlock()
	if finished {
		w.keep(filled.block)
	}
}

// keep receives every finished block, not always in order. Its codes and sparse indices
// are provisional until a recoding is applied.
func (w *Writer) keep(b *draft) {
	if b.spilled {
		w.spill.write(b)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.blocks) <= b.index {
		w.blocks = append(w.blocks, nil)
	}
	w.blocks[b.index] = &b.Block
}

// Err returns why some block could not be written to disk.
func (w *Writer) Err() error { return w.spill.failure() }

// Discard deletes what an unfinished table has on disk.
func (w *Writer) Discard() { _ = w.spill.close() } // nothing in it is wanted

// Finish returns the table, which is whole unless Err then says otherwise. Its codes are changed
// as by [Table.Recode], and sparse indices become their positions among the Indices.
func (w *Writer) Finish(finals [][]int32, threads int) *Table {
	if w.open != nil {
		w.keep(w.open)
	}
	if w.Indices != nil {
		w.Indices.rank()
	}
	if w.spill != nil {
		w.spill.idle = nil
	}
	t := &Table{rows: w.rows, blockRows: w.blockRows, blocks: w.blocks, spill: w.spill, room: max(0, w.memory-w.resident)}
	t.recode(recoding{finals, w.Indices}, threads)
	return t
}
