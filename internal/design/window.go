package design

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A window holds the weighted rows of some blocks, row by row, so that a tile of rows in
// any order is quick to gather.
type window struct {
	matrix Portion
	counts []int // of rows with weight, in each of the table's blocks
	single bool  // the dense inputs are kept encoded and in float32, and not raw

	blocks       []int
	firsts       []int       // each block's first record
	records      []float64   // a row's dense inputs, weight, target, offset and codes
	width        int         // of a record
	raw, encoded int         // the part of that which the dense inputs take; one of the two is 0
	sparse       []sparseRow // for each record, over the memory in stores
	stores       []sparseRow // for each block
	task         func(worker, task int)

	// A window may hold no records, but the places of its rows in a common window. That one has
	// each record's row in its block.
	common          *window
	places, sources []int32

	order  []int32    // of the records
	spares []gathered // for each worker
}

type sparseRow struct {
	index []int32
	value []float64
}

// gathered is the memory that one worker moves rows through.
type gathered struct {
	kept    []int32
	records []float64
	codes   [][]int32
	sparse  storage.Sparse
}

// A record has these after its dense inputs, and then its codes.
const (
	weightField = iota
	targetField
	offsetField
	otherFields
)

func newWindow(m Portion, counts []int, single bool) *window {
	l := m.layout
	w := &window{matrix: m, counts: counts, single: single, raw: l.dense(), spares: make([]gathered, m.Workers())}
	if single {
		w.raw, w.encoded = 0, ceilDiv(l.dense(), 2)
	}
	w.width, w.task = w.raw+w.encoded+otherFields+len(l.categories), w.copyBlock
	return w
}

// rowBytes returns the memory that a row takes, on average.
func (w *window) rowBytes() int {
	bytes, l := 8*w.width+4, w.matrix.layout
	if l.hasSparse {
		bytes += 48 + 16*(int(w.matrix.Entries)-l.dense()-len(l.categories))
	}
	return bytes
}

// fill copies in the rows of the given blocks, unless they are there already.
func (w *window) fill(blocks []int) error {
	if slices.Equal(blocks, w.blocks) {
		return nil
	}
	rows := 0
	w.blocks, w.firsts = append(w.blocks[:0], blocks...), w.firsts[:0]
	for _, block := range blocks {
		w.firsts = append(w.firsts, rows)
		rows += w.counts[block]
	}
	if w.order = resize(w.order, rows); w.common != nil {
		w.pick(blocks)
		return nil
	}
	if rows*w.width > len(w.records) {
		w.records = storage.Floats(cap(w.order) * w.width)
	}
	if w.matrix.layout.hasSparse {
		w.sparse, w.stores = resize(w.sparse, rows), resize(w.stores, len(blocks))
	}
	w.matrix.rows.Pool.Run(len(blocks), w.task)
	err := w.matrix.takeError()
	if err != nil {
		w.blocks = nil
	}
	return err
}

// resize leaves room to spare, as windows differ a little in size.
func resize[T float64 | int32 | sparseRow](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/16+1)
	}
	return s[:n]
}

func (w *window) copyBlock(worker, task int) {
	m, record := w.matrix, w.firsts[task]
	t, table := m.tile(worker), m.rows.Table
	if m.layout.hasSparse {
		// Rows point into their store, so each array that it outgrew would stay alive.
		entries := int(float64(w.counts[w.blocks[task]]) * m.Entries)
		w.stores[task] = sparseRow{resize(w.stores[task].index, entries)[:0], resize(w.stores[task].value, entries)[:0]}
	}
	first := w.blocks[task] * storage.Of(table).BlockRows()
	for row := first; row < min(first+storage.Of(table).BlockRows(), table.Rows()); row += m.tileRows {
		if err := t.load(&m.rows, row, true); err != nil {
			m.errs[worker] = err
			return
		}
		if m.thin != nil {
			m.thin(t)
		}
		kept := w.copyTile(w.records[record*w.width:], t)
		if m.layout.hasSparse {
			copySparse(w.sparse[record:], &w.stores[task], t.sparse, kept)
		}
		if w.sources != nil {
			for r, i := range kept {
				w.sources[record+r] = int32(row-first) + i
			}
		}
		record += len(kept)
	}
}

// copyTile writes a record for each of the tile's rows that has weight, and returns those rows.
func (w *window) copyTile(records []float64, t *Tile) []int32 {
	s := &w.spares[t.Worker]
	s.kept = s.kept[:0]
	for i, weight := range t.Weight {
		if weight > 0 {
			s.kept = append(s.kept, int32(i))
		}
	}
	fields := t.ScratchScores(w.width - w.encoded)
	raw := t.dense[:w.raw]
	for j, column := range raw {
		copy(fields.Row(j), column)
	}
	for j, column := range [otherFields][]float64{t.Weight, t.Target, t.Offset} {
		copy(fields.Row(len(raw)+j), column)
	}
	for j, codes := range t.codes {
		field := fields.Row(len(raw) + otherFields + j)
		for i, code := range codes {
			field[i] = float64(code)
		}
	}
	// Transposing writes all over its records, so it does that in cache.
	s.records = resize(s.records, t.Rows*w.width)
	kernel.Transpose(kernel.Packed(s.records, t.Rows, w.width).Slice(0, t.Rows, w.encoded, w.width), fields)
	if w.single {
		encodeRows(kernel.Grid[float32]{Data: kernel.View[float32](s.records), Rows: t.Rows, Cols: len(t.dense), Stride: 2 * w.width}, t)
	}
	for first, end := 0, 1; end <= len(s.kept); end++ {
		if end == len(s.kept) || s.kept[end] > s.kept[end-1]+1 { // long copies are the quickest
			copy(records[first*w.width:end*w.width], s.records[int(s.kept[first])*w.width:])
			first = end
		}
	}
	return s.kept
}

func copySparse(rows []sparseRow, store *sparseRow, from storage.Sparse, kept []int32) {
	for r, i := range kept {
		at := len(store.index)
		store.index = append(store.index, from.Index[from.Start[i]:from.Start[i+1]]...)
		store.value = append(store.value, from.Value[from.Start[i]:from.Start[i+1]]...)
		rows[r] = sparseRow{store.index[at:], store.value[at:]}
	}
}

// gather loads t with the given records.
func (w *window) gather(t *Tile, rows []int32) {
	if s := &w.spares[t.Worker]; w.common != nil {
		s.kept = resize(s.kept, len(rows))
		for i, row := range rows {
			s.kept[i] = w.places[row]
		}
		rows = s.kept
	}
	t.reset(-1, len(rows))
	fields := w.gatherDense(t, rows)
	t.Weight, t.Target, t.Offset = fields.Row(weightField), nil, nil
	if r := &w.matrix.rows; r.Class != nil || r.Target != nil {
		t.Target = fields.Row(targetField)
	}
	if w.matrix.rows.HasOffset() {
		t.Offset = fields.Row(offsetField)
	}
	w.gatherCodes(t, fields.Slice(otherFields, fields.Rows, 0, len(rows)))
	if t.layout.hasSparse {
		w.gatherSparse(t, rows)
	}
}

// gatherDense loads the dense inputs, and returns the records' other fields, one to a row.
func (w *window) gatherDense(t *Tile, rows []int32) (fields kernel.Matrix) {
	form := &t.denseByRow
	form.memory = resize(form.memory, len(rows)*w.width)
	records := kernel.Packed(form.memory, len(rows), w.width)
	kernel.GatherRows(records, w.records, rows)
	if w.single {
		form.bytes, form.stride = 4, 2*w.width
	}
	fields = t.ScratchScores(w.width - w.encoded)
	kernel.Transpose(fields, records.Slice(0, len(rows), w.encoded, w.width))
	t.dense = t.dense[:0]
	for j := range w.raw {
		t.dense = append(t.dense, fields.Row(j))
	}
	return fields.Slice(w.raw, fields.Rows, 0, len(rows))
}

func (w *window) gatherCodes(t *Tile, fields kernel.Matrix) {
	s := &w.spares[t.Worker]
	for j := range fields.Rows {
		if j == len(s.codes) {
			s.codes = append(s.codes, make([]int32, t.capacity))
		}
		t.codes[j] = s.codes[j][:t.Rows]
		for i, code := range fields.Row(j) {
			t.codes[j][i] = int32(code)
		}
	}
}

func (w *window) gatherSparse(t *Tile, rows []int32) {
	s := w.spares[t.Worker].sparse.Emptied()
	for _, r := range rows {
		s.Index, s.Value = append(s.Index, w.sparse[r].index...), append(s.Value, w.sparse[r].value...)
		s.Start = append(s.Start, int32(len(s.Index)))
	}
	t.sparse = *s
}
