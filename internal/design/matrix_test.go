package design_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/terms"
)

// mixedData is a table with a timestamp, a number with gaps and a category, and the design
// matrix that it should give, written out cell by cell.
type mixedData struct {
	rows    design.Rows
	schema  *terms.Schema
	x       *mat.Dense
	weights []float64
}

func newMixedData(t *testing.T, n, threads int, baseline bool) mixedData {
	rng := rand.New(rand.NewPCG(uint64(n), 7))
	stamp, gappy, weights, kind := make([]float64, n), make([]float64, n), make([]float64, n), make([]string, n)
	for i := range n {
		stamp[i], gappy[i], weights[i] = 1.7e9+float64(rng.IntN(1000)), rng.NormFloat64(), float64(1+rng.IntN(3))
		if kind[i] = string(rune('a' + i%3)); i%5 == 1 {
			gappy[i] = math.NaN()
		}
	}
	table, err := datasets.FromColumns(datasets.Numbers("stamp", stamp), datasets.Texts("kind", kind),
		datasets.Numbers("gappy", gappy), datasets.Numbers("w", weights))
	require.NoError(t, err)
	c := table.Columns()
	d := mixedData{weights: weights, rows: design.Rows{Context: t.Context(), Table: table, Pool: parallel.New(threads), Weight: &c[3], WeightScale: 1}}
	d.schema, err = terms.Learn(d.rows, terms.Usual(table, []*datasets.Column{&c[0], &c[1], &c[2]}))
	require.NoError(t, err)
	d.schema.Centred, d.schema.Scaled = true, true
	d.schema.SetBaselines(baseline, false)

	levels := []string{"a", "b", "c"}[3-d.schema.Terms[1].Size().Levels:]
	d.x = mat.NewDense(n, 4+len(levels), nil)
	stamps, gaps := standardized(stamp, weights), standardized(gappy, weights)
	for i := range n {
		d.x.Set(i, 0, 1)
		d.x.Set(i, 1, stamps[i])
		d.x.Set(i, 2, gaps[i])
		if math.IsNaN(gappy[i]) {
			d.x.Set(i, 3, 1)
		}
		if level := slices.Index(levels, kind[i]); level >= 0 {
			d.x.Set(i, 4+level, 1)
		}
	}
	return d
}

// standardized is the two-pass formula, with gaps at the mean.
func standardized(x, weights []float64) []float64 {
	var sum, seen, squares float64
	for i, v := range x {
		if !math.IsNaN(v) {
			sum, seen = sum+weights[i]*(v-x[0]), seen+weights[i]
		}
	}
	out := make([]float64, len(x))
	for i, v := range x {
		if !math.IsNaN(v) {
			out[i] = v - x[0] - sum/seen
			squares += weights[i] * out[i] * out[i]
		}
	}
	kernel.Scale(out, math.Sqrt(kernel.Sum(weights)/squares), out)
	return out
}

func TestProductsMatchTheDenseMatrix(t *testing.T) {
	for _, n := range []int{3, 64, 5003} {
		for _, outputs := range []int{1, 3} {
			t.Run(fmt.Sprint(n, " rows, ", outputs, " outputs"), func(t *testing.T) {
				d := newMixedData(t, n, 2, outputs == 1)
				m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 256})
				require.NoError(t, err)
				w := make([]float64, m.Inputs()*outputs)
				for i := range w {
					w[i] = math.Sin(float64(i + 1))
				}
				got := make([]float64, len(w))
				require.NoError(t, m.Sum(got, 1000, func(tile *design.Tile, sums []float64) {
					z := tile.ScratchScores(outputs)
					tile.Mul(z, w)
					tile.AddMulT(sums, z)
				}))
				var want mat.Dense
				want.Product(d.x.T(), d.x, mat.NewDense(m.Inputs(), outputs, w))
				assert.InDeltaSlice(t, want.RawMatrix().Data, got, 1e-8*float64(n))
			})
		}
	}
}

func TestInputsByRowMatchTheDenseMatrix(t *testing.T) {
	d := newMixedData(t, 300, 1, false)
	m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 128})
	require.NoError(t, err)
	require.NoError(t, m.Each(1, func(tile *design.Tile) {
		assert.True(t, tile.FewLevels())
		for i := range tile.Rows {
			want := d.x.RawRowView(tile.First + i)
			assert.InDeltaSlice(t, want, slices.Concat(design.DenseRows[float64](tile).Row(i), design.LevelRows[float64](tile).Row(i)), 1e-8)
			assert.InDeltaSlice(t, want, slices.Concat(design.DenseRows[float32](tile).Row(i), design.LevelRows[float32](tile).Row(i)), 1e-6)
		}
	}))
}

func TestGramMatchesTheDenseMatrix(t *testing.T) {
	d := newMixedData(t, 3001, 2, false)
	m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 64})
	require.NoError(t, err)
	var want mat.Dense
	want.Product(d.x.T(), mat.NewDiagDense(len(d.weights), d.weights), d.x)
	want.Scale(1/kernel.Sum(d.weights), &want)

	inputs := []int{0, 2, 3, 4, 6}
	got := make([]float64, len(inputs)*len(inputs)+m.Inputs())
	require.NoError(t, m.MeanGram(got, m.Subset(inputs), func(tile *design.Tile, squares []float64) []float64 {
		tile.AddSquares(squares, tile.Weight)
		return tile.Weight
	}))
	for a, i := range inputs {
		for b, j := range inputs[:a+1] {
			assert.InDelta(t, want.At(i, j), got[a*len(inputs)+b], 1e-9)
		}
	}
	for j, square := range got[len(inputs)*len(inputs):] {
		assert.InDelta(t, want.At(j, j), square, 1e-9)
	}
}

func TestSumsHaveTheSameBitsOnAnyThreads(t *testing.T) {
	var first []float64
	for _, threads := range []int{1, 2, 7} {
		d := newMixedData(t, 40_000, threads, false)
		m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 128})
		require.NoError(t, err)
		sums := make([]float64, 300_000) // too large for all groups to have a buffer at once
		require.NoError(t, m.Mean(sums, 1e6, func(tile *design.Tile, sums []float64) { tile.AddSquares(sums, tile.Weight) }))
		if first == nil {
			first = sums
		}
		assert.Equal(t, first[:m.Inputs()], sums[:m.Inputs()])
		assert.InDelta(t, 1, sums[1], 1e-9)
	}
}

func TestAPassEndsWithItsContext(t *testing.T) {
	d := newMixedData(t, 100, 1, false)
	ctx, cancel := context.WithCancel(t.Context())
	d.rows.Context = ctx
	m, err := d.schema.Matrix(d.rows, design.Shape{})
	require.NoError(t, err)
	cancel()
	assert.ErrorIs(t, m.Mean(make([]float64, 1), 1, func(*design.Tile, []float64) {}), context.Canceled)
}

func TestSchemaComesFromTheMaskedRowsAlone(t *testing.T) {
	table, err := datasets.FromColumns(
		datasets.Numbers("x", []float64{1e12, 1, 3, math.NaN()}),
		datasets.Numbers("same", []float64{5, 0.1, 0.1, 7}),
		datasets.Texts("c", []string{"far", "a", "b", ""}))
	require.NoError(t, err)
	rows, c := design.Rows{Context: t.Context(), Table: table}, table.Columns()
	rows.Exclude(0)
	rows.Exclude(3)
	schema, err := terms.Learn(rows, terms.Usual(table, []*datasets.Column{&c[0], &c[1], &c[2]}))
	require.NoError(t, err)
	assert.Equal(t, []terms.Term{
		terms.Number{Column: "x", Mean: 2, Deviation: 1},
		terms.Number{Column: "same", Mean: 0.1, Deviation: 1},
		terms.Category{Column: "c", Levels: []string{"a", "b"}, Shares: []float64{0.5, 0.5}},
	}, schema.Terms)
}

func TestSampleSpansTheTable(t *testing.T) {
	d := newMixedData(t, 100_000, 1, false)
	m, err := d.schema.Matrix(d.rows, design.Shape{})
	require.NoError(t, err)
	sample, err := m.Sample(4)
	require.NoError(t, err)
	var tenths [10]float64
	require.NoError(t, sample.Sum(tenths[:], 1, func(tile *design.Tile, sums []float64) { sums[tile.First/10_000]++ }))
	assert.InEpsilon(t, 25_000, sample.Count, 0.1)
	assert.Positive(t, tenths[0]+tenths[1])
	assert.Positive(t, tenths[8]+tenths[9])
}

func TestSquaresByScoreMatchTheDenseMatrix(t *testing.T) {
	d := newMixedData(t, 1001, 2, false)
	m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 64})
	require.NoError(t, err)
	got := make([]float64, 2*m.Inputs())
	require.NoError(t, m.Sum(got, 1000, func(tile *design.Tile, sums []float64) {
		weights := tile.ScratchScores(2)
		copy(weights.Row(0), tile.Weight)
		kernel.Scale(weights.Row(1), 3, tile.Weight)
		tile.AddSquaresByScore(sums, weights)
	}))
	var gram mat.Dense
	gram.Product(d.x.T(), mat.NewDiagDense(len(d.weights), d.weights), d.x)
	for j := range m.Inputs() {
		assert.InDeltaSlice(t, []float64{gram.At(j, j), 3 * gram.At(j, j)}, got[2*j:][:2], 1e-8)
	}
}

func TestTheAverageEffectFollowsTheWeightsFromPassToPass(t *testing.T) {
	d := newMixedData(t, 3, 1, false)
	table, err := datasets.FromColumns(datasets.Texts("kind", []string{"new"}))
	require.NoError(t, err)
	schema := &terms.Schema{Terms: d.schema.Terms[1:2]}
	m, err := schema.Matrix(design.Rows{Context: t.Context(), Table: table, Pool: parallel.New(1)}, design.Shape{})
	require.NoError(t, err)
	w := make([]float64, m.Inputs())
	for level := range w {
		w[level] = 1
		require.NoError(t, m.Each(1, func(tile *design.Tile) {
			z := tile.ScratchScores(1)
			tile.Mul(z, w)
			assert.InDelta(t, kernel.Sum(d.weights[:level+1])/kernel.Sum(d.weights), z.Data[0], 1e-15)
			assert.InDelta(t, z.Data[0], kernel.Dot(w, design.LevelRows[float64](tile).Row(0)), 1e-15)
		}))
	}
}

func TestANarrowedMatrixKeepsItsInputsValues(t *testing.T) {
	d := newMixedData(t, 300, 2, true)
	m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true})
	require.NoError(t, err)
	// The number with gaps comes with its indicator.
	for wanted, want := range map[int][]int{0: {0, 4, 5}, 1: {0, 1, 4, 5}, 3: {0, 2, 3, 4, 5}} {
		narrow, inputs := m.Narrowed(func(j int) bool { return j == wanted })
		require.Equal(t, want, inputs)
		w := waves(len(inputs))
		require.NoError(t, narrow.Each(1, func(tile *design.Tile) {
			z := tile.ScratchScores(1)
			tile.Mul(z, w)
			for i, score := range z.Row(0) {
				for place, j := range inputs {
					score -= w[place] * d.x.At(tile.First+i, j)
				}
				assert.InDelta(t, 0, score, 1e-9)
			}
		}))
	}
}
