package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func softplusValue(dst, x []float64) { Softplus(dst, make([]float64, len(x)), x) }
func softplusSlope(dst, x []float64) { Softplus(make([]float64, len(x)), dst, x) }

func TestFunctionsAreRightToAFewUlp(t *testing.T) {
	// Sizes spread from 1e-300 to 708, most of them near 1.
	anySize := func(rng *rand.Rand) float64 {
		return (2*rng.Float64() - 1) * []float64{math.Pow(10, -300*rng.Float64()), 1e-3, 1, 4, 40, 708}[rng.IntN(6)]
	}
	positive := func(rng *rand.Rand) float64 { return math.Exp(anySize(rng)) }
	cases := map[string]struct {
		kernel  func(dst, x []float64)
		formula func(float64) float64
		draw    func(*rand.Rand) float64
	}{
		"Exp":            {Exp, math.Exp, anySize},
		"Log":            {Log, math.Log, positive},
		"Tanh":           {Tanh.Apply, math.Tanh, anySize},
		"Sigmoid":        {Sigmoid, plainSigmoid, anySize},
		"Softplus":       {softplusValue, plainSoftplus, anySize},
		"Softplus slope": {softplusSlope, plainSigmoid, anySize},
	}
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		x, y := make([]float64, 50_000), make([]float64, 50_000)
		for name, c := range cases {
			for i := range x {
				x[i] = c.draw(rng)
			}
			c.kernel(y, x)
			worst := 0.0
			for i := range x {
				if want := c.formula(x[i]); y[i] != want {
					worst = max(worst, math.Abs(y[i]/want-1))
				}
			}
			assert.LessOrEqual(t, worst, 4*0x1p-52, name)
		}
	})
}

func TestFunctionsAtTheEndsOfTheirRanges(t *testing.T) {
	const huge, tiniest = math.MaxFloat64, math.SmallestNonzeroFloat64
	ends := []float64{-inf, -huge, -800, -708.5, 0, 800, huge, inf, nan, -nan}
	cases := []struct {
		kernel  func(dst, x []float64)
		x, want []float64
	}{
		{Exp, ends, []float64{0, 0, 0, 0, 1, inf, inf, inf, nan, nan}},
		{Tanh.Apply, ends, []float64{-1, -1, -1, -1, 0, 1, 1, 1, nan, nan}},
		{Sigmoid, ends, []float64{0, 0, 0, 0, 0.5, 1, 1, 1, nan, nan}},
		{softplusSlope, ends, []float64{0, 0, 0, 0, 0.5, 1, 1, 1, nan, nan}},
		{softplusValue, ends, []float64{0, 0, 0, 0, math.Ln2, 800, huge, inf, nan, nan}},
		{Exp, []float64{-708.39, 709.78, 709.79}, []float64{2.2394014988804677e-308, 1.7928227943945155e308, inf}},
		{Log, []float64{-inf, -1, -tiniest, 0, 1, inf, nan}, []float64{nan, nan, nan, -inf, 0, inf, nan}},
		{Log, []float64{tiniest, 0x1p-1023, 0x1p-1022, huge}, []float64{-1074 * math.Ln2, -1023 * math.Ln2, -1022 * math.Ln2, 1024 * math.Ln2}},
	}
	onEachPath(t, func(t *testing.T, _ *rand.Rand) {
		for _, c := range cases {
			got := make([]float64, len(c.x))
			c.kernel(got, c.x)
			for i, want := range c.want {
				if math.IsNaN(want) || math.IsInf(want, 0) || want == 0 {
					requireNear(t, c.want[i:i+1], got[i:], 0)
				} else {
					assert.InEpsilon(t, want, got[i], 1e-15, "at %v", c.x[i])
				}
			}
		}
	})
}
