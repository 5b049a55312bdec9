package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// longest is past two turns of the widest unrolled loop.
const longest = 75

var nan, inf = math.NaN(), math.Inf(1)

// onEachPath runs a test on every path that this CPU has.
func onEachPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	defer func(widest path) { active = widest }(active)
	for active = range widestPath() + 1 {
		t.Run(pathNames[active], func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

// fence is a NaN that no arithmetic yields. Test data lies between fences,
// so a stray read spoils a result and a stray write breaks a fence.
var fence = math.Float64frombits(0x7ff0_dead_beef_0001)

// fenced returns n normal deviates at a random alignment, and checks their fences when the test ends.
func fenced(t *testing.T, rng *rand.Rand, n int) []float64 {
	before := 8 + rng.IntN(8)
	all := slices.Repeat([]float64{fence}, before+n+32)
	x := all[before:][:n]
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	t.Cleanup(func() { requireFence(t, slices.Concat(all[:before], all[before+n:])) })
	return x
}

func requireFence(t *testing.T, x []float64) {
	if slices.ContainsFunc(x, func(v float64) bool { return math.Float64bits(v) != math.Float64bits(fence) }) {
		require.Fail(t, "a kernel wrote outside its slice")
	}
}

// moved returns a copy of x at another alignment.
func moved(t *testing.T, rng *rand.Rand, x []float64) []float64 {
	y := fenced(t, rng, len(x))
	copy(y, x)
	return y
}

// requireNear is exact for infinities and NaN. A tolerance of 0 demands equal values.
func requireNear(t *testing.T, want, got []float64, tolerance float64) {
	t.Helper()
	for i, w := range want {
		g := got[i]
		if g != w && !(math.IsNaN(g) && math.IsNaN(w)) && !(math.Abs(g-w)/(1+math.Abs(w)) <= tolerance) {
			require.Failf(t, "values differ", "element %d of %d: want %v, got %v", i, len(want), w, g)
		}
	}
}

func TestShortSlicesPanic(t *testing.T) {
	long, short := make([]float64, 9), make([]float64, 8, 9)
	for name, e := range elementwise {
		for i := 1; i < e.slices; i++ {
			arguments := slices.Repeat([][]float64{long}, e.slices)
			arguments[i] = short
			assert.Panics(t, func() { e.kernel(arguments) }, name)
		}
	}
	square, cut := NewMatrix(3, 3), Matrix{short, 3, 3, 3}
	for i, call := range []func(){
		func() { Dot(long, short) },
		func() { Moments(long, short, 0) },
		func() { StandardizeBy32(make([]float32, 9), long, 0, 1, short) },
		func() { AddColumns(long, [][]float64{long, short}, long, long) },
		func() { AddColumns(long, [][]float64{long}, nil, long) },
		func() { DotColumns(long, [][]float64{long, short}, long, long, nil) },
		func() { DotColumns(nil, [][]float64{long}, long, long, nil) },
		func() { AddSparse(long[:1], []int32{0, 9}, make([]int32, 9), short, long) },
		func() { ScatterSparse(long, []int32{0}, nil, nil, long[:1]) },
		func() { AddMul(square, square, cut) },
		func() { AddTMul(square, NewMatrix(3, 2), square) },
		func() { Multiply(square, square, square, Fused[float64]{Bias: long[:2]}) },
		func() { Multiply(square, square, square, Fused[float64]{Factor: short}) },
		func() { Activate(Tanh, long, short, long, nil) },
		func() { AddMulT(square, square, NewMatrix(3, 2)) },
		func() { AddGram(cut, square) },
		func() { AddGram32(square, Matrix32{make([]float32, 8), 3, 3, 3}) },
	} {
		assert.Panics(t, call, "call %d", i)
	}
}

func TestNothingAllocates(t *testing.T) {
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		assert.Zero(t, testing.AllocsPerRun(3, func() {
			var x, y, z [16]float64 // on the stack, unless a kernel lets them escape
			var narrow [16]float32
			a, c := Matrix{x[:], 4, 4, 4}, Matrix{z[:], 4, 4, 4}
			Axpy(y[:], Dot(x[:], y[:]), x[:])
			Softplus(y[:], z[:], x[:])
			AddColumns(z[:], [][]float64{x[:]}, y[:], y[:])
			DotColumns(z[:], [][]float64{x[:]}, y[:], y[:], x[:])
			Multiply(c, a, a, Fused[float64]{Bias: y[:], ReLU: true})
			AddColumnSums(y[:], Matrix32{narrow[:], 4, 4, 4})
			Activate(SiLU, x[:], y[:], z[:], nil)
			AddMulT(c, a, a)
			AddGram(c, a)
			AddGram32(c, Matrix32{narrow[:], 4, 4, 4})
		}))
	})
}
