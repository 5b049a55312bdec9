package optimizers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

// curved is the bowl's problem, with its Hessian as a matrix or as products.
func (b bowl) curved(asMatrix bool) opt.Problem {
	p := b.problem()
	p.Curvature = &bowlCurvature{bowl: b, asMatrix: asMatrix, overstated: 1}
	return p
}

type bowlCurvature struct {
	bowl
	asMatrix   bool
	overstated float64
	largest    int // working set
}

func (*bowlCurvature) CheapSize() int { return 1 }
func (*bowlCurvature) Refine() bool   { return false }

func (c *bowlCurvature) Hessian(x []float64, working []int, _ float64) (*opt.Hessian, error) {
	if !c.asMatrix {
		return &opt.Hessian{Times: c.operator(1)}, nil
	}
	h := &opt.Hessian{Variables: working}
	if working == nil {
		for j := range x {
			working = append(working, j)
		}
	}
	c.largest = max(c.largest, len(working))
	for _, i := range working {
		unit := zeros(len(x))
		unit[i] = c.overstated
		row := c.apply(1, unit)
		for _, j := range working {
			h.Matrix = append(h.Matrix, row[j])
		}
	}
	return h, nil
}

func TestProximalNewtonMeetsTheOptimalityConditions(t *testing.T) {
	for seed := range uint64(24) {
		b := newBowl(seed, 12, 1e-3, 10)
		for _, p := range []opt.Problem{b.problem(), b.curved(true), b.curved(false)} {
			if seed%4 != 0 {
				p.Prox = opt.ElasticNet{L1: 0.02, L2: 0.001 * float64(seed%2), Weights: randomWeights(seeded(seed), 12)}
			}
			if seed%3 != 0 {
				p.Set = opt.Box{Lower: repeat(12, -0.8), Upper: repeat(12, 1)}
			}
			res := solve(t, p, zeros(12), opt.Options{Method: opt.ProximalNewton{}, Tol: 1e-10})
			requireOptimal(t, p, res.X)
			assert.Less(t, res.Iterations, 15, "seed %d", seed)
		}
	}
}

func TestAPoorHessianCostsOnlyIterations(t *testing.T) {
	b := newBowl(3, 8, 0.01, 10)
	for _, factor := range []float64{0.05, 20} {
		p := b.problem()
		p.Curvature = &bowlCurvature{bowl: b, asMatrix: true, overstated: factor}
		res := solve(t, p, zeros(8), opt.Options{Method: opt.ProximalNewton{}, Tol: 1e-10})
		assert.InDeltaSlice(t, b.centre, res.X, 1e-7)
	}
}

// The function is all but straight where it starts, so the first step goes far up the gentler side.
func TestAVeryLongStepIsNotTakenForADescent(t *testing.T) {
	for seed := range uint64(40) {
		rng := seeded(seed)
		gentle, start := 0.1+0.2*rng.Float64(), -45-10*rng.Float64()
		sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
		p := opt.Problem{
			Eval: func(grad, x []float64) (float64, error) {
				copy(grad, []float64{sigmoid(x[0]) - (1 - gentle)})
				return max(gentle*x[0], (gentle-1)*x[0]) + math.Log1p(math.Exp(-math.Abs(x[0]))), nil
			},
			Hess: func(hess, x []float64) error { hess[0] = sigmoid(x[0]) * sigmoid(-x[0]); return nil },
		}
		last := math.Inf(1)
		res := solve(t, p, []float64{start}, opt.Options{Method: opt.ProximalNewton{}, Tol: 1e-10, Observer: func(r opt.Record) error {
			assert.LessOrEqual(t, r.F, last+1e-12, "seed %d", seed)
			last = r.F
			return nil
		}})
		assert.InDelta(t, math.Log((1-gentle)/gentle), res.X[0], 1e-8)
	}
}

func TestASparseOptimumNeedsNoWholeHessian(t *testing.T) {
	const n = 300
	b := newBowl(5, n, 0.5, 2)
	p, slopes := b.curved(true), gradientOf(b.problem(), zeros(n))
	p.Prox = opt.L1{Lambda: 2.3 * norm(slopes) / math.Sqrt(n)}
	res := solve(t, p, zeros(n), opt.Options{Method: opt.ProximalNewton{}, Tol: 1e-10})
	requireOptimal(t, p, res.X)
	assert.Positive(t, norm(res.X))
	assert.Less(t, p.Curvature.(*bowlCurvature).largest, n/2)
}

func TestProximalNewtonRefusesOtherSets(t *testing.T) {
	p := distanceTo(1, 2)
	p.Set = opt.Simplex{}
	_, err := opt.Minimize(t.Context(), p, zeros(2), opt.Options{Method: opt.ProximalNewton{}})
	assert.ErrorContains(t, err, "Nesterov")
}

func TestAugmentedLagrangianAgreesWithProjection(t *testing.T) {
	for seed := range uint64(8) {
		p := newBowl(seed, 6, 0.5, 10).curved(seed%2 == 0)
		for _, r := range regions(seeded(seed), 6) {
			switch r.Set.(type) {
			case opt.Box, opt.Simplex:
				continue
			}
			for _, p.Prox = range []opt.Penalty{nil, opt.L1{Lambda: 0.8}} {
				p.Set, p.Constraints = nil, []opt.Constraint{opt.Inside{Set: r.Set}}
				res, err := opt.Minimize(t.Context(), p, zeros(6), opt.Options{Method: opt.AugmentedLagrangian{}, Tol: 1e-10, ConstraintTol: 1e-12})
				require.NoError(t, err, "%T on %T, seed %d", p.Prox, r.Set, seed)
				p.Set = r.Set
				requireOptimal(t, p, res.X)
			}
		}
	}
}

func TestAugmentedLagrangianStartsFromItsMultipliers(t *testing.T) {
	p := distanceTo(3, 4)
	p.Constraints = []opt.Constraint{opt.Inside{Set: opt.Ball{Radius: 1}}}
	var last *opt.NewtonStep
	p.Certify = func(s *opt.NewtonStep) (float64, float64, error) {
		last = s
		return norm(s.Step), math.Inf(1), nil
	}
	run := opt.Options{Method: opt.AugmentedLagrangian{}, Tol: 1e-8, ConstraintTol: 1e-8}
	cold := solve(t, p, zeros(2), run)
	run.Method = opt.AugmentedLagrangian{Multipliers: last.Multipliers}
	warm := solve(t, p, cold.X, run)
	assert.InDeltaSlice(t, []float64{0.6, 0.8}, warm.X, 1e-7)
	assert.Greater(t, cold.Iterations, 2)
	assert.Equal(t, 1, warm.Iterations)
}

func TestAugmentedLagrangianFindsContradictions(t *testing.T) {
	p := distanceTo(1, 2)
	p.Constraints = []opt.Constraint{opt.Inside{Set: opt.Ball{Radius: 1}}, opt.Inside{Set: opt.Halfspace{Limit: -3}}}
	_, err := opt.Minimize(t.Context(), p, zeros(2), opt.Options{Method: opt.AugmentedLagrangian{}})
	assert.ErrorIs(t, err, opt.ErrInfeasible)
}
