package datasets

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
)

// labelName is the name of a sparse table's one column.
const labelName = "label"

// addSparse copies a span's rows from the compressed rows that were reserved with it.
// Spans are added in order.
func (s *store) addSparse(to span, rows *Sparse) {
	block := &to.block.Sparse
	if len(block.Start) == 0 {
		block.Start = append(slices.Grow(block.Start, s.blockRows+1), 0)
	}
	starts := rows.Start[to.from:][:to.rows+1]
	first, last := starts[0], starts[to.rows]
	for _, start := range starts[1:] {
		block.Start = append(block.Start, start-first+int32(len(block.Index)))
	}
	if to.block.spilled {
		block.Index, block.Value = append(block.Index, rows.Index[first:last]...), append(block.Value, rows.Value[first:last]...)
		return
	}
	s.resident += 4*int64(to.rows) + 12*int64(last-first)
	block.Index = s.indices.extend(block.Index, rows.Index[first:last])
	block.Value = s.values.extend(block.Value, rows.Value[first:last])
}

// extend appends to run, which is empty or the last thing that extend returned.
func (s *slab[T]) extend(run, more []T) []T {
	if len(run) == 0 || len(more) > len(s.free) {
		s.ensure(len(run) + len(more))
		run = append(s.free[:0], run...)
		s.free = s.free[len(run):]
	}
	s.free = s.free[len(more):]
	return append(run, more...)
}

// endRow closes the row whose entries were just appended, and puts them in order.
func (s *Sparse) endRow() error {
	start := s.Start[len(s.Start)-1]
	s.Start = append(s.Start, int32(len(s.Index)))
	index, value := s.Index[start:], s.Value[start:]
	if !slices.IsSorted(index) {
		type entry struct {
			index int32
			value float64
		}
		entries := make([]entry, len(index))
		for i := range entries {
			entries[i] = entry{index[i], value[i]}
		}
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
		for i, e := range entries {
			index[i], value[i] = e.index, e.value
		}
	}
	for i := 1; i < len(index); i++ {
		if index[i] == index[i-1] {
			return fmt.Errorf("index %d appears twice in the row", index[i])
		}
	}
	return nil
}

// An indexSet is a set of sparse indices: a bitmap in pages, so that a few huge indices cost little.
type indexSet struct{ pages []*indexPage }

const indexPageWords = 256

type indexPage struct {
	bits   [indexPageWords]uint64
	before [indexPageWords]int32 // members below each word, once ranked
}

func (s *indexSet) add(indices []int32) {
	for _, index := range indices {
		word := uint(index) / 64
		p := int(word / indexPageWords)
		if p >= len(s.pages) {
			s.pages = append(s.pages, make([]*indexPage, p+1-len(s.pages))...)
		}
		if s.pages[p] == nil {
			s.pages[p] = new(indexPage)
		}
		s.pages[p].bits[word%indexPageWords] |= 1 << (uint(index) % 64)
	}
}

// rank prepares the finished set for position.
func (s *indexSet) rank() {
	count := 0
	for _, page := range s.pages {
		for w := 0; page != nil && w < indexPageWords; w++ {
			page.before[w] = int32(count)
			count += bits.OnesCount64(page.bits[w])
		}
	}
}

// position counts the members below index.
func (s *indexSet) position(index int32) int32 {
	word := uint(index) / 64
	page, w := s.pages[word/indexPageWords], word%indexPageWords
	return page.before[w] + int32(bits.OnesCount64(page.bits[w]&(1<<(uint(index)%64)-1)))
}

// list returns the members in ascending order. It returns nil only for a nil set.
func (s *indexSet) list() []int {
	if s == nil {
		return nil
	}
	members := []int{}
	for p, page := range s.pages {
		for w := 0; page != nil && w < indexPageWords; w++ {
			for word := page.bits[w]; word != 0; word &= word - 1 {
				members = append(members, (p*indexPageWords+w)*64+bits.TrailingZeros64(word))
			}
		}
	}
	return members
}
