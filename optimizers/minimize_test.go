package optimizers_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

func TestParabolaReachesItsVertex(t *testing.T) {
	p := scalar(func(x float64) float64 { return 3*x*x + 4*x - 2 }, func(x float64) float64 { return 6*x + 4 })
	searching.with(methods{"fixed": opt.GradientDescent{Search: opt.Fixed(0.1)}}).each(t, func(t *testing.T, m opt.Method) {
		assert.InDelta(t, -2.0/3, solve(t, p, []float64{5}, opt.Options{Method: m}).X[0], 1e-8)
		assert.InDelta(t, -2.0/3, solve(t, opt.Problem{Func: p.Func}, []float64{5}, opt.Options{Method: m}).X[0], 1e-6)
	})
}

func TestRosenbrock(t *testing.T) {
	searching.each(t, func(t *testing.T, m opt.Method) {
		for _, p := range []opt.Problem{rosenbrock, {Func: rosenbrock.Func}, {Func: transformed(rosenbrock, 1, 1000).Func}} {
			assert.InDeltaSlice(t, []float64{1, 1}, solve(t, p, []float64{-1.2, 1}, opt.Options{Method: m, MaxIter: 1e6}).X, 1e-5)
		}
	})
}

func TestDescentAgreesWithTheClosedFormOfLeastSquares(t *testing.T) {
	xs, ys := []float64{0, 1, 2, 3, 4}, []float64{1.1, 2.9, 5.2, 6.8, 9.3}
	p := opt.Problem{Func: func(w []float64) (sum float64) {
		for i, x := range xs {
			sum += square(w[0] + w[1]*x - ys[i])
		}
		return sum
	}}
	centred := minus(xs, repeat(5, 2))
	slope := dot(centred, ys) / dot(centred, centred)
	want := []float64{dot(ys, repeat(5, 0.2)) - 2*slope, slope}
	searching.each(t, func(t *testing.T, m opt.Method) {
		assert.InDeltaSlice(t, want, solve(t, p, zeros(2), opt.Options{Method: m}).X, 1e-6)
	})
}

func TestAwkwardMinimaConverge(t *testing.T) {
	for name, f := range map[string]func(x []float64) float64{
		"at the origin":      func(x []float64) float64 { return x[0]*x[0] + 5*x[1]*x[1] },
		"quartic":            func(x []float64) float64 { return square(square(x[0]-1)) + square(square(x[1])) },
		"a line of them":     func(x []float64) float64 { return square(x[0] + x[1] - 1) },
		"an unused variable": func(x []float64) float64 { return 3 + square(x[0]-1) },
		"by cancellation":    func(x []float64) float64 { return math.Cosh(x[0]) + math.Exp(x[1]) - x[1] - 2 },
		"constant":           func([]float64) float64 { return 5 },
	} {
		methods{"default": nil, "lbfgs": opt.LBFGS{}, "newton": opt.Newton{}}.each(t, func(t *testing.T, m opt.Method) {
			res, err := opt.Minimize(t.Context(), opt.Problem{Func: f}, []float64{3, -2}, opt.Options{Method: m})
			require.NoError(t, err, name)
			assert.InDelta(t, math.Round(res.F), res.F, 1e-13, name)
		})
	}
}

func TestBacktrackingIsTheTextbookMethod(t *testing.T) {
	for _, lambda := range []float64{0, 0.3} {
		p, x := newBowl(5, 4, 1, 20).problem(), zeros(4)
		penalty := opt.L1{Lambda: lambda}
		if lambda > 0 {
			p.Prox = penalty
		}
		for range 7 {
			g := gradientOf(p, x)
			for eta := 2.0; ; eta *= 0.7 {
				next := minus(x, times(eta, g))
				penalty.Prox(next, eta)
				d, bound := minus(next, x), p.Func(x)-0.3*eta*dot(g, g)
				if lambda > 0 {
					bound = p.Func(x) + dot(g, d) + dot(d, d)/(2*eta)
				}
				if p.Func(next) <= bound {
					x = next
					break
				}
			}
		}
		res := solve(t, p, zeros(4), opt.Options{Epochs: 7, Method: opt.GradientDescent{Search: opt.Backtracking{Initial: 2, Shrink: 0.7, Decrease: 0.3}}})
		assert.InDeltaSlice(t, x, res.X, 1e-14)
		assert.Equal(t, 8, res.Gradients, "trials cost a value only")
	}
}

func TestWolfeStepsMeetBothConditions(t *testing.T) {
	all := iterates(t, rosenbrock, []float64{-1.2, 1}, opt.Options{MaxIter: 50, Method: opt.GradientDescent{Search: opt.Wolfe{Decrease: 0.01, Curvature: 0.1}}})
	require.Len(t, all, 51)
	for i, to := range all[1:] {
		d := minus(to.X, all[i].X)
		slope := dot(gradientOf(rosenbrock, all[i].X), d)
		assert.LessOrEqual(t, to.F-all[i].F, 0.01*slope)
		assert.LessOrEqual(t, math.Abs(dot(gradientOf(rosenbrock, to.X), d)), -0.1*slope)
	}
}

func TestNoEvaluationIsRepeated(t *testing.T) {
	p, _ := regression(6, 6, 1)
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		seen := map[string]bool{}
		res := solve(t, opt.Problem{Eval: func(g, x []float64) (float64, error) {
			key := fmt.Sprint(x, g == nil)
			assert.False(t, seen[key], key)
			seen[key] = true
			return p.Eval(g, x)
		}}, zeros(6), opt.Options{Method: m, Tol: 1e-9, Epochs: 30})
		assert.Len(t, seen, res.Evaluations)
	})
}

func TestAnExactPreconditionerSolvesInOneStep(t *testing.T) {
	b := newBowl(7, 10, 1e-3, 1e3)
	p := b.problem()
	p.Precondition = b.operator(-1)
	res := solve(t, p, zeros(10), opt.Options{Method: opt.LBFGS{}, Tol: 1e-6})
	assert.Equal(t, []int{1, 2}, []int{res.Iterations, res.Evaluations})

	// Once it is refreshed to be exact, the old pairs must not spoil the next step.
	power, calls := 0.0, 0
	p.Precondition = func(dst, v []float64) error { return b.operator(power)(dst, v) }
	p.Refresh = func(_, _ []float64) (bool, error) {
		if calls++; calls == 4 {
			power = -1
		}
		return calls == 4, nil
	}
	assert.Equal(t, 4, solve(t, p, zeros(10), opt.Options{Method: opt.LBFGS{}, Tol: 1e-6}).Iterations)
}

func TestNewtonUsesTheCurvatureItIsGiven(t *testing.T) {
	b := newBowl(8, 12, 1e-2, 1e2)
	dense, products := b.problem(), b.problem()
	dense.Hess = func(hess, _ []float64) error {
		for i := range 12 {
			unit := zeros(12)
			unit[i] = 1
			copy(hess[12*i:], b.apply(1, unit))
		}
		return nil
	}
	o := opt.Options{Method: opt.Newton{}, Tol: 1e-9}
	assert.Equal(t, 2, solve(t, dense, zeros(12), o).Evaluations)

	prepared := 0
	products.HessAt = func([]float64) (opt.Operator, error) { prepared++; return b.operator(1), nil }
	res := solve(t, products, zeros(12), o)
	assert.InDeltaSlice(t, b.centre, res.X, 1e-7)
	assert.Equal(t, res.Iterations, prepared)
	assert.Less(t, res.Iterations, 10)
	products.Precondition = b.operator(-1)
	assert.Equal(t, 1, solve(t, products, zeros(12), o).Iterations)
}

// wells is Σ (xᵢ² − 1)² plus a weak chain. It curves downward near the origin.
var wells = opt.Problem{Eval: func(grad, x []float64) (f float64, _ error) {
	for i, v := range x {
		before, after := x[max(i-1, 0)], x[min(i+1, len(x)-1)]
		if f += square(v*v-1) + square(v-before); grad != nil {
			grad[i] = 4*v*(v*v-1) + 2*(2*v-before-after)
		}
	}
	return f, nil
}}

func TestNegativeCurvatureIsFollowedDownhill(t *testing.T) {
	searching.each(t, func(t *testing.T, m opt.Method) {
		for _, n := range []int{5, 300} {
			x0 := minus(repeat(n, 0.1), times(0.01, gaussian(seeded(9), n)))
			assert.InDeltaSlice(t, repeat(n, 1), solve(t, wells, x0, opt.Options{Method: m}).X, 1e-7)
		}
	})
}

func TestGapAndResidualCanDecide(t *testing.T) {
	b := newBowl(10, 8, 0.5, 50)
	p := b.problem()
	p.Gap = func(_, grad []float64, _ float64) (float64, error) { return dot(grad, grad) / (2 * 0.5), nil }
	res := solve(t, p, zeros(8), opt.Options{Method: opt.Nesterov{}, GapTol: 1e-4})
	assert.LessOrEqual(t, res.F, res.Gap)
	assert.InDelta(t, 0.5e-4, res.Gap, 0.5e-4)
	assert.Greater(t, res.Residual, 1e-6)

	p = b.problem()
	p.Residual = func(x, _ []float64, _ float64) (float64, error) { return distance(x, b.centre), nil }
	res = solve(t, p, zeros(8), opt.Options{Method: opt.Nesterov{}, Tol: 1e-3})
	assert.Equal(t, distance(res.X, b.centre), res.Residual)
	assert.InDelta(t, 0.5e-3, res.Residual, 0.5e-3)
}

func TestTheObserverCanStopARun(t *testing.T) {
	var seen []int
	res := solve(t, rosenbrock, []float64{-1.2, 1}, opt.Options{Observer: func(r opt.Record) error {
		assert.Equal(t, rosenbrock.Func(r.X), r.F)
		if seen = append(seen, r.Iteration); r.Iteration == 3 {
			return opt.ErrStop
		}
		return nil
	}})
	assert.Equal(t, opt.Completed, res.Status)
	assert.Equal(t, []int{0, 1, 2, 3}, seen)
}

func TestIterationsAllocateNothing(t *testing.T) {
	x0 := gaussian(seeded(12), 500)
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		if m == (opt.Newton{}) {
			return // it prepares a Hessian at each point
		}
		allocations := func(epochs int) float64 {
			return testing.AllocsPerRun(1, func() {
				res, _ := opt.Minimize(t.Context(), wells, x0, opt.Options{Method: m, Epochs: epochs})
				require.Equal(t, epochs, res.Iterations)
			})
		}
		assert.Less(t, allocations(25)-allocations(5), 10.0)
	})
}

func TestNoVariables(t *testing.T) {
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		assert.Equal(t, 3.0, solve(t, opt.Problem{Func: func([]float64) float64 { return 3 }}, nil, opt.Options{Method: m}).F)
	})
}
