package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func singles(x []float64) []float32 { return Narrowed(new([]float32), x) }

// narrowed returns a copy in float32, in which fences are NaN.
func narrowed(m Matrix) Matrix32 { return Matrix32{singles(m.Data), m.Rows, m.Cols, m.Stride} }

func widened[T Float](x []T) []float64 { return Widened(new([]float64), x) }

func TestNarrowRoundsAndFlushes(t *testing.T) {
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		x := slices.Repeat([]float64{0.1, -1e-19, nan, 1e300, -3}, 5)
		want := slices.Repeat([]float64{float64(float32(0.1)), 0, nan, inf, -3}, 5)
		requireNear(t, want, widened(narrowed(Matrix{Data: x}).Data), 0)
	})
}

func TestProductsInFloat32MatchThoseInFloat64(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, s := range shapes(rng) {
			a, b, c := fencedMatrix(t, rng, s[0], s[2]), fencedMatrix(t, rng, s[2], s[1]), fencedMatrix(t, rng, s[0], s[1])
			aT, bT, c32 := transposed(t, rng, a), transposed(t, rng, b), narrowed(c)
			bias, other := fenced(t, rng, s[1]), fenced(t, rng, len(c.Data))
			for _, f := range []Fused[float64]{{}, {Bias: bias, ReLU: true}, {Add: true, Gate: other}, {Factor: other}} {
				Multiply(c, a, b, f)
				Multiply(c32, narrowed(a), narrowed(b), Fused[float32]{singles(f.Bias), f.Add, f.ReLU, singles(f.Gate), singles(f.Factor)})
				requireNear(t, c.Data, widened(c32.Data), 2e-4)
			}

			sums := Matrix{moved(t, rng, c.Data), c.Rows, c.Cols, c.Stride}
			AddTMul(c, aT, b)
			AddTMul(sums, narrowed(aT), narrowed(b))
			requireNear(t, c.Data, sums.Data, 2e-4)
			AddMulT(c, a, bT)
			AddMulT(sums, narrowed(a), narrowed(bT))
			requireNear(t, c.Data, sums.Data, 2e-4)
		}
	})
}

func TestTransposeInBothPrecisions(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, s := range shapes(rng) {
			m, got := fencedMatrix(t, rng, s[1], s[2]), fencedMatrix(t, rng, s[2], s[1])
			got32 := narrowed(got)
			requireEntries(t, got, false, 0, func() { Transpose(got, m) }, func(i, j int, _ float64) float64 { return m.Row(j)[i] })
			Transpose(got32, narrowed(m))
			requireNear(t, got.Data, widened(got32.Data), 1e-7)
		}
	})
}

func TestActivationsMatchTheirFormulasAndDifferences(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		checkActivations[float64](t, rng, 1e-14, 1e-7)
		checkActivations[float32](t, rng, 2e-6, 2e-5)
	})
}

func checkActivations[T Float](t *testing.T, rng *rand.Rand, inValue, inSlope float64) {
	for activation, f := range map[Activation]func(float64) float64{
		ReLU: func(z float64) float64 { return max(z, 0) }, Logistic: plainSigmoid, Tanh: math.Tanh,
		SiLU: func(z float64) float64 { return z * plainSigmoid(z) },
	} {
		for n := range 2 * longest {
			z, keep, a, slope := make([]T, n), make([]T, n*rng.IntN(2)), make([]T, n+1), make([]T, n+1)
			value, derivative := make([]float64, n+1), make([]float64, n+1)
			for i := range z {
				factor := 1.0
				if z[i] = T(rng.NormFloat64() * math.Pow(3, float64(i%5))); len(keep) > 0 {
					factor = float64(rng.IntN(3))
					keep[i] = T(factor)
				}
				at := float64(z[i])
				value[i], derivative[i] = factor*f(at), factor*(f(at+1e-6)-f(at-1e-6))/2e-6
			}
			Activate(activation, a[:n], slope, z, keep)
			requireNear(t, value, widened(a), inValue)
			requireNear(t, derivative, widened(slope), inSlope)
			Activate(activation, z, nil, z, keep)
			require.Equal(t, a[:n], z, "in place, and with no slopes")
		}
	}
}
