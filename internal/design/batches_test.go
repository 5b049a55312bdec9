package design

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/parallel"
)

// numbered returns rows whose target is their number. Every third has no weight, and
// neither have those of the second block.
func numbered(t *testing.T, n, threads int) (rows Rows, weighted []int) {
	number, weight := make([]float64, n), make([]float64, n)
	for i := range n {
		if number[i] = float64(i); i%3 != 1 && i/2048 != 1 {
			weight[i], weighted = float64(1+i%2), append(weighted, i)
		}
	}
	table, err := datasets.FromColumns(datasets.Numbers("y", number), datasets.Numbers("w", weight))
	require.NoError(t, err)
	c := table.Columns()
	return Rows{Context: t.Context(), Table: table, Pool: parallel.New(threads), Target: &c[0], Weight: &c[1], WeightScale: 1}, weighted
}

func newBatches(t *testing.T, rows Rows, size, budget int, seed uint64) *Batches {
	m, err := New(rows, Encoding{}, Shape{Intercept: true, TileRows: 128})
	require.NoError(t, err)
	b := m.Batches(size, seed)
	b.budget = budget
	return b
}

// members returns a batch's row numbers in order. A low cost keeps the work on one goroutine.
func members(t *testing.T, b *Batches, epoch, batch int) (rows []int) {
	require.NoError(t, b.Select(epoch, batch).Mean(nil, 0.001, func(tile *Tile, _ []float64) {
		for _, y := range tile.Target {
			rows = append(rows, int(y))
		}
	}))
	return rows
}

const smallWindow = 300_000

func TestAnEpochHasEachWeightedRowOnce(t *testing.T) {
	for _, c := range []struct{ rows, size int }{{1, 8}, {100, 1}, {100, 1 << 62}, {40_000, 250}, {40_000, 20_000}} {
		for _, budget := range []int{windowBytes, smallWindow, 1} {
			t.Run(fmt.Sprint(c, budget), func(t *testing.T) {
				rows, want := numbered(t, c.rows, 2)
				b := newBatches(t, rows, c.size, budget, 0)
				for epoch := range 2 {
					var got []int
					for batch := range b.PerEpoch {
						rows := members(t, b, epoch, batch)
						assert.LessOrEqual(t, len(rows), c.size)
						assert.InDelta(t, len(want)/b.PerEpoch, len(rows), 1)
						got = append(got, rows...)
					}
					assert.True(t, slices.Equal(want, slices.Sorted(slices.Values(got))))
				}
			})
		}
	}
}

func TestABatchDependsOnItsSeedEpochAndNumberAlone(t *testing.T) {
	rows, _ := numbered(t, 40_000, 1)
	want := members(t, newBatches(t, rows, 100, smallWindow, 7), 3, 200)

	rows.Pool = parallel.New(3)
	b := newBatches(t, rows, 100, smallWindow, 7)
	assert.NotEqual(t, want, members(t, b, 4, 200))
	assert.NotEqual(t, want, members(t, b, 3, 0))
	assert.Equal(t, want, members(t, b, 3, 200))
	assert.NotEqual(t, want, members(t, newBatches(t, rows, 100, smallWindow, 8), 3, 200))
}

func TestEveryBatchOfASortedTableSpansIt(t *testing.T) {
	const n, budget = 200_000, 1 << 20
	rows, _ := numbered(t, n, 2)
	b := newBatches(t, rows, 1000, budget, 0)
	for batch := range b.PerEpoch {
		var quarters [4]int
		for _, row := range members(t, b, 0, batch) {
			quarters[4*row/n]++
		}
		assert.InDeltaSlice(t, []int{250, 250, 250, 250}, quarters[:], 110)
	}
	assert.Greater(t, len(b.blocks), 3)
	assert.Less(t, 8*cap(b.window.records), budget*5/4)
}

func TestShuffleIsUniform(t *testing.T) {
	const draws = 6000
	seen := map[[3]int32]int{}
	for key := range uint64(draws) {
		var order [3]int32
		shuffle(order[:], Mix(key))
		seen[order]++
	}
	assert.Len(t, seen, 6)
	for _, times := range seen {
		assert.InDelta(t, draws/6, times, 120)
	}
}

// A twinRank has the same to add as this one, and counts how often.
type twinRank struct{ sums int }

func (*twinRank) Rank() int { return 0 }
func (*twinRank) Size() int { return 2 }

func (r *twinRank) Sum(values []float64) error {
	r.sums++
	for i := range values {
		values[i] *= 2
	}
	return nil
}

// Machines must all make the same reductions, however few of the rows one of them holds.
func TestEachBatchIsReducedOnceAcrossMachines(t *testing.T) {
	for _, local := range []int{1, 40_000} {
		rows, weighted := numbered(t, local, 1)
		other := new(twinRank)
		b := newBatches(t, rows, 1000, smallWindow, 0)
		b.matrix.rows.Ranks, _ = collective.Begin(t.Context(), other)
		b.PerEpoch = ceilDiv(len(weighted)+5000, 1000) // with the other machine's rows
		for batch := range b.PerEpoch {
			require.NoError(t, b.Select(0, batch).Mean(make([]float64, 1), 1, func(*Tile, []float64) {}))
		}
		assert.Equal(t, b.PerEpoch, other.sums)
	}
}

func TestRunsDealFromACommonCopyAsTheyWouldAlone(t *testing.T) {
	for _, budget := range []int{windowBytes, smallWindow} {
		rows, _ := numbered(t, 40_000, 2)
		m, err := New(rows, Encoding{}, Shape{Intercept: true, TileRows: 128})
		require.NoError(t, err)
		runs, err := m.Runs(2)
		require.NoError(t, err)
		require.NotNil(t, runs.common)
		split, err := NewSplit(rows, 1)
		require.NoError(t, err)
		kept, _ := split.Holdout(0.3)
		var dealt [2][]int
		for k, common := range []*window{runs.common, nil} {
			view, err := m.Alone(kept)
			require.NoError(t, err)
			b := view.Batches(100, 7).Among(&Runs{budget, common})
			for batch := range 2 * b.PerEpoch {
				dealt[k] = append(dealt[k], members(t, b, batch/b.PerEpoch, batch%b.PerEpoch)...)
			}
		}
		assert.True(t, slices.Equal(dealt[0], dealt[1]))
	}
}

func TestThinningDealsEachCopyToOneSide(t *testing.T) {
	const n, p = 4000, 0.1
	number := make([]float64, n)
	for i := range number {
		number[i] = float64(i)
	}
	for _, copies := range []float64{1, 20, 1e4} {
		table, err := datasets.FromColumns(datasets.Numbers("y", number), datasets.Numbers("n", slices.Repeat([]float64{copies}, n)))
		require.NoError(t, err)
		rows := Rows{Context: t.Context(), Table: table, Target: &table.Columns()[0], Frequency: &table.Columns()[1]}
		m, err := New(rows, Encoding{}, Shape{Intercept: true})
		require.NoError(t, err)
		kept, held, err := m.Thin(p, 1)
		require.NoError(t, err)

		own, total := make([]float64, n), make([]float64, n)
		require.NoError(t, held.Mean(nil, 1, func(tile *Tile, _ []float64) { copy(own[tile.First:], tile.Weight) }))
		for _, side := range []Portion{kept, held} {
			require.NoError(t, side.Batches(n, 0).Mean(nil, 1, func(tile *Tile, _ []float64) {
				for i, row := range tile.Target {
					total[int(row)] += tile.Weight[i]
				}
			}))
		}
		assert.InDeltaSlice(t, slices.Repeat([]float64{copies}, n), total, 1e-9)
		var variance float64
		for _, count := range own {
			variance += (count - p*copies) * (count - p*copies) / n
		}
		assert.InEpsilon(t, p*(1-p)*copies, variance, 0.15)
		assert.InEpsilon(t, p*copies*n, held.Weight, 0.15)
		assert.Equal(t, copies*n, kept.Copies+held.Copies)
	}
}
