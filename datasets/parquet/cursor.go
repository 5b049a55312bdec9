package parquet

import (
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/kernel"
)

// stretch is the most cells that are decoded at a time, so that each step finds them in the L1 cache.
const stretch = 1024

// A cursor reads the cells of one chunk.
type cursor struct {
	pager
	leaf *leaf
	idle *sync.Pool // of buffers
	rows int        // in the chunk
	skip int        // cells to pass over before the first that is wanted

	entries int // in the dictionary

	// The current page has either indices into the dictionary or plain values.
	at, cells int
	nulls     bool
	indexed   bool
	indices   runs
	values    stream
}

// buffers are a cursor's memory, which the next one inherits.
type buffers struct {
	stored, inflated, decoded []byte
	present                   bitmap

	dictionary []byte // plainly encoded, and converted at the first need to one of the next two
	numbers    []float64
	vocabulary format.Words

	words    format.Words // of plain values
	spelling []byte

	denseNumbers              [stretch]float64 // the cells that are not null
	densePositions, positions [stretch]int32
}

func newCursor(file io.ReaderAt, l *leaf, c chunk, rows, first int, idle *sync.Pool) *cursor {
	cur := &cursor{pager: pager{file: file, chunk: c, buffers: idle.Get().(*buffers)}, leaf: l, idle: idle, rows: rows, skip: first}
	if cur.setDictionary(nil, 0); l.boolean {
		cur.setDictionary([]byte("\x05\x00\x00\x00false\x04\x00\x00\x00true"), 2)
	}
	return cur
}

func (c *cursor) Close() { c.idle.Put(c.buffers) }

func (c *cursor) Held() int {
	const fixed = 16 * stretch
	bytes := cap(c.stored) + cap(c.inflated) + cap(c.decoded) + cap(c.dictionary) + cap(c.vocabulary.Text) + cap(c.words.Text)
	return fixed + bytes + 8*(cap(c.present)+cap(c.numbers)) + 4*cap(c.vocabulary.Marks)
}

func (c *cursor) Numbers(dst []float64) (nulls int, finite bool, err error) {
	defer c.blame(&err)
	defer catch(&err)
	sum := 0.0
	for len(dst) > 0 {
		at, n, filled := c.advance(len(dst))
		dense := dst[:n]
		if filled < n {
			dense = c.denseNumbers[:filled]
		}
		if c.readNumbers(dense); filled < n {
			spread(dst[:n], &c.denseNumbers, c.present, at, math.NaN())
		}
		dst, nulls, sum = dst[n:], nulls+n-filled, sum+kernel.Sum(dense)
	}
	return nulls, sum-sum == 0, nil
}

func (c *cursor) readNumbers(dst []float64) {
	if !c.indexed {
		c.leaf.numbers(dst, &c.values)
		return
	}
	if len(c.numbers) == 0 {
		c.numbers = resize(c.numbers, c.entries)
		c.leaf.numbers(c.numbers, new(stream(c.dictionary)))
	}
	positions, numbers := c.densePositions[:len(dst)], c.numbers
	c.indices.read(positions)
	for i, position := range positions {
		dst[i] = numbers[position]
	}
}

func (c *cursor) Texts(most int) (words *format.Words, positions []int32, err error) {
	defer c.blame(&err)
	defer catch(&err)
	at, n, filled := c.advance(most)
	positions = c.densePositions[:filled]
	if words = c.readTexts(positions); filled < n {
		spread(c.positions[:n], &c.densePositions, c.present, at, int32(words.Len()-1))
		positions = c.positions[:n]
	}
	return words, positions, nil
}

// readTexts returns words whose last is empty, for the nulls.
func (c *cursor) readTexts(positions []int32) *format.Words {
	if !c.indexed {
		c.spell(&c.words, &c.values, len(positions))
		for i := range positions {
			positions[i] = int32(i)
		}
		return &c.words
	}
	if len(c.vocabulary.Marks) == 0 {
		c.spell(&c.vocabulary, new(stream(c.dictionary)), c.entries)
	}
	c.indices.read(positions)
	var misfits int32 // has its sign set by a position that is negative or too large
	for _, position := range positions {
		misfits |= position | (int32(c.entries) - 1 - position)
	}
	check(misfits >= 0)
	return &c.vocabulary
}

func (c *cursor) spell(words *format.Words, values *stream, n int) {
	words.Reset()
	for range n {
		c.spelling = c.leaf.spell(c.spelling[:0], c.leaf.next(values))
		words.Add(c.spelling)
	}
	words.Add(nil)
	check(len(words.Text) <= maxPageBytes)
}

func (c *cursor) blame(err *error) {
	if *err != nil {
		*err = fmt.Errorf("column %q: %w", c.leaf.name, *err)
	}
}

// advance moves on by up to most cells. It returns their position in the current page, their
// number, and how many of them have a value, which the caller must then read.
func (c *cursor) advance(most int) (at, n, filled int) {
	for c.at == c.cells {
		c.turn()
	}
	at, n = c.at, min(most, c.cells-c.at, stretch)
	if c.at += n; c.nulls {
		return at, n, c.present.count(at, n)
	}
	return at, n, n
}

// turn reads the next page, or passes over it.
func (c *cursor) turn() {
	switch h := c.header(); {
	case h.kind == dictionaryPage:
		_, values := c.body(h)
		check(h.cells <= len(values) && c.entries == 0)
		c.setDictionary(values, h.cells)
	case h.kind != dataPage && h.kind != dataPageV2:
		c.pass(h.storedSize)
	case h.cells <= c.skip:
		c.pass(h.storedSize)
		c.skip -= h.cells
	default:
		check(h.cells <= c.rows)
		c.begin(h)
		for c.skip > 0 {
			_, n, filled := c.advance(c.skip)
			c.discard(filled)
			c.skip -= n
		}
	}
}

func (c *cursor) setDictionary(values []byte, entries int) {
	c.dictionary, c.entries = append(c.dictionary[:0], values...), entries
	c.numbers, c.vocabulary.Marks, c.vocabulary.Lasting = c.numbers[:0], c.vocabulary.Marks[:0], true
}

// begin starts on a page of data.
func (c *cursor) begin(h pageHeader) {
	levels, values := c.body(h)
	if c.at, c.cells = 0, h.cells; c.leaf.present > 0 {
		if h.kind == dataPage {
			if h.levelEncoding != runLength {
				refuse("bit-packed levels")
			}
			levels = values.sized()
		}
		c.present, c.nulls = readBitmap(c.present, levels, c.leaf.present, h.cells)
	}
	switch c.indexed = true; {
	case len(values) == 0: // all are null
		c.indexed, c.values = false, nil
	case h.encoding == plainDictionary || h.encoding == runLengthDictionary:
		c.indices = runs{stream: values[1:], width: int(values[0])}
		check(c.indices.width <= 32)
	case h.encoding == runLength && c.leaf.boolean:
		c.indices = runs{stream: values.sized(), width: 1}
	case h.encoding == plain && c.leaf.boolean:
		c.indices = runs{stream: values, width: 1, packs: len(values)}
	case h.encoding == plain:
		c.indexed, c.values = false, values
	default:
		c.decoded = appendPlain(c.decoded[:0], h.encoding, values, c.leaf.width, h.cells)
		c.indexed, c.values = false, c.decoded
	}
}

// discard passes over n values.
func (c *cursor) discard(n int) {
	switch {
	case c.indexed:
		c.indices.read(c.densePositions[:n])
	case c.leaf.width > 0:
		c.values.take(n * c.leaf.width)
	default:
		for range n {
			c.values.sized()
		}
	}
}
