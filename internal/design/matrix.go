package design

import (
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A Matrix is a table seen through an encoding: a weighted row of inputs for each of
// its rows. One goroutine at a time may use a Matrix and the views taken of it.
type Matrix struct {
	rows     Rows
	layout   *layout
	tileRows int
	blocks   []int // the blocks of a sample; nil for all
	*workspace

	// Count is the number of rows with a positive weight on all machines, and Weight
	// their total weight. Entries is the mean number of stored inputs in a row.
	Count   int
	Weight  float64
	Entries float64
}

// Shape holds the choices that a Matrix leaves to its user.
type Shape struct {
	// Intercept adds input 0, which is always 1.
	Intercept bool
	// TileRows is a power of two that limits a tile's rows; 0 allows a whole block.
	TileRows int
}

// New returns the matrix of rows under an encoding that was made for their table.
func New(rows Rows, encoding Encoding, shape Shape) (*Matrix, error) {
	m := &Matrix{rows: rows, layout: newLayout(encoding, shape.Intercept), tileRows: storage.Of(rows.Table).BlockRows()}
	for shape.TileRows > 0 && m.tileRows > shape.TileRows || m.tileRows >= 2*max(rows.Table.Rows(), 8) {
		m.tileRows /= 2
	}
	m.workspace = newWorkspace(rows.Pool.Workers())
	return m, m.weigh()
}

// With returns a view of the same table with other weights or targets.
func (m *Matrix) With(rows Rows) (*Matrix, error) {
	view := *m
	view.rows = rows
	return &view, view.weigh()
}

// Alone is With for a view that runs on the calling goroutine, while others use the matrix.
func (m *Matrix) Alone(rows Rows) (*Matrix, error) {
	view := *m
	rows.Pool, rows.Spare, view.workspace = nil, nil, newWorkspace(1)
	return view.With(rows)
}

// Bare returns the same rows with the intercept as their only input.
func (m *Matrix) Bare() *Matrix {
	bare := *m
	bare.layout, bare.workspace, bare.Entries = newLayout(Encoding{}, true), newWorkspace(m.Workers()), 1
	return &bare
}

// Recentred returns the same rows with centre[j], in encoded units, further subtracted from
// dense input j. The view has its own workspace.
func (m *Matrix) Recentred(centre []float64) *Matrix {
	l := *m.layout
	l.centre = slices.Clone(l.centre)
	for j := range l.centre {
		l.centre[j] += centre[j] / l.factor[j]
	}
	view := *m
	view.layout, view.workspace = &l, newWorkspace(m.Workers())
	return &view
}

// Sample returns a view of about one block in every, spread across the table. Real
// files are sorted and periodic, so the place within each stretch varies.
func (m *Matrix) Sample(every int) (*Matrix, error) {
	if every <= 1 || m.rows.packed != nil {
		return m, nil
	}
	view := *m
	view.blocks = []int{}
	blocks := storage.Of(m.rows.Table).Blocks()
	if m.blocks != nil {
		blocks = len(m.blocks)
	}
	for first := 0; first < blocks; first += every {
		block := sampled(first, every, m.rows.Ranks.Rank())
		if block >= blocks {
			break
		}
		if m.blocks != nil {
			block = m.blocks[block]
		}
		view.blocks = append(view.blocks, block)
	}
	return &view, view.weigh()
}

// sampled picks a block of the stretch that begins at first. Each rank has a choice of its own.
func sampled(first, every, rank int) int {
	return first + int(Mix(uint64(first)+uint64(rank)<<40)%uint64(every))
}

// SteadySample is Sample of a whole matrix, with the same rows however they are shared among
// ranks. It suits what an answer depends on, and costs up to twice as much there.
func (m *Matrix) SteadySample(every int) (*Matrix, error) {
	if every <= 1 || m.rows.Ranks == nil {
		return m.Sample(every)
	}
	table, view := m.rows.Table, *m
	view.blocks, view.rows.Mask = []int{}, NewMask(table.Rows())
	before, size := table.Share().Before, storage.Of(table).BlockRows()
	for first := before / size / every * every; first*size < before+table.Rows(); first += every {
		start := sampled(first, every, 0)*size - before
		for row := max(start, 0); row < min(start+size, table.Rows()); row++ {
			if m.rows.Mask.Has(row) {
				view.rows.Mask.Add(row)
				view.blocks = append(view.blocks, row/size)
			}
		}
		view.blocks = slices.Compact(view.blocks)
	}
	return &view, view.weigh()
}

// weigh sets Count, Weight and Entries.
func (m *Matrix) weigh() error {
	var sums [4]float64
	err := m.sum(sums[:], 4, false, func(t *Tile, sums []float64) {
		sums[0] += float64(countPositive(t.Weight))
		sums[1] += kernel.Sum(t.Weight)
		if m.layout.hasSparse {
			if len(t.whole().Sparse.Index) == 0 { // computing entries takes as long as a product, so a few rows stand for all
				t.Rows = (t.Rows + 31) / 32
			}
			sums[2] += float64(t.Rows)
			t.loadSparse()
			sums[3] += float64(t.sparse.Start[t.Rows] - t.sparse.Start[0])
		}
	})
	m.Count, m.Weight = int(sums[0]), sums[1]
	m.Entries = float64(m.layout.dense()+len(m.layout.categories)) + sums[3]/max(sums[2], 1)
	return err
}

// Rows returns the weights and targets.
func (m *Matrix) Rows() Rows { return m.rows }

// Inputs returns the number of inputs, with the intercept.
func (m *Matrix) Inputs() int { return m.layout.inputs }

// DenseInputs returns how many of the inputs, from the first on, are stored densely.
func (m *Matrix) DenseInputs() int { return m.layout.dense() }

// Transform returns what an input's raw value has subtracted, and is then multiplied by.
func (m *Matrix) Transform(input int) (centre, factor float64) {
	if input >= m.layout.dense() {
		return 0, 1
	}
	return m.layout.centre[input], m.layout.factor[input]
}

// LargestFactor returns the longest run of inputs of which a row has at most one that is not
// zero: the levels of the largest category. Without one it returns 0, 0.
func (m *Matrix) LargestFactor() (first, count int) {
	for _, c := range m.layout.categories {
		if len(c.Shares) > count {
			first, count = c.first, len(c.Shares)
		}
	}
	return first, count
}

// Intercept reports whether input 0 is the intercept.
func (m *Matrix) Intercept() bool { return m.layout.intercept }

// TileRows returns the most rows that a tile has.
func (m *Matrix) TileRows() int { return m.tileRows }

// Workers returns the number of tiles that may be in use at once.
func (m *Matrix) Workers() int { return len(m.tiles) }

// Mismatch counts the cells of a text column that are not among the known levels.
type Mismatch struct {
	Column string
	// Respelled cells equal a known level up to case or a final period. Unseen ones do not.
	Respelled, Unseen int
}

// String says what became of the cells.
func (m Mismatch) String() string {
	var parts []string
	if m.Respelled > 0 {
		parts = append(parts, fmt.Sprintf("%d matched a known level up to case or a final period", m.Respelled))
	}
	if m.Unseen > 0 {
		parts = append(parts, fmt.Sprintf("%d had an unseen level and got the column's average effect", m.Unseen))
	}
	return fmt.Sprintf("Of the cells in %q, %s.", m.Column, strings.Join(parts, ", and "))
}

// Mismatches counts such cells among the rows with a positive weight.
func (m *Matrix) Mismatches() ([]Mismatch, error) {
	var found []Mismatch
	for _, c := range m.layout.inexact {
		var counts [2]float64
		err := m.sum(counts[:], 4, false, func(t *Tile, counts []float64) {
			for i, code := range c.Codes(t) {
				switch {
				case t.Weight[i] == 0:
				case c.Respelled != nil && c.Respelled[code]:
					counts[0]++
				case c.Level[code] == Unseen:
					counts[1]++
				}
			}
		})
		if err != nil {
			return nil, err
		}
		if counts != [2]float64{} {
			found = append(found, Mismatch{c.name, int(counts[0]), int(counts[1])})
		}
	}
	return found, nil
}

// Mix is the finaliser of SplitMix64, a bijection that scatters nearby numbers.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
