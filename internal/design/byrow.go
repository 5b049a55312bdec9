package design

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A Row holds one row's encoded inputs, for methods that visit rows in any order.
type Row struct {
	dense []float64
	index []int32 // of the other inputs, counted from first
	value []float64
	first int
}

// ByRow returns each of the tile's rows, which outlive it. LIBSVM values that are in memory
// are shared, and all else is copied.
func (t *Tile) ByRow(rows []Row) {
	entries, first := t.sparse, t.layout.firstSparse
	if !t.layout.hasSparse || len(t.codes) > 0 || t.layout.sparse != nil || t.block == &t.spare {
		entries, first = t.Entries(), 0
		entries.Index, entries.Value = slices.Clone(entries.Index), slices.Clone(entries.Value)
	}
	l := t.layout
	dense := kernel.NewMatrix(t.Rows, l.dense())
	for j, raw := range t.dense {
		for i, v := range raw {
			dense.Data[i*dense.Stride+j] = (v - l.centre[j]) * l.factor[j]
		}
	}
	for i := range rows {
		from, to := entries.Start[i], entries.Start[i+1]
		rows[i] = Row{dense.Row(i), entries.Index[from:to], entries.Value[from:to], first}
	}
}

// RowsFit reports whether the table has left room for all its rows in that form.
func (m *Matrix) RowsFit() bool {
	const overhead = 200 // bytes in a Row and in what its user adds
	table, bytes := m.rows.Table, overhead+8*float64(m.DenseInputs())
	if table.Spilled() > 0 || len(m.layout.categories) > 0 {
		bytes += 12 * m.Entries
	}
	return bytes*float64(table.Rows()) <= float64(m.room())
}

// Dot returns the row's product with w.
func (r *Row) Dot(w []float64) float64 {
	z := [1]float64{kernel.Dot(r.dense, w)}
	kernel.AddSparse(z[:], []int32{0, int32(len(r.index))}, r.index, r.value, w[r.first:])
	return z[0]
}

// AddTo adds a times the row to w.
func (r *Row) AddTo(w []float64, a float64) {
	kernel.Axpy(w[:len(r.dense)], a, r.dense)
	kernel.ScatterSparse(w[r.first:], []int32{0, int32(len(r.index))}, r.index, r.value, []float64{a})
}

// Square returns the row's product with itself.
func (r *Row) Square() float64 { return kernel.Dot(r.dense, r.dense) + kernel.Dot(r.value, r.value) }
