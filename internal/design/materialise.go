package design

import (
	"slices"

	"github.com/descent/descent/internal/storage"
)

// Materialised returns a view that computes the sparse inputs once and keeps them, as computing
// a spline takes several times as long as multiplying by it. If they are many, it returns m.
// A row without weight may be given any inputs, so no view of the result may give it one.
func (m *Matrix) Materialised() (*Matrix, error) {
	const mostBytes, bytesPerEntry = 64 << 20, 12
	if !m.layout.hasSparse || bytesPerEntry*m.Entries*float64(m.rows.Total()) > float64(min(mostBytes, m.Room()/4)) {
		return m, nil
	}
	tiles, tileRows := make([]storage.Sparse, ceilDiv(m.rows.Table.Rows(), m.tileRows)), m.tileRows
	err := m.Each(100*m.Entries, func(t *Tile) {
		s := t.sparse
		from, to := s.Start[0], s.Start[t.Rows]
		s = storage.Sparse{Start: slices.Clone(s.Start), Index: slices.Clone(s.Index[from:to]), Value: slices.Clone(s.Value[from:to])}
		for i := range s.Start {
			s.Start[i] -= from
		}
		tiles[t.First/tileRows] = s
	})
	view, l := *m, *m.layout
	l.sparse = []sparsePart{{load: func(t *Tile, _ *storage.Sparse) storage.Sparse { return tiles[t.First/tileRows] }}}
	view.layout, view.workspace = &l, newWorkspace(m.Workers())
	return &view, err
}
