package datasets

import (
	"math"
	"sync"
)

const (
	blockBytes      = 256 << 10 // half of a common L2 cache, as a block is also a compute tile
	minBlockRows    = 64
	maxBlockRows    = 2048
	sparseBlockRows = 1024
)

// A store lays rows out in blocks. Rows are reserved in order, one caller at a time, and
// then filled in by any number of goroutines.
type store struct {
	numberSlots, codeSlots int
	blockRows              int
	rows                   int
	open                   *draft // the last block, while it has room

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

// A span is a run of reserved rows within one block.
type span struct {
	block *draft
	at    int // the first row's position in the block
	from  int // and among the rows reserved together
	rows  int
}

func (s span) numbers(c *Column) []float64 {
	return s.block.numbers[c.slot*s.block.stride+s.at:][:s.rows]
}

func (s span) codes(c *Column) []int32 { return s.block.codes[c.slot*s.block.stride+s.at:][:s.rows] }

// newStore returns a store for the columns, and gives each its slot.
func newStore(columns []Column, sparse bool) *store {
	s := &store{blockRows: maxBlockRows, memory: math.MaxInt64, allowed: math.MaxInt64}
	for i := range columns {
		slots := &s.numberSlots
		if columns[i].Kind == Text {
			slots = &s.codeSlots
		}
		columns[i].slot = *slots
		*slots++
	}
	for s.blockRows > minBlockRows && s.blockRows*(8*s.numberSlots+4*s.codeSlots) > blockBytes {
		s.blockRows /= 2
	}
	if sparse {
		s.blockRows = sparseBlockRows
	}
	return s
}

// reserve adds n rows. If they are the last, their block need be no larger than they are.
func (s *store) reserve(n int, last bool) []span {
	var spans []span
	for from := 0; from < n; {
		if s.open == nil {
			room := s.blockRows
			if last {
				room = min(room, n-from)
			}
			s.open = s.newDraft(room)
		}
		b := s.open
		rows := min(n-from, s.blockRows-b.Rows)
		spans = append(spans, span{block: b, at: b.Rows, from: from, rows: rows})
		b.Rows += rows
		s.rows += rows
		from += rows
		if b.Rows == s.blockRows {
			s.open = nil
		}
	}
	return spans
}

// strideOf returns the distance between the columns of a block.
func strideOf(rows int) int {
	const line = cacheLine / 8
	stride := (rows + line - 1) / line * line
	if stride*8%4096 == 0 {
		stride += line // or all columns would compete for the same cache sets
	}
	return stride
}

func (s *store) newDraft(rows int) *draft {
	stride := strideOf(rows)
	bytes := stride * (8*s.numberSlots + 4*s.codeSlots)
	if !s.fits(bytes) {
		if s.spill == nil {
			s.spill = s.newSpill()
		}
		return s.spill.draft(s.rows / s.blockRows)
	}
	s.resident += int64(bytes)
	return &draft{index: s.rows / s.blockRows, Block: Block{
		stride:  stride,
		numbers: s.numbers.take(s.numberSlots * stride),
		codes:   s.codes.take(s.codeSlots * stride),
	}}
}

// commit records that a span is filled.
func (s *store) commit(filled span) {
	s.mu.Lock()
	filled.block.filled += filled.rows
	finished := filled.block.filled == s.blockRows
	s.mu.Unlock()
	if finished {
		s.keep(filled.block)
	}
}

// keep receives every finished block, not always in order. Its codes and sparse indices
// are provisional until a recoding is applied.
func (s *store) keep(b *draft) {
	if b.spilled {
		s.spill.write(b)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.blocks) <= b.index {
		s.blocks = append(s.blocks, nil)
	}
	s.blocks[b.index] = &b.Block
}

// table ends the store and returns its rows as a table.
func (s *store) table(name string, columns []Column, r recoding, threads int) *Table {
	if s.open != nil {
		s.keep(s.open)
	}
	var wg sync.WaitGroup
	threads = max(1, min(threads, len(s.blocks)/16))
	for first := range threads {
		wg.Go(func() {
			for i := first; i < len(s.blocks); i += threads {
				r.apply(s.blocks[i])
			}
		})
	}
	if s.spill != nil {
		s.spill.finish(r)
	}
	wg.Wait()
	return &Table{
		name: name, columns: columns, rows: s.rows, blockRows: s.blockRows, sparse: r.indices.list(),
		blocks: s.blocks, spill: s.spill, room: max(0, s.memory-s.resident),
	}
}

// A recoding turns what a block was given while the file was being read into what the
// whole file implies: codes into sorted levels, and sparse indices into positions.
type recoding struct {
	codes   [][]int32 // by slot; nil for a column whose levels were given up
	indices *indexSet
}

func (r recoding) apply(b *Block) {
	for slot, final := range r.codes {
		codes := b.codes[slot*b.stride:][:b.Rows]
		if final == nil {
			clear(codes)
			continue
		}
		for i, code := range codes {
			codes[i] = final[code]
		}
	}
	for i, index := range b.Sparse.Index {
		b.Sparse.Index[i] = r.indices.position(index)
	}
}
