package design

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A Packing copies some of a matrix's rows and inputs together in memory, for work that reads
// only those, many times over. Each copy takes the memory of the last.
type Packing struct {
	// Rows has the table's number for each row of the copy.
	Rows []int32

	dense                  kernel.Matrix // raw values, with a row for each input but the intercept
	entries                storage.Sparse
	weight, target, offset []float64
	workspace              *workspace
}

// PackedValues returns the most memory that a row of a subset takes, on average, in values.
func (m *Matrix) PackedValues(s *Subset) float64 {
	const others, perEntry = 4, 1.5
	return others + float64(s.dense) + perEntry*min(m.Entries-float64(m.DenseInputs()), float64(len(s.Inputs)-s.dense))
}

// Pack returns a subset of m's inputs, which must include any intercept, in the rows that have
// weight and that keep, unless it is nil, returns true for. The copy's means still divide by
// the Weight of all m's rows, and it is its own sample.
func (p *Packing) Pack(m *Matrix, s *Subset, keep func(row int) bool) (*Matrix, error) {
	p.Rows = p.Rows[:0]
	err := m.sum(nil, oneGroup, false, func(t *Tile, _ []float64) {
		for i, weight := range t.Weight {
			if weight > 0 && (keep == nil || keep(t.First+i)) {
				p.Rows = append(p.Rows, int32(t.First+i))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if err := p.fill(m, s); err != nil {
		return nil, err
	}
	if p.workspace == nil || len(p.workspace.tiles) != m.Workers() {
		p.workspace = newWorkspace(m.Workers())
	}
	view, totals := *m, []float64{float64(len(p.Rows)), float64(len(p.entries.Index))}
	err = m.rows.Sum(totals)
	view.rows.packed, view.blocks, view.layout, view.workspace = p, nil, p.layout(m.layout, s), p.workspace
	view.Count, view.Entries = int(totals[0]), float64(s.dense)+totals[1]/max(totals[0], 1)
	// A wide table's own tiles are so short that a kernel spends its time in starting.
	for view.tileRows < min(len(p.Rows), 2*panelRows) {
		view.tileRows *= 2
	}
	return &view, err
}

func (p *Packing) fill(m *Matrix, s *Subset) error {
	columns, count := s.Inputs[:s.dense], len(p.Rows)
	if m.Intercept() {
		columns = columns[1:]
	}
	stride := Stride(count&^7 + 8)
	p.dense = kernel.Matrix{Data: regrow(p.dense.Data, len(columns)*stride), Rows: len(columns), Cols: count, Stride: stride}
	p.weight, p.target, p.offset = resize(p.weight, count), resize(p.target, count), resize(p.offset, count)
	p.entries.Emptied()
	var rows []int32
	done := 0
	return m.Each(oneGroup, func(t *Tile) {
		from := done
		for rows = rows[:0]; done < count && int(p.Rows[done]) < t.First+t.Rows; done++ {
			rows = append(rows, p.Rows[done]-int32(t.First))
		}
		for place, j := range columns {
			gather(p.dense.Row(place)[from:], t.dense[j], rows)
		}
		gather(p.weight[from:], t.Weight, rows)
		if t.Target != nil {
			gather(p.target[from:], t.Target, rows)
		}
		if t.Offset != nil {
			gather(p.offset[from:], t.Offset, rows)
		}
		if s.dense < len(s.Inputs) {
			for _, i := range rows {
				t.appendEntries(&p.entries, s, int(i))
			}
		}
	})
}

// appendEntries adds a row to dst, of one row's levels and sparse values that are in a subset. They count from its first.
func (t *Tile) appendEntries(dst *storage.Sparse, s *Subset, row int) {
	var inputs []int32
	var values []float64
	if t.layout.hasSparse {
		from, to := t.sparse.Start[row], t.sparse.Start[row+1]
		inputs, values = t.sparse.Index[from:to], t.sparse.Value[from:to]
	}
	count, most, dense := len(dst.Index), len(t.codes)+len(inputs), int32(s.dense)
	index, value := slices.Grow(dst.Index, most)[:count+most], slices.Grow(dst.Value, most)[:count+most]
	put := func(place int32, v float64) {
		index[count], value[count] = place-dense, v
		count += int(1 + place>>31) // a place of −1 is overwritten, as a branch would be mispredicted
	}
	for c, codes := range t.codes {
		input := t.layout.categories[c].input[codes[row]]
		put(s.place[max(input, 0)]|input>>31, 1)
	}
	places := s.place[t.layout.firstSparse:]
	for e, input := range inputs {
		put(places[input], values[e])
	}
	dst.Index, dst.Value, dst.Start = index[:count], value[:count], append(dst.Start, int32(count))
}

// Columns returns the encoded values of a subset's inputs, one to a row, in the tile's scratch space.
func (t *Tile) Columns(s *Subset) kernel.Matrix {
	x := t.ScratchScores(len(s.Inputs))
	for place, j := range s.Inputs[:s.dense] {
		kernel.Standardize(x.Row(place), t.dense[j], t.layout.centre[j], t.layout.factor[j])
	}
	if s.dense < x.Rows {
		clear(x.Data[s.dense*x.Stride:])
		entries := t.ScratchSparse()
		for i := range t.Rows {
			t.appendEntries(entries.Emptied(), s, i)
			for e, j := range entries.Index {
				x.Row(s.dense + int(j))[i] = entries.Value[e]
			}
		}
	}
	return x
}

func (p *Packing) layout(from *layout, s *Subset) *layout {
	l := &layout{inputs: len(s.Inputs), intercept: from.intercept, firstSparse: s.dense, hasSparse: s.dense < len(s.Inputs)}
	for _, j := range s.Inputs[:s.dense] {
		l.centre, l.factor = append(l.centre, from.centre[j]), append(l.factor, from.factor[j])
	}
	l.numbers = []numbers{{count: p.dense.Rows, load: func(t *Tile, inputs [][]float64) {
		for j := range inputs {
			inputs[j] = p.dense.Row(j)[t.First:][:t.Rows]
		}
	}}}
	if l.hasSparse {
		l.sparse = []sparsePart{{load: func(t *Tile, _ *storage.Sparse) storage.Sparse {
			rows := p.entries
			rows.Start = rows.Start[t.First:][:t.Rows+1]
			return rows
		}}}
	}
	return l
}

// load is [Tile.load] for the copy, whose own row numbers the tile takes.
func (p *Packing) load(t *Tile, r *Rows, first int) {
	t.reset(first, min(t.capacity, len(p.Rows)-first))
	t.Weight, t.Target, t.Offset = p.weight[first:][:t.Rows], p.target[first:][:t.Rows], nil
	if r.HasOffset() {
		t.Offset = p.offset[first:][:t.Rows]
	}
	t.loadInputs()
}
