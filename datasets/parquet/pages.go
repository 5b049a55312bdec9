package parquet

import (
	"bytes"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// A chunk is a place among the pages of one column of a row group.
type chunk struct {
	present byte // the definition level of a cell that is not null
	pages   parquet.Pages
	page    parquet.Page
	values  parquet.ValueReader
	left    int    // of the page's cells
	levels  []byte // of those cells; empty if none can be null
	taken   int    // of the page's values, which leave out the nulls
	buffer  [128]parquet.Value
}

func (c *chunk) open(column parquet.ColumnChunk) {
	if c.pages != nil {
		_ = c.pages.Close() // it only returns buffers to a pool
	}
	c.pages, c.left = column.Pages(), 0
}

// turn moves on to a page that has cells left.
func (c *chunk) turn() (err error) {
	for c.left <= 0 {
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); err != nil {
			return err
		}
		c.values, c.left, c.levels, c.taken = c.page.Values(), int(c.page.NumValues()), c.page.DefinitionLevels(), 0
	}
	return nil
}

// take passes over n cells. It returns their levels, and which of the page's values they have.
func (c *chunk) take(n int) (levels []byte, from, to int) {
	if len(c.levels) > 0 {
		levels, c.levels = c.levels[:n], c.levels[n:]
		n = bytes.Count(levels, []byte{c.present})
	}
	c.taken += n
	return levels, c.taken - n, c.taken
}

// A decoder turns a chunk's values into cells.
type decoder[T float64 | string] struct {
	cells      []T
	dictionary []T                        // the chunk's, converted once
	plain      func(*encoding.Values) []T // set if a page's values need no conversion
}

// read replaces the cells with the next rows. The usual pages, of doubles or of a dictionary's
// indices, are read in bulk: the library's boxed values take several times as long.
func (d *decoder[T]) read(c *chunk, rows int, convert func(parquet.Value) T, null T) error {
	d.cells = slices.Grow(d.cells[:0], rows)[:rows]
	for rest := d.cells; len(rest) > 0; {
		if err := c.turn(); err != nil {
			return err
		}
		cells, data := rest[:min(len(rest), c.left)], c.page.Data()
		rest, c.left = rest[len(cells):], c.left-len(cells)
		levels, from, to := c.take(len(cells))
		if dictionary := c.page.Dictionary(); dictionary != nil {
			entries := d.entries(dictionary, convert)
			for i, index := range slices.Clip(data.Int32())[from:to] {
				cells[i] = entries[index]
			}
			spread(cells, to-from, levels, c.present, null)
		} else if d.plain != nil {
			copy(cells, slices.Clip(d.plain(&data))[from:to])
			spread(cells, to-from, levels, c.present, null)
		} else if err := unbox(cells, c, convert, null); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder[T]) entries(dictionary parquet.Dictionary, convert func(parquet.Value) T) []T {
	if d.plain != nil {
		return d.plain(new(dictionary.Page().Data()))
	}
	for i := len(d.dictionary); i < dictionary.Len(); i++ {
		d.dictionary = append(d.dictionary, convert(dictionary.Index(int32(i))))
	}
	return d.dictionary
}

// spread moves the first count cells to the places whose level says that they are present.
func spread[T float64 | string](cells []T, count int, levels []byte, present byte, null T) {
	for i := len(cells) - 1; i >= count; i-- {
		if levels[i] == present {
			count--
			cells[i] = cells[count]
		} else {
			cells[i] = null
		}
	}
}

func unbox[T float64 | string](cells []T, c *chunk, convert func(parquet.Value) T, null T) error {
	for len(cells) > 0 {
		n, err := c.values.ReadValues(c.buffer[:min(len(c.buffer), len(cells))])
		for i, v := range c.buffer[:n] {
			if cells[i] = null; !v.IsNull() {
				cells[i] = convert(v)
			}
		}
		if cells = cells[n:]; err != nil && (err != io.EOF || len(cells) > 0) {
			return err
		} else if n == 0 {
			return io.ErrNoProgress
		}
	}
	return nil
}
