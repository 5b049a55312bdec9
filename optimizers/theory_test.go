package optimizers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

func TestDescentMakesItsGuaranteedProgress(t *testing.T) {
	const mu, beta = 0.05, 4.0
	for seed := range uint64(10) {
		b := newBowl(seed, 12, mu, beta)
		p := b.problem()
		all := iterates(t, p, zeros(12), opt.Options{Method: opt.GradientDescent{Search: opt.Fixed(1 / beta)}, MaxIter: 200})
		require.Len(t, all, 201)
		for i, r := range all[1:] {
			steps, g := float64(i+1), gradientOf(p, all[i].X)
			assert.LessOrEqual(t, r.F, all[i].F-dot(g, g)/(2*beta), "each step")
			assert.LessOrEqual(t, r.F, beta*dot(b.centre, b.centre)/(2*steps), "O(1/t)")
			assert.LessOrEqual(t, r.F, math.Pow(1-mu/beta, steps)*all[0].F, "linear rate")
		}
	}
}

func TestInverseSmoothnessStepsByOneOverBeta(t *testing.T) {
	all := iterates(t, newBowl(1, 8, 0.1, 7).problem(), zeros(8), opt.Options{Method: opt.GradientDescent{Search: opt.InverseSmoothness{}}})
	for _, r := range all[1:] {
		require.InEpsilon(t, 1.0/7, r.Step, 1e-5)
	}
}

func TestNesterovConvergesAsOneOverTSquared(t *testing.T) {
	for seed := range uint64(5) {
		b := newBowl(seed, 30, 1e-7, 1)
		run := func(m opt.Method) []opt.Record {
			return iterates(t, b.problem(), zeros(30), opt.Options{Method: m, MaxIter: 500})
		}
		bound := func(steps int) float64 { return 2 * dot(b.centre, b.centre) / square(float64(steps+1)) }
		for _, r := range run(opt.Nesterov{Step: 1, NoRestart: true})[1:] {
			assert.LessOrEqual(t, r.F, bound(r.Iteration))
		}
		for _, r := range run(opt.Nesterov{NoRestart: true})[1:] {
			assert.LessOrEqual(t, r.F, 2*bound(r.Iteration), "backtracking may halve the step")
		}
		assert.Greater(t, run(opt.GradientDescent{Search: opt.Fixed(1)})[500].F, bound(500), "plain descent cannot pass this test")
	}
}

func TestRestartsGiveTheSquareRootRate(t *testing.T) {
	const condition = 1e4
	res := solve(t, newBowl(1, 20, 1/condition, 1).problem(), zeros(20), opt.Options{Method: opt.Nesterov{}, Tol: 1e-10})
	assert.Less(t, float64(res.Iterations), math.Sqrt(condition)*math.Log(1e10))
}

func TestSubgradientMeetsItsBound(t *testing.T) {
	for seed := range uint64(10) {
		c := gaussian(seeded(seed), 9)
		p := opt.Problem{Func: func(x []float64) float64 { return opt.L1{Lambda: 1}.Value(minus(x, c)) }, Grad: func(g, x []float64) {
			for i := range g {
				g[i] = math.Copysign(1, x[i]-c[i])
			}
		}}
		radius, lipschitz := norm(c), 3.0
		for _, eps := range []float64{1, 0.2} {
			o := opt.Options{Method: opt.Subgradient{Radius: radius, Lipschitz: lipschitz}, Epochs: int(math.Ceil(square(radius * lipschitz / eps)))}
			res, lowest := solve(t, p, zeros(9), o), math.Inf(1)
			for _, r := range iterates(t, p, zeros(9), o) {
				lowest = min(lowest, r.F)
			}
			assert.LessOrEqual(t, res.F, eps)
			assert.Equal(t, lowest, res.F)
		}
		untuned := solve(t, p, zeros(9), opt.Options{Method: opt.Subgradient{}, Epochs: 2500})
		assert.LessOrEqual(t, untuned.F, radius*lipschitz/50)
	}
}
