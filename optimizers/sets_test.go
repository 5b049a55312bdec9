package optimizers_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

// A region is a set, and an independent measure of how far a point is outside it.
type region struct {
	opt.Set
	excess func(x []float64) float64
}

func randomWeights(rng *rand.Rand, n int) []float64 {
	w := gaussian(rng, n)
	for i := range w {
		w[i] = math.Exp(w[i])
	}
	w[0] = 0
	return w
}

// randomPolytope is not empty, and has repeated, dependent and one-variable rows.
func randomPolytope(rng *rand.Rand, n int) opt.Polytope {
	var p opt.Polytope
	inside := gaussian(rng, n)
	for i := range 3 * n {
		a := times(math.Exp(2*rng.NormFloat64()), gaussian(rng, n))
		if i%4 == 0 {
			clear(a[1:])
			rng.Shuffle(n, func(i, j int) { a[i], a[j] = a[j], a[i] })
		}
		p.A, p.B = append(p.A, a), append(p.B, dot(a, inside)+norm(a)*max(rng.NormFloat64()+0.5, 0))
	}
	p.A, p.B = append(p.A, p.A[1]), append(p.B, p.B[1])
	if a, b := gaussian(rng, n), gaussian(rng, n); rng.IntN(2) == 0 {
		p.AEq = [][]float64{a, b, minus(a, b)}
		p.BEq = []float64{dot(a, inside), dot(b, inside), dot(a, inside) - dot(b, inside)}
	}
	return p
}

func polytopeExcess(p opt.Polytope, x []float64) (worst float64) {
	for i, a := range p.A {
		worst = max(worst, (dot(a, x)-p.B[i])/norm(a))
	}
	for i, a := range p.AEq {
		worst = max(worst, math.Abs(dot(a, x)-p.BEq[i])/norm(a))
	}
	return worst
}

func regions(rng *rand.Rand, n int) []region {
	w, normal, poly := randomWeights(rng, n), gaussian(rng, n), randomPolytope(rng, n)
	sum := func(x []float64, term func(i int, v float64) float64) (total float64) {
		for i, v := range x {
			total += term(i, v)
		}
		return total
	}
	ones := repeat(n, 1)
	return []region{
		{opt.Box{Lower: repeat(n, -0.3), Upper: repeat(n, 1)}, func(x []float64) float64 { return max(-0.3-slices.Min(x), slices.Max(x)-1) }},
		{opt.Ball{Radius: 1.5}, func(x []float64) float64 { return norm(x) - 1.5 }},
		{opt.Ball{Radius: 1, Weights: w}, func(x []float64) float64 {
			return sum(x, func(i int, v float64) float64 { return square(w[i] * v) }) - 1
		}},
		{opt.L1Ball{Radius: 2}, func(x []float64) float64 { return sum(x, func(_ int, v float64) float64 { return math.Abs(v) }) - 2 }},
		{opt.L1Ball{Radius: 1, Weights: w}, func(x []float64) float64 {
			return sum(x, func(i int, v float64) float64 { return math.Abs(w[i] * v) }) - 1
		}},
		{opt.Halfspace{Limit: -1}, func(x []float64) float64 { return dot(ones, x) + 1 }},
		{opt.Halfspace{Normal: normal, Limit: -0.5}, func(x []float64) float64 { return dot(normal, x) + 0.5 }},
		{opt.Simplex{}, func(x []float64) float64 { return max(-slices.Min(x), math.Abs(dot(ones, x)-1)) }},
		{poly, func(x []float64) float64 { return polytopeExcess(poly, x) }},
	}
}

func projected(t *testing.T, s opt.Set, v []float64) []float64 {
	t.Helper()
	x := slices.Clone(v)
	require.NoError(t, s.Project(x))
	return x
}

func TestProjectionsAreNearestPoints(t *testing.T) {
	for seed := range uint64(150) {
		rng := seeded(seed)
		n := 3 + rng.IntN(8)
		for _, r := range regions(rng, n) {
			name := fmt.Sprintf("%T, seed %d", r.Set, seed)
			v := times(3, gaussian(rng, n))
			p := projected(t, r, v)
			require.LessOrEqual(t, r.excess(p), 1e-11, name)
			require.InDeltaSlice(t, p, projected(t, r, p), 1e-11, name)
			for range 10 {
				z := projected(t, r, minus(p, times(math.Exp(2*rng.NormFloat64()), gaussian(rng, n))))
				require.LessOrEqual(t, dot(minus(v, p), minus(z, p)), 1e-9, name)
			}
			far := projected(t, r, times(1e12, v))
			require.LessOrEqual(t, r.excess(far), 1e-10*max(1, norm(far)), name)
		}
	}
}

// foreign hides a set's type, as if it came from another package.
type foreign struct{ opt.Set }

func TestPenaltiesCombineWithSets(t *testing.T) {
	for seed := range uint64(40) {
		rng := seeded(seed)
		w := randomWeights(rng, 6)
		for _, penalty := range []opt.Penalty{opt.L1{Lambda: 1, Weights: w}, opt.ElasticNet{L1: 1, L2: 2}, opt.ElasticNet{L1: 0.5, L2: 1, Weights: w}} {
			all := regions(rng, 6)
			for _, r := range append(all, region{foreign{all[1]}, all[1].excess}, region{foreign{all[5]}, all[5].excess}) {
				v := times(2, gaussian(rng, 6))
				p := slices.Clone(v)
				require.NoError(t, opt.ProxWithin(p, 0.7, penalty, r.Set))
				require.LessOrEqual(t, r.excess(p), 1e-11)
				for range 10 {
					z := projected(t, r, minus(p, times(math.Exp(2*rng.NormFloat64()-2), gaussian(rng, 6))))
					require.LessOrEqual(t, dot(minus(v, p), minus(z, p)), 0.7*(penalty.Value(z)-penalty.Value(p))+1e-9, "%T on %T, seed %d", penalty, r.Set, seed)
				}
			}
		}
	}
}

func TestPolytopeMultipliersCertifyTheProjection(t *testing.T) {
	for seed := range uint64(100) {
		rng := seeded(seed)
		n := 3 + rng.IntN(40)
		p, v := randomPolytope(rng, n), times(5, gaussian(rng, n))
		x := slices.Clone(v)
		lambda, nu, err := p.ProjectWithMultipliers(x)
		require.NoError(t, err, seed)
		require.LessOrEqual(t, polytopeExcess(p, x), 1e-10)
		for i, a := range p.A {
			require.GreaterOrEqual(t, lambda[i], 0.0)
			require.InDelta(t, 0, lambda[i]*(dot(a, x)-p.B[i]), 1e-8)
			v = minus(v, times(lambda[i], a))
		}
		for i, a := range p.AEq {
			v = minus(v, times(nu[i], a))
		}
		require.InDeltaSlice(t, x, v, 1e-9)
	}
}

func TestEmptySetsAreInfeasible(t *testing.T) {
	for _, set := range []opt.Set{
		opt.Box{Lower: []float64{0, 2}, Upper: []float64{1, 1}},
		opt.Ball{Radius: -1},
		opt.Halfspace{Normal: zeros(2), Limit: -1},
		opt.Polytope{A: [][]float64{{1, 1}, {-1, 0}, {0, -1}}, B: []float64{1, -1, -1e-6}},
		opt.Polytope{AEq: [][]float64{{1, 2}, {2, 4}}, BEq: []float64{1, 3}},
		opt.Polytope{A: [][]float64{{0, 0}}, B: []float64{-1}},
	} {
		res, err := opt.Minimize(t.Context(), opt.Problem{Func: rosenbrock.Func, Set: set}, zeros(2), opt.Options{})
		assert.ErrorIs(t, err, opt.ErrInfeasible, "%v", set)
		assert.Equal(t, opt.Infeasible, res.Status)
	}
}

func TestZerosAreExact(t *testing.T) {
	x := []float64{3, -0.2, 0.1, -4}
	require.NoError(t, opt.ProxWithin(x, 1, opt.L1{Lambda: 0.7}, opt.Polytope{AEq: [][]float64{{1, 1, 1, 1}}, BEq: []float64{-0.4}}))
	assert.InDeltaSlice(t, []float64{2.6, 0, 0, -3}, x, 1e-14)
	assert.Equal(t, zeros(2), x[1:3])
	assert.Equal(t, []float64{0, 5}, projected(t, opt.Ball{Weights: []float64{2, 0}}, []float64{3, 5}))
	assert.Equal(t, zeros(2), projected(t, opt.L1Ball{}, []float64{3, 5}))
}
