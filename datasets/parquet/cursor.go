package parquet

import (
	"bytes"
	"fmt"
	"math"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/internal/kernel"
)

// stretch is the most cells that are converted at a time, so that each step finds them in the L1 cache.
const stretch = 1024

// A cursor reads the cells of one chunk.
type cursor struct {
	leaf  *leaf
	chunk chunk
	first int // the row that it starts at
	pages *parquet.FilePages

	page      parquet.Page
	at, cells int             // its next cell, and their number
	levels    []byte          // of each cell, if any is null
	data      encoding.Values // the others, or their indices in the dictionary
	next      int             // in data
	indexed   bool

	dictionary parquet.Dictionary
	*buffers
}

// buffers are a cursor's memory, which a later one inherits.
type buffers struct {
	// The dictionary is converted at the first need to one of these.
	numbers    []float64
	vocabulary format.Words

	words    format.Words // of plain values
	spelling []byte

	// These hold what stands for a null, and then the cells that are not null.
	denseNumbers   [1 + stretch]float64
	densePositions [1 + stretch]int32

	positions [stretch]int32
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

func newCursor(l *leaf, c chunk, first int) *cursor {
	b := bufferPool.Get().(*buffers)
	b.numbers, b.vocabulary.Marks, b.vocabulary.Lasting = b.numbers[:0], b.vocabulary.Marks[:0], true
	return &cursor{leaf: l, chunk: c, first: first, buffers: b}
}

func (c *cursor) Close() {
	parquet.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close() // it only returns buffers
	}
	bufferPool.Put(c.buffers)
}

func (c *cursor) Held() int {
	const fixed = 20 * stretch
	held := fixed + 8*cap(c.numbers) + cap(c.vocabulary.Text) + 4*cap(c.vocabulary.Marks) + cap(c.words.Text)
	if c.page != nil {
		held += 2 * int(c.page.Size()) // the library rounds its buffers up, and keeps the strings' offsets
	}
	if c.dictionary != nil {
		held += int(c.dictionary.Size()) + 8*c.dictionary.Len()
	}
	return held
}

func (c *cursor) Numbers(dst []float64) (nulls int, finite bool, err error) {
	defer c.nameColumn(&err)
	defer explain(&err)
	sum := 0.0
	for len(dst) > 0 {
		r, err := c.advance(len(dst))
		if err != nil {
			return 0, false, err
		}
		dense := dst[:r.cells]
		if r.filled < r.cells {
			dense = c.denseNumbers[1:][:r.filled]
		}
		c.readNumbers(dense, r.from)
		if r.filled < r.cells {
			c.denseNumbers[0] = math.NaN()
			spread(dst, c.denseNumbers[:], r.levels, c.present())
		}
		dst, nulls, sum = dst[r.cells:], nulls+r.cells-r.filled, sum+kernel.Sum(dense)
	}
	return nulls, sum-sum == 0, nil
}

func (c *cursor) readNumbers(dst []float64, from int) {
	switch {
	case len(dst) == 0: // a column of nothing but nulls may have no type
	case c.indexed:
		if len(c.numbers) == 0 {
			c.numbers = append(c.numbers, make([]float64, c.dictionary.Len())...)
			c.leaf.numbers(c.numbers, new(c.dictionary.Page().Data()), 0)
		}
		numbers := c.numbers
		for i, index := range c.data.Int32()[from:][:len(dst)] {
			dst[i] = numbers[index]
		}
	default:
		c.leaf.numbers(dst, &c.data, from)
	}
}

func (c *cursor) Texts(most int) (words *format.Words, positions []int32, err error) {
	defer c.nameColumn(&err)
	defer explain(&err)
	r, err := c.advance(most)
	if err != nil {
		return nil, nil, err
	}
	positions = c.densePositions[1:][:r.filled]
	if words, err = c.readTexts(positions, r.from); err == nil && r.filled < r.cells {
		c.densePositions[0], positions = int32(words.Len()-1), c.positions[:r.cells]
		spread(positions, c.densePositions[:], r.levels, c.present())
	}
	return words, positions, err
}

// readTexts returns words whose last is empty, for the nulls.
func (c *cursor) readTexts(positions []int32, from int) (*format.Words, error) {
	words, data := &c.words, &c.data
	if c.indexed {
		words, data = &c.vocabulary, new(c.dictionary.Page().Data())
		entries := uint32(c.dictionary.Len())
		for i, index := range c.data.Int32()[from:][:len(positions)] {
			positions[i] = index
			if uint32(index) >= entries {
				return nil, errDamaged
			}
		}
	} else {
		for i := range positions {
			positions[i] = int32(i)
		}
	}
	switch {
	case c.leaf.boolean:
		if c.indexed {
			from = 0
		}
		return c.truths(positions, data.Boolean(), from), nil
	case !c.indexed:
		c.spell(words, data, from, len(positions))
	case len(words.Marks) == 0:
		c.spell(words, data, 0, c.dictionary.Len())
	}
	if len(words.Text) > math.MaxInt32 {
		return nil, unsupported("a page of over 2 GB")
	}
	return words, nil
}

// truths turns positions among the bits from one on into those among the two words.
func (c *cursor) truths(positions []int32, bits []byte, from int) *format.Words {
	for i, position := range positions {
		at := uint(from) + uint(position)
		positions[i] = int32(bits[at/8] >> (at % 8) & 1)
	}
	c.vocabulary.Reset()
	for _, word := range [...]string{"false", "true", ""} {
		c.vocabulary.AddField([]byte(word))
	}
	return &c.vocabulary
}

func (c *cursor) spell(words *format.Words, v values, from, n int) {
	words.Reset()
	for i := range n {
		c.spelling = c.leaf.spell(c.spelling[:0], v, from+i)
		words.Add(c.spelling)
	}
	words.Add(nil)
}

func (c *cursor) nameColumn(err *error) {
	if *err != nil {
		*err = fmt.Errorf("column %q: %w", c.leaf.name, *err)
	}
}

// present returns the level of a cell that is not null.
func (c *cursor) present() byte { return byte(c.leaf.MaxDefinitionLevel()) }

// A run is some cells of the current page.
type run struct {
	cells        int
	levels       []byte // if any may be null
	from, filled int    // the others' place in the page's data
}

// advance moves on by up to most cells.
func (c *cursor) advance(most int) (run, error) {
	for c.at == c.cells {
		if err := c.nextPage(); err != nil {
			return run{}, err
		}
	}
	return c.take(min(most, c.cells-c.at, stretch)), nil
}

func (c *cursor) take(cells int) run {
	r := run{cells: cells, from: c.next, filled: cells}
	if c.levels != nil {
		r.levels = c.levels[c.at:][:cells]
		r.filled = bytes.Count(r.levels, []byte{c.present()})
	}
	c.at, c.next = c.at+cells, c.next+r.filled
	return r
}

// nextPage reads the next page.
func (c *cursor) nextPage() (err error) {
	skip := 0
	if c.pages == nil {
		if c.pages, skip, err = c.chunk.pagesAt(c.first); err != nil {
			return err
		}
	}
	page, err := c.pages.ReadPage()
	if err != nil {
		return err
	}
	parquet.Release(c.page)
	c.page, c.at, c.cells, c.levels, c.data, c.next = page, 0, int(page.NumValues()), nil, page.Data(), 0
	if page.NumNulls() > 0 {
		c.levels = page.DefinitionLevels()
	}
	dictionary := borrowDictionary(page)
	c.indexed = dictionary != nil
	if c.indexed {
		c.dictionary = dictionary
	}
	if skip > c.cells {
		return errDamaged
	}
	c.take(skip)
	return nil
}

// spread gives dst a cell for each level: dense[0] for a null, and else the next of the others.
func spread[T int32 | float64](dst, dense []T, levels []byte, present byte) {
	dst = dst[:len(levels)]
	next := 0
	for i, level := range levels { // with no branch to mispredict
		filled := (int(level^present) - 1) >> 8 // all ones, or none
		next -= filled
		dst[i] = dense[next&filled]
	}
}
