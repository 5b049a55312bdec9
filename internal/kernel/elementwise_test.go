package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An elementwiseCase pairs a kernel with its formula, which updates one element of each slice.
// The first slices are the outputs, which are not read.
type elementwiseCase struct {
	slices, outputs int
	kernel          func(s [][]float64)
	formula         func(e []float64)
}

func unary(kernel func(dst, x []float64), formula func(x float64) float64) elementwiseCase {
	return elementwiseCase{2, 1, func(s [][]float64) { kernel(s[0], s[1]) }, func(e []float64) { e[0] = formula(e[1]) }}
}

func pairwise(kernel func(dst, x, y []float64), formula func(x, y float64) float64) elementwiseCase {
	return elementwiseCase{3, 1, func(s [][]float64) { kernel(s[0], s[1], s[2]) }, func(e []float64) { e[0] = formula(e[1], e[2]) }}
}

func plainSigmoid(x float64) float64  { return 1 / (1 + math.Exp(-x)) }
func plainSoftplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

var elementwise = map[string]elementwiseCase{
	"Exp":         unary(Exp, math.Exp),
	"Log":         unary(Log, math.Log),
	"Tanh":        unary(Tanh.Apply, math.Tanh),
	"Sigmoid":     unary(Sigmoid, plainSigmoid),
	"Relu":        unary(ReLU.Apply, func(x float64) float64 { return max(x, 0) }),
	"Scale":       unary(func(dst, x []float64) { Scale(dst, 3, x) }, func(x float64) float64 { return 3 * x }),
	"Standardize": unary(func(dst, x []float64) { Standardize(dst, x, 2, 3) }, func(x float64) float64 { return (x - 2) * 3 }),
	"Mul":         pairwise(Mul, func(x, y float64) float64 { return x * y }),
	"Add":         pairwise(Add, func(x, y float64) float64 { return x + y }),
	"Sub":         pairwise(Sub, func(x, y float64) float64 { return x - y }),
	"Max":         pairwise(Max, func(x, y float64) float64 { return max(x, y) }),
	"StandardizeBy": pairwise(func(dst, x, r []float64) { StandardizeBy(dst, x, 2, 3, r) },
		func(x, r float64) float64 { return (x - 2) * 3 * r }),
	"Axpy": {2, 0, func(s [][]float64) { Axpy(s[0], 3, s[1]) }, func(e []float64) { e[0] += 3 * e[1] }},
	"Softplus": {3, 2, func(s [][]float64) { Softplus(s[0], s[1], s[2]) },
		func(e []float64) { e[0], e[1] = plainSoftplus(e[2]), plainSigmoid(e[2]) }},
	"FillGaps": {3, 2, func(s [][]float64) { FillGaps(s[0], s[1], s[2], 7) }, func(e []float64) {
		if e[0], e[1] = e[2], 0; math.IsNaN(e[2]) {
			e[0], e[1] = 7, 1
		}
	}},
	"AdaGrad": {3, 0, func(s [][]float64) { AdaGrad(s[0], s[1], s[2], 0.01, 0.125) }, func(e []float64) {
		e[1] += e[2] * e[2]
		e[0] -= 0.01 * e[2] / (math.Sqrt(e[1]) + 0.125)
	}},
	"Adam": {4, 0, func(s [][]float64) { Adam(s[0], s[1], s[2], s[3], 0.5, 0.01, 0.75, 0.5, 0.125) }, func(e []float64) {
		e[1], e[2] = 0.75*e[1]+0.25*e[3], 0.5*e[2]+0.5*e[3]*e[3]
		e[0] = 0.5*e[0] - 0.01*e[1]/(math.Sqrt(e[2])+0.125)
	}},
}

// arguments returns random slices, sprinkled with awkward values.
func (e elementwiseCase) arguments(t *testing.T, rng *rand.Rand, n int) [][]float64 {
	awkward := []float64{0, math.Copysign(0, -1), 800, -800, inf, -inf, nan}
	s := make([][]float64, e.slices)
	for j := range s {
		s[j] = fenced(t, rng, n)
		for range n / 4 {
			s[j][rng.IntN(n)] = awkward[rng.IntN(len(awkward))]
		}
	}
	return s
}

// byElement applies update to a copy of each element of s in turn.
func byElement(s [][]float64, update func(e []float64)) [][]float64 {
	results, e := make([][]float64, len(s)), make([]float64, len(s))
	for i := range s[0] {
		for j := range s {
			e[j] = s[j][i]
		}
		update(e)
		for j := range s {
			results[j] = append(results[j], e[j])
		}
	}
	return results
}

func TestElementwiseKernelsFollowTheirFormulasWhereverAnElementLies(t *testing.T) {
	for name, e := range elementwise {
		t.Run(name, func(t *testing.T) {
			onEachPath(t, func(t *testing.T, rng *rand.Rand) {
				for n := range longest {
					s := e.arguments(t, rng, n)
					want := byElement(s, e.formula)
					alone := byElement(s, func(one []float64) { e.kernel(slices.Collect(slices.Chunk(one, 1))) })
					e.kernel(s)
					for j := range s {
						requireNear(t, want[j], s[j], 1e-14)
						requireNear(t, alone[j], s[j], 0)
					}
				}
			})
		})
	}
}

func TestOutputsMayOverwriteInputs(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, e := range elementwise {
			for output := range e.outputs {
				for input := e.outputs; input < e.slices; input++ {
					apart := e.arguments(t, rng, longest)
					e.kernel(apart)
					shared := byElement(apart, func([]float64) {})
					shared[output] = shared[input]
					e.kernel(shared)
					for j := range e.outputs {
						requireNear(t, apart[j], shared[j], 0)
					}
				}
			}
		}
	})
}

func TestStandardizeBy32(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range longest {
			x, r := fenced(t, rng, n), fenced(t, rng, n)
			want, got := make([]float32, n+16), make([]float32, n+16)
			for i := range x {
				want[i] = float32((x[i] - 2) * 3 * r[i])
			}
			StandardizeBy32(got[:n], x, 2, 3, r)
			require.Equal(t, want, got)
		}
	})
}

func TestAdamTakesADeadUnitToZeroWithoutSubnormals(t *testing.T) {
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		x, m, v, grad := []float64{1, 1}, []float64{1, -1}, []float64{1, 1}, []float64{0, 1e-160}
		for range 1200 {
			Adam(x, m, v, grad, 1, 1e-3, 0.5, 0.5, 1e-8)
			for _, average := range slices.Concat(m, v) {
				require.Equal(t, flush(average, smallestNormal), average)
			}
		}
		assert.Equal(t, []float64{0, 0, 0, 0}, slices.Concat(m, v))
	})
}
