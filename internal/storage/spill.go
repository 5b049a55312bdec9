package storage

import (
	"cmp"
	"sync"

	"github.com/descent/descent/internal/scratch"
)

// readAheadBytes is how far the disk is kept ahead of each reader that goes in order.
const readAheadBytes = 2 << 20

// A spill holds the blocks from first on in a temporary file, as they lay in memory.
type spill struct {
	Layout
	first, stride int
	file          *scratch.File

	mu      sync.Mutex // guards the rest, until the table is finished
	records []record
	size    int64
	idle    []*draft // written, and free to be filled again
	err     error    // the first
}

// A record says where a block is, and how long its parts are.
type record struct {
	offset                int64
	rows, starts, entries int32
}

// parts returns a block's memory in the file's order. A recoding changes only the first two.
func (b *Block) parts() [5][]byte {
	return [...][]byte{
		scratch.Bytes(b.codes), scratch.Bytes(b.Sparse.Index),
		scratch.Bytes(b.numbers), scratch.Bytes(b.Sparse.Start), scratch.Bytes(b.Sparse.Value),
	}
}

const recodedParts = 2

func newSpill(l Layout, first int) *spill {
	s := &spill{Layout: l, first: first, stride: strideOf(l.blockRows())}
	s.file, s.err = scratch.Create()
	return s
}

// draft returns an empty block that is bound for the file.
func (s *spill) draft(index int) *draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records = append(s.records, record{})
	b := new(draft)
	if last := len(s.idle) - 1; last >= 0 {
		b, s.idle = s.idle[last], s.idle[:last]
	}
	b.index, b.filled, b.spilled = index, 0, true
	s.shape(&b.Block, record{})
	return b
}

// shape gives a block the size of a record, in the memory that it has if that is enough.
func (s *spill) shape(b *Block, r record) {
	b.Rows, b.stride = int(r.rows), s.stride
	b.numbers, b.codes = resize(b.numbers, s.numbers*s.stride), resize(b.codes, s.codes*s.stride)
	b.Sparse = Sparse{resize(b.Sparse.Start, int(r.starts)), resize(b.Sparse.Index, int(r.entries)), resize(b.Sparse.Value, int(r.entries))}
}

func resize[T int32 | float64](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8) // sparse blocks differ a little in size
	}
	return s[:n]
}

func (s *spill) length(r record) int64 {
	return int64(s.stride*s.RowBytes()) + 4*int64(r.starts) + 12*int64(r.entries)
}

// write adds a finished block to the file, and takes its memory back.
func (s *spill) write(b *draft) {
	s.mu.Lock()
	r, err := record{s.size, int32(b.Rows), int32(len(b.Sparse.Start)), int32(len(b.Sparse.Index))}, s.err
	s.records[b.index-s.first], s.size = r, s.size+s.length(r)
	s.mu.Unlock()

	if parts := b.parts(); err == nil {
		err = transfer(s.file.WriteAt, parts[:], r.offset)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle, s.err = append(s.idle, b), cmp.Or(s.err, err)
}

// transfer reads or writes parts that follow each other in the file.
func transfer(move func([]byte, int64) (int, error), parts [][]byte, offset int64) error {
	for _, part := range parts {
		if _, err := move(part, offset); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

// failure returns why the file is incomplete. A nil spill has not failed.
func (s *spill) failure() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// read loads a whole block into b.
func (s *spill) read(block int, b *Block) error {
	i := block - s.first
	s.shape(b, s.records[i])
	s.readAhead(&b.cursor, i, max(1, int(readAheadBytes/s.length(s.records[i]))), func(r record) {
		s.file.ReadAhead(r.offset, s.length(r))
	})
	parts := b.parts()
	err := transfer(s.file.ReadAt, parts[:], s.records[i].offset)
	if err != nil { // leave no stale code or index to be looked up
		for _, part := range parts {
			clear(part)
		}
	}
	return err
}

// readColumns loads some of a block's columns into b.
func (s *spill) readColumns(block int, b *Block, columns []Column) error {
	const blocksAhead = 64
	i := block - s.first
	s.shape(b, record{rows: s.records[i].rows})
	s.readAhead(&b.cursor, i, blocksAhead, func(r record) {
		for _, c := range columns {
			cells, offset := s.locate(r, b, c)
			s.file.ReadAhead(offset, int64(len(cells)))
		}
	})
	for _, c := range columns {
		if _, err := s.file.ReadAt(s.locate(s.records[i], b, c)); err != nil {
			return err
		}
	}
	return nil
}

// locate returns a column's memory in b, and its offset in the file.
func (s *spill) locate(r record, b *Block, c Column) (cells []byte, offset int64) {
	slot := c.position()
	if slot.coded {
		return scratch.Bytes(b.Codes(c)), r.offset + int64(4*int(slot.index)*s.stride)
	}
	return scratch.Bytes(b.Numbers(c)), r.offset + 4*int64(r.entries) + int64(s.stride*(4*s.codes+8*int(slot.index)))
}

// A cursor follows one reader through the records.
type cursor struct {
	next      int // the record that it would read if it went on in order
	requested int // the end of those that the disk has been asked for
}

// readAhead requests the records after i, unless the reader is jumping about.
func (s *spill) readAhead(c *cursor, i, records int, request func(record)) {
	inOrder := i == c.next && i > 0
	c.next = i + 1
	if !inOrder {
		c.requested = i + 1
		return
	}
	for ; c.requested < min(i+1+records, len(s.records)); c.requested++ {
		request(s.records[c.requested])
	}
}

func (s *spill) close() error {
	if s == nil || s.file == nil {
		return nil
	}
	return s.file.Close()
}
