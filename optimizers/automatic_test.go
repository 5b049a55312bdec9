package optimizers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	opt "github.com/descent/descent/optimizers"
)

func TestTheDefaultMethodLeavesASaddle(t *testing.T) {
	saddle := opt.Problem{Func: func(x []float64) float64 { return square(x[0]+x[1]) + square(square(x[0]-x[1])-4) }}
	for _, x0 := range [][]float64{{0, 0}, {1, 1}} {
		x := solve(t, saddle, x0, opt.Options{}).X
		assert.InDelta(t, 1, math.Abs(x[0]), 1e-7)
		assert.InDelta(t, -x[0], x[1], 1e-7)
	}
}

func TestTheDefaultMethodCopesWithUnlikeUnits(t *testing.T) {
	assert.InEpsilonSlice(t, []float64{1e-9, 1e7}, solve(t, opt.Problem{Func: inUnlikeUnits}, []float64{-1.2e-9, 1e7}, opt.Options{}).X, 1e-6)
}

func TestAMisleadingStartDoesNoHarm(t *testing.T) {
	for seed := range uint64(40) {
		b, rng := newBowl(seed, 2+int(seed), 0.1, 10), seeded(seed)
		x0 := gaussian(rng, len(b.centre))
		for i := range x0 {
			x0[i] *= math.Pow(10, float64(4-rng.IntN(20)))
		}
		for _, p := range []opt.Problem{b.problem(), {Func: b.problem().Func}} {
			res := solve(t, p, x0, opt.Options{})
			assert.InDeltaSlice(t, b.centre, res.X, 1e-6)
			assert.Less(t, res.Iterations, 300, "seed %d", seed)
		}
	}
}

func TestTheDefaultMethodLeavesThePlateauOfARate(t *testing.T) {
	squares := func(x []float64) (sum float64) {
		for time := range 10 {
			miss := x[0]*math.Exp(-x[1]*float64(time)) - 3*math.Exp(-0.4*float64(time))
			sum += miss * miss
		}
		return sum
	}
	assert.InDeltaSlice(t, []float64{3, 0.4}, solve(t, opt.Problem{Func: squares}, []float64{1, 200}, opt.Options{}).X, 1e-6)
}

func TestTheDefaultMethodLeavesAPlateauWithNoCurvatureAtAll(t *testing.T) {
	p := opt.Problem{Func: func(x []float64) float64 { return square(math.Exp(-x[0]) - 0.5) }}
	assert.InDelta(t, math.Ln2, solve(t, p, []float64{200}, opt.Options{}).X[0], 1e-8)
}

func TestTheDefaultMethodCopesWithUnlikeUnitsInABox(t *testing.T) {
	p := opt.Problem{Func: inUnlikeUnits, Set: opt.Box{Upper: []float64{0.5e-9, 1e9}}}
	assert.InEpsilonSlice(t, []float64{0.5e-9, 0.25e7}, solve(t, p, []float64{-1.2e-9, 1e7}, opt.Options{}).X, 1e-7)
}

func TestTheDefaultMethodLeavesASaddleOnTheFaceOfABox(t *testing.T) {
	p := opt.Problem{
		Func: func(x []float64) float64 { return x[0] + square(x[1]*x[1]-1) },
		Set:  opt.Box{Lower: []float64{0, -5}},
	}
	x := solve(t, p, zeros(2), opt.Options{}).X
	assert.InDeltaSlice(t, []float64{0, 1}, []float64{x[0], math.Abs(x[1])}, 1e-7)
}
