// Package sample copies some of a table's rows into a small table, of which every rank has the whole.
package sample

import (
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/terms"
)

// A Sample has a weight, a target and a value of the caller's for each of its rows, and their cells.
type Sample struct {
	Weight, Target, Value []float64
	// Sparse has each row's entries, if the table is a LIBSVM file's.
	Sparse []datasets.SparseRow

	source  design.Rows
	columns []*datasets.Column
	cells   [][]float64
}

// Take copies about most of a matrix's rows, with their cells of the named columns and any LIBSVM
// entries. value, unless it is nil, gives one for each of a tile's rows.
func Take(x *design.Matrix, most int, names []string, value func(*design.Tile) []float64) (*Sample, error) {
	s, table := &Sample{source: x.Rows()}, terms.TableOf(x.Rows())
	for _, name := range names {
		j, err := table.Find(name)
		if err != nil {
			return nil, err
		}
		s.columns = append(s.columns, &table.Columns()[j])
	}
	const position, target, own, others = 0, 1, 2, 3
	taken, err := x.Gather(most, others+len(names), func(t *design.Tile, loaded [][]float64) {
		loaded[position], loaded[target], loaded[own] = t.Scratch(), t.Target, t.Target
		for i := range t.Rows {
			loaded[position][i] = float64(table.Share().Before + t.First + i)
		}
		if value != nil {
			loaded[own] = value(t)
		}
		for j, c := range s.columns {
			loaded[others+j] = Cells(t, c)
		}
	})
	if err != nil {
		return nil, err
	}
	s.Weight, s.Target, s.Value, s.cells = taken.Weight, taken.Columns[target], taken.Columns[own], taken.Columns[others:]
	if table.SparseIndices() != nil {
		s.Sparse, err = entriesAt(x, taken.Columns[position])
	}
	return s, err
}

// Cells returns a tile's of a column, with a text's codes as numbers.
func Cells(t *design.Tile, c *datasets.Column) []float64 {
	if c.Kind != datasets.Text {
		return t.Numbers(c)
	}
	cells := t.Scratch()
	for i, code := range t.Codes(c) {
		cells[i] = float64(code)
	}
	return cells
}

func entriesAt(x *design.Matrix, positions []float64) ([]datasets.SparseRow, error) {
	table, rows := terms.TableOf(x.Rows()), make([]datasets.SparseRow, len(positions))
	err := x.Each(8, func(t *design.Tile) {
		first, stored := float64(table.Share().Before+t.First), t.Stored()
		for k, _ := slices.BinarySearch(positions, first); k < len(rows) && int(positions[k]-first) < t.Rows; k++ {
			i := int(positions[k] - first)
			rows[k].Value = slices.Clone(stored.Value[stored.Start[i]:stored.Start[i+1]])
			for _, j := range stored.Index[stored.Start[i]:stored.Start[i+1]] {
				rows[k].Index = append(rows[k].Index, table.SparseIndices()[j])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	shares, err := collective.Gather(x.Rows().Ranks, rows)
	for _, share := range shares {
		for k, row := range share {
			if row.Index != nil {
				rows[k] = row
			}
		}
	}
	return rows, err
}

// Rows returns the sample as a table of its own, with the given target.
func (s *Sample) Rows(target []float64) (design.Rows, error) {
	rows := design.Rows{Context: s.source.Context, Pool: s.source.Pool, WeightScale: 1}
	table, err := s.table(target)
	if err != nil {
		return rows, err
	}
	if rows.Table, rows.Target = table, &table.Columns()[0]; s.Sparse == nil {
		rows.Weight = &table.Columns()[1]
	}
	return rows, nil
}

func (s *Sample) table(target []float64) (*datasets.Table, error) {
	if s.Sparse != nil {
		for i, y := range target {
			s.Sparse[i].Label = y
		}
		return datasets.FromSparse(s.Sparse)
	}
	series := []datasets.Series{datasets.Numbers("(the target)", target), datasets.Numbers("(the weight)", s.Weight)}
	for j, c := range s.columns {
		series = append(series, Series(c, s.cells[j]))
	}
	return datasets.FromColumns(series...)
}

// Series returns some of a column's cells, of which a text's are its codes.
func Series(c *datasets.Column, cells []float64) datasets.Series {
	switch c.Kind {
	case datasets.Number:
		return datasets.Numbers(c.Name, cells)
	case datasets.Date:
		return datasets.Dates(c.Name, cells)
	}
	texts := make([]string, len(cells))
	for i, code := range cells {
		texts[i] = c.Levels[int(code)]
	}
	return datasets.Texts(c.Name, texts)
}
