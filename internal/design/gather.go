package design

import (
	"slices"

	"github.com/descent/descent/internal/collective"
)

// A Gathered holds the weights of some rows, and columns of values for them.
type Gathered struct {
	Weight  []float64
	Columns [][]float64
}

// Gather copies about most of the rows that have weight, or all if there are no more, to every
// rank. They are the same rows however they are shared. load is called for every tile, and points
// each of so many columns at a value for each row.
func (m *Matrix) Gather(most, width int, load func(t *Tile, columns [][]float64)) (Gathered, error) {
	every, before := max(1, ceilDiv(m.Count, most)), m.rows.Table.Share().Before
	type run struct {
		first int
		cells []float64 // of one tile's chosen rows, row by row
	}
	runs, loaded := make([][]run, m.Workers()), make([][][]float64, m.Workers())
	err := m.Each(8*float64(width), func(t *Tile) {
		if loaded[t.Worker] == nil {
			loaded[t.Worker] = make([][]float64, 1+width)
		}
		columns, own := loaded[t.Worker], run{first: before + t.First}
		columns[0], own.cells = t.Weight, make([]float64, 0, (t.Rows/every+1)*len(columns))
		load(t, columns[1:])
		for start := own.first / every * every; start < own.first+t.Rows; start += every {
			if i := sampled(start, every, 0) - own.first; i >= 0 && i < t.Rows && t.Weight[i] > 0 {
				for _, column := range columns {
					own.cells = append(own.cells, column[i])
				}
			}
		}
		if len(own.cells) > 0 {
			runs[t.Worker] = append(runs[t.Worker], own)
		}
	})
	var parts, byRank [][]float64
	for _, r := range slices.SortedFunc(slices.Values(slices.Concat(runs...)), func(a, b run) int { return a.first - b.first }) {
		parts = append(parts, r.cells)
	}
	if err == nil {
		byRank, err = collective.Gather(m.rows.Ranks, slices.Concat(parts...))
	}
	columns := make([][]float64, 1+width)
	for _, cells := range byRank {
		for j := range columns {
			columns[j] = slices.Grow(columns[j], len(cells)/len(columns))
		}
		for row := range slices.Chunk(cells, len(columns)) {
			for j, cell := range row {
				columns[j] = append(columns[j], cell)
			}
		}
	}
	return Gathered{columns[0], columns[1:]}, err
}
