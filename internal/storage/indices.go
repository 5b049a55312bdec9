package storage

import "math/bits"

// An IndexSet is a set of sparse indices: a bitmap in pages, so that a few huge indices cost little.
type IndexSet struct{ pages []*indexPage }

const indexPageWords = 256

type indexPage struct {
	bits   [indexPageWords]uint64
	before [indexPageWords]int32 // members below each word, once ranked
}

// Add makes indices members.
func (s *IndexSet) Add(indices []int32) {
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
func (s *IndexSet) rank() {
	count := 0
	for _, page := range s.pages {
		for w := 0; page != nil && w < indexPageWords; w++ {
			page.before[w] = int32(count)
			count += bits.OnesCount64(page.bits[w])
		}
	}
}

// position counts the members below index.
func (s *IndexSet) position(index int32) int32 {
	word := uint(index) / 64
	page, w := s.pages[word/indexPageWords], word%indexPageWords
	return page.before[w] + int32(bits.OnesCount64(page.bits[w]&(1<<(uint(index)%64)-1)))
}

// List returns the members in ascending order. It returns nil only for a nil set.
func (s *IndexSet) List() []int {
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

// Has reports whether an index is a member.
func (s *IndexSet) Has(index int) bool {
	word := index / 64
	page := word / indexPageWords
	return page < len(s.pages) && s.pages[page] != nil && s.pages[page].bits[word%indexPageWords]>>(index%64)&1 != 0
}
