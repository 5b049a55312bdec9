package optimizers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

func TestDifferencesMatchTheGradient(t *testing.T) {
	for seed := range uint64(20) {
		rng := seeded(seed)
		x, dir, got := gaussian(rng, 2), gaussian(rng, 2), zeros(2)
		x[0] *= math.Pow(10, -float64(seed))
		want := gradientOf(rosenbrock, x)
		opt.Gradient(got, rosenbrock.Func, x)
		assert.InDeltaSlice(t, want, got, 1e-7*norm(want))
		assert.InDelta(t, dot(want, dir), opt.DirectionalDerivative(rosenbrock.Func, x, dir), 1e-6*norm(want))
	}
}

func TestDifferencesAtTheEdgeOfTheDomain(t *testing.T) {
	got := zeros(1)
	opt.Gradient(got, func(x []float64) float64 { return square(math.Sqrt(x[0])) + math.Exp(x[0]) }, zeros(1))
	assert.InDelta(t, 2, got[0], 1e-8)
	opt.Gradient(got, func(x []float64) float64 { return math.Log(x[0]) }, []float64{1e-9})
	assert.InEpsilon(t, 1e9, got[0], 1e-8)
}

func TestCheckGradientNamesTheWorstCoordinate(t *testing.T) {
	good := newBowl(1, 6, 1, 10).problem()
	for _, p := range []opt.Problem{good, transformed(good, 1e-20, 0), transformed(good, 1, 1e9)} {
		check, err := opt.CheckGradient(t.Context(), p, zeros(6))
		require.NoError(t, err)
		assert.Less(t, check.Error, 1e-6, check)

		right := p.Grad
		for _, factor := range []float64{1.01, math.NaN()} {
			p.Grad = func(g, x []float64) { right(g, x); g[4] *= factor }
			check, err = opt.CheckGradient(t.Context(), p, zeros(6))
			require.NoError(t, err)
			assert.Equal(t, 4, check.Index)
			assert.Greater(t, check.Error, 0.005)
		}
	}
	check, err := opt.CheckGradient(t.Context(), rosenbrock, []float64{1, 1})
	require.NoError(t, err)
	assert.Less(t, check.Error, 1e-6, "a zero gradient is right too")
}

func TestPowerMethodFindsTheTopEigenpair(t *testing.T) {
	b := newBowl(2, 10, 0.1, 25)
	value, vector, err := opt.PowerMethod(t.Context(), b.operator(1), 10)
	require.NoError(t, err)
	assert.InEpsilon(t, 25, value, 1e-9)
	assert.InDelta(t, 1, math.Abs(dot(vector, b.axes[9])), 1e-8)

	value, _, err = opt.PowerMethod(t.Context(), func(dst, v []float64) error { dst[0], dst[1] = v[0], -3*v[1]; return nil }, 2)
	require.NoError(t, err)
	assert.InDelta(t, -3, value, 1e-9)

	for _, reach := range []float64{1, 1e12} {
		b.centre = times(reach, b.centre)
		beta, err := opt.Smoothness(t.Context(), b.problem(), zeros(10))
		require.NoError(t, err)
		assert.InEpsilon(t, 25, beta, 1e-5)
	}
}

func TestCheckConvexity(t *testing.T) {
	for _, f := range []func([]float64) float64{
		newBowl(3, 4, 1e-6, 10).problem().Func, linear(1e6, -3, 2, 1).Func, opt.L1{Lambda: 1}.Value,
		func(x []float64) float64 { return -math.Log(x[0]) },
	} {
		assert.Nil(t, opt.CheckConvexity(f, zeros(4), 3, 2000))
	}
	for _, f := range []func([]float64) float64{rosenbrock.Func, func(x []float64) float64 { return 1e4*dot(x[1:], x[1:]) - x[0]*x[0] }} {
		c := opt.CheckConvexity(f, zeros(4), 2, 1000)
		require.NotNil(t, c)
		assert.InDeltaSlice(t, minus(c.A, c.Mid), minus(c.Mid, c.B), 1e-14)
		assert.Greater(t, f(c.Mid), (f(c.A)+f(c.B))/2)
	}
}
