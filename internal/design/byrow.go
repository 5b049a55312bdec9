package design

import "github.com/descent/descent/internal/kernel"

// A network's first layer takes its inputs with a row for each of the tile's, in either precision.

// A form is some of a tile's inputs, row by row. It is built on first use.
type form struct {
	memory []float64
	bytes  int // in each of its numbers, or 0 if it is not built
	stride int
}

// view returns the form's matrix, and whether that is yet to be filled.
func view[T kernel.Float](f *form, rows, cols int) (_ kernel.Grid[T], stale bool) {
	if stale = f.bytes != kernel.SizeOf[T](); stale {
		f.bytes, f.stride = kernel.SizeOf[T](), cols
		f.memory = resize(f.memory, ceilDiv(rows*cols*f.bytes, 8))
	}
	return kernel.Grid[T]{Data: kernel.View[T](f.memory), Rows: rows, Cols: cols, Stride: f.stride}, stale
}

// DenseRows returns the encoded dense inputs.
func DenseRows[T kernel.Float](t *Tile) kernel.Grid[T] {
	x, stale := view[T](&t.denseByRow, t.Rows, t.layout.dense())
	if stale {
		encodeRows(x, t)
	}
	return x
}

// encodeRows takes a few inputs at a time, which stay in the first cache until they are transposed.
func encodeRows[T kernel.Float](x kernel.Grid[T], t *Tile) {
	const few, ahead = 16, 4
	l, encoded, room := t.layout, t.Scratch(), kernel.View[T](t.ScratchScores(few).Data)
	for first := 0; first < x.Cols; first += few {
		inputs := kernel.Packed(room, min(few, x.Cols-first), t.Rows)
		for k := range inputs.Rows {
			j := first + k
			if j+ahead < x.Cols {
				kernel.Prefetch(t.dense[j+ahead])
			}
			kernel.Standardize(encoded, t.dense[j], l.centre[j], l.factor[j])
			kernel.Narrow(inputs.Row(k), encoded)
		}
		kernel.Transpose(x.Slice(0, t.Rows, first, first+inputs.Rows), inputs)
	}
}

// FewLevels reports whether the inputs that are not dense are all levels, and so few that a
// product with their [LevelRows] is quicker than picking rows of the weights.
func (t *Tile) FewLevels() bool {
	const perColumn = 16
	l := t.layout
	return t.HasEntries() && !l.hasSparse && t.postponed == nil && l.inputs-l.dense() <= perColumn*len(l.categories)
}

// LevelRows returns the inputs of the levels. A row with an unseen level has that column's shares.
func LevelRows[T kernel.Float](t *Tile) kernel.Grid[T] {
	first := t.layout.dense()
	x, stale := view[T](&t.levelsByRow, t.Rows, t.layout.inputs-first)
	if !stale {
		return x
	}
	clear(x.Data)
	for j, codes := range t.codes {
		c := &t.layout.categories[j]
		for i, code := range codes {
			if at := int(c.input[code]); at >= 0 {
				x.Data[i*x.Stride+at-first] = 1
			} else if at == Unseen {
				kernel.Narrow(x.Row(i)[c.first-first:][:len(c.Shares)], c.Shares)
			}
		}
	}
	return x
}
