package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReductions(t *testing.T) {
	reduce := func(x, y []float64) []float64 { return []float64{Dot(x, y), Sum(x), MaxAbs(x)} }
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range longest {
			x, y, want := fenced(t, rng, n), fenced(t, rng, n), make([]float64, 3)
			for i, v := range x {
				want = []float64{want[0] + v*y[i], want[1] + v, max(want[2], math.Abs(v))}
			}
			requireNear(t, want, reduce(x, y), 1e-13)
			requireNear(t, reduce(x, y), reduce(moved(t, rng, x), moved(t, rng, y)), 0)
		}
	})
}

func TestMaxAbsFindsAnExtremeAnywhere(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, extreme := range []float64{-100, -inf, nan} {
			for i := range longest {
				x := fenced(t, rng, longest)
				x[i] = extreme
				requireNear(t, []float64{-extreme}, []float64{MaxAbs(x)}, 0)
			}
		}
	})
}

func TestMomentsSkipGapsAndUnweightedCells(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range longest {
			x, weight := fenced(t, rng, n), fenced(t, rng, n)
			want := []float64{0, 0, 0, inf, -inf}
			for i, w := range weight {
				switch x[i] += 10; {
				case rng.IntN(5) == 0:
					x[i] = nan
				case rng.IntN(5) == 0:
					x[i], weight[i] = inf, 0
				case w > 0:
					d := x[i] - 9
					want = []float64{want[0] + w, want[1] + w*d, want[2] + w*d*d, min(want[3], x[i]), max(want[4], x[i])}
				}
			}
			total, sum, squares, low, high := Moments(x, weight, 9)
			requireNear(t, want, []float64{total, sum, squares, low, high}, 1e-13)
		}
	})
}

func TestColumnsAreCentredBeforeTheyAreMultiplied(t *testing.T) {
	const far = 1e12 // folding this centre into the sum would cost twelve digits
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for rows := range 40 {
			for width := range 10 {
				z, u := fenced(t, rng, rows), fenced(t, rng, rows)
				g, w, centre := fenced(t, rng, width), fenced(t, rng, width), fenced(t, rng, width)
				columns, wantZ, wantG := make([][]float64, width), slices.Clone(z), make([]float64, width)
				for j := range columns {
					columns[j] = fenced(t, rng, rows)
					centre[j] += far
					for i := range rows {
						columns[j][i] += far
						wantZ[i] += w[j] * (columns[j][i] - centre[j])
						wantG[j] += u[i] * (columns[j][i] - centre[j])
					}
				}
				AddColumns(z, columns, centre, w)
				requireNear(t, wantZ, z, 1e-13)
				for _, ahead := range [][]float64{nil, z} {
					DotColumns(g, columns, centre, u, ahead)
					requireNear(t, wantG, g, 1e-13)
				}
			}
		}
	})
}

func TestSparseRows(t *testing.T) {
	const rows, cols, skipped = 40, 13, 3 // so few columns that rows repeat them
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		start := []int32{skipped}
		for i, n := range rng.Perm(rows) {
			start = append(start, start[i]+int32(n))
		}
		index, value := make([]int32, start[rows]), fenced(t, rng, int(start[rows]))
		z, u, g, w := fenced(t, rng, rows), fenced(t, rng, rows), fenced(t, rng, cols), fenced(t, rng, cols)
		wantZ, wantG := slices.Clone(z), slices.Clone(g)
		for i := range rows {
			for k := start[i]; k < start[i+1]; k++ {
				index[k] = rng.Int32N(cols)
				wantZ[i] += value[k] * w[index[k]]
				wantG[index[k]] += value[k] * u[i]
			}
		}
		AddSparse(z, start, index, value, w)
		ScatterSparse(g, start, index, value, u)
		requireNear(t, wantZ, z, 1e-13)
		requireNear(t, wantG, g, 1e-13)

		for i := range rows {
			if i%3 == 0 {
				u[i] = 0
				continue
			}
			for k := start[i]; k < start[i+1]; k++ {
				wantZ[i] += value[k] * w[index[k]]
			}
			for k := start[i]; k < start[i+1]; k++ {
				wantG[index[k]] += value[k] * u[i] * wantZ[i]
			}
		}
		ReflectSparse(g, z, start, index, value, w, u)
		requireNear(t, wantZ, z, 1e-13)
		requireNear(t, wantG, g, 1e-12)
		require.NotPanics(t, func() { AddSparse(nil, nil, nil, nil, nil) })
	})
}

func TestAllFiniteFindsAnyOtherValue(t *testing.T) {
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		require.True(t, AllFinite(nil))
		x := slices.Repeat([]float64{math.MaxFloat64}, 37)
		require.True(t, AllFinite(x))
		for i := range x {
			for _, x[i] = range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
				require.False(t, AllFinite(x))
			}
			x[i] = 1
		}
	})
}
