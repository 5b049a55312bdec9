package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fencedMatrix has fences between its rows as well.
func fencedMatrix(t *testing.T, rng *rand.Rand, rows, cols int) Matrix {
	stride := cols + rng.IntN(3)
	m := Matrix{fenced(t, rng, max(0, (rows-1)*stride+cols)), rows, cols, stride}
	for i := 1; i < rows; i++ {
		gap := m.Data[(i-1)*stride+cols : i*stride]
		for j := range gap {
			gap[j] = fence
		}
		t.Cleanup(func() { requireFence(t, gap) })
	}
	return m
}

func transposed(t *testing.T, rng *rand.Rand, m Matrix) Matrix {
	result := fencedMatrix(t, rng, m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			result.Row(j)[i] = v
		}
	}
	return result
}

// requireEntries checks that run takes each entry (i, j) of c from old to want(i, j, old).
func requireEntries(t *testing.T, c Matrix, lower bool, tolerance float64, run func(), want func(i, j int, old float64) float64) {
	t.Helper()
	expected := c
	expected.Data = slices.Clone(c.Data)
	run()
	for i := range c.Rows {
		row := expected.Row(i)
		if lower {
			row = row[:i+1]
		}
		for j, old := range row {
			row[j] = want(i, j, old)
		}
		requireNear(t, row, c.Row(i), tolerance)
	}
}

// plainProduct returns A·Bᵀ.
func plainProduct(a, b Matrix) [][]float64 {
	product := make([][]float64, a.Rows)
	for i := range product {
		product[i] = make([]float64, b.Rows)
		for j := range product[i] {
			other := b.Row(j)
			for k, v := range a.Row(i) {
				product[i][j] += v * other[k]
			}
		}
	}
	return product
}

// shapes returns rows, columns and depths that reach every edge of a tile and of a cache block.
func shapes(rng *rand.Rand) [][3]int {
	list := [][3]int{{64, 128, 50}, {7, 300, 260}, {101, 5, 1100}, {9, 1, 40}, {9, 1, 7}, {9, 1, 3}, {5, 9, 0}, {1, 1, 1}}
	for rows := range 14 {
		for cols := range longest / 2 {
			list = append(list, [3]int{rows, cols + rng.IntN(2)*longest/2, rng.IntN(36)})
		}
	}
	return list
}

func TestProducts(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, shape := range shapes(rng) {
			rows, cols, depth := shape[0], shape[1], shape[2]
			c, a, b := fencedMatrix(t, rng, rows, cols), fencedMatrix(t, rng, rows, depth), fencedMatrix(t, rng, depth, cols)
			aT, bT, bias := transposed(t, rng, a), transposed(t, rng, b), fenced(t, rng, cols)
			p := plainProduct(a, bT)
			check := func(run func(), want func(i, j int, old float64) float64) {
				requireEntries(t, c, false, 1e-12, run, want)
			}
			set := func(i, j int, _ float64) float64 { return p[i][j] }
			add := func(i, j int, old float64) float64 { return old + p[i][j] }

			check(func() { AddMul(c, a, b) }, add)
			check(func() { AddTMul(c, aT, b) }, add)
			check(func() { AddMulT(c, a, bT) }, add)
			check(func() { SubMulT(c, a, bT) }, func(i, j int, old float64) float64 { return old - p[i][j] })
			check(func() { SetMul(c, a, b) }, set)
			gate := fenced(t, rng, len(c.Data))
			check(func() { Multiply(c, a, b, Fused[float64]{Gate: gate}) }, func(i, j int, _ float64) float64 {
				return max(0, math.Copysign(1, gate[i*c.Stride+j])) * p[i][j]
			})
			check(func() { Multiply(c, a, b, Fused[float64]{Factor: gate}) }, func(i, j int, _ float64) float64 { return gate[i*c.Stride+j] * p[i][j] })
			check(func() { SetTMul(c, aT, b) }, set)
			check(func() { Multiply(c, a, b, Fused[float64]{Bias: bias}) }, func(i, j int, _ float64) float64 { return bias[j] + p[i][j] })
			check(func() { Multiply(c, a, b, Fused[float64]{Bias: bias, ReLU: true}) }, func(i, j int, _ float64) float64 { return max(0, bias[j]+p[i][j]) })
			requireEntries(t, Packed(bias, 1, cols), false, 1e-12, func() { AddColumnSums(bias, b) }, func(_, j int, old float64) float64 { return old + Sum(bT.Row(j)) })
		}
	})
}

func TestGram(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, shape := range shapes(rng) {
			rows, depth := shape[0], shape[2]
			c, a := fencedMatrix(t, rng, rows, rows), fencedMatrix(t, rng, rows, depth)
			narrow := Matrix32{make([]float32, len(a.Data)), rows, depth, a.Stride}
			for i, v := range a.Data {
				narrow.Data[i] = float32(v)
			}
			p := plainProduct(a, a)
			add := func(i, j int, old float64) float64 { return old + p[i][j] }
			requireEntries(t, c, true, 1e-12, func() { AddGram(c, a) }, add)
			requireEntries(t, c, true, 1e-4, func() { AddGram32(c, narrow) }, add)
		}
	})
}

// A row's prediction must not depend on the rows that share its tile.
func TestAnEntryDoesNotDependOnItsNeighbours(t *testing.T) {
	const rows, cols, depth = 13, 43, 150
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		a, b := fencedMatrix(t, rng, rows, depth), fencedMatrix(t, rng, depth, cols)
		bT := transposed(t, rng, b)
		outer, inner := NewMatrix(rows, cols), NewMatrix(rows, cols)
		AddMul(outer, a, b)
		AddMulT(inner, a, bT)
		for i := range rows {
			for j := range cols {
				alone := NewMatrix(2, 1)
				AddMul(alone.Slice(0, 1, 0, 1), a.Slice(i, i+1, 0, depth), b.Slice(0, depth, j, j+1))
				AddMulT(alone.Slice(1, 2, 0, 1), a.Slice(i, i+1, 0, depth), bT.Slice(j, j+1, 0, depth))
				requireNear(t, []float64{outer.Row(i)[j], inner.Row(i)[j]}, alone.Data, 0)
			}
		}
	})
}

func TestFusedReluKeepsNaN(t *testing.T) {
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		c := Matrix{[]float64{inf, inf, nan}, 1, 3, 3}
		Multiply(c, Matrix{[]float64{2}, 1, 1, 1}, Matrix{[]float64{nan, -1, 1}, 1, 3, 3}, Fused[float64]{ReLU: true})
		requireNear(t, []float64{nan, 0, 2}, c.Data, 0)
	})
}
