package optimizers_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

func TestNaNAtTheStartIsAnError(t *testing.T) {
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		res, err := opt.Minimize(t.Context(), scalar(math.Log, math.Abs), []float64{-1}, opt.Options{Method: m})
		require.ErrorContains(t, err, "starting point")
		assert.Equal(t, opt.Failed, res.Status)
		assert.Equal(t, []float64{-1}, res.X)
	})
}

func TestStepsShrinkBackIntoTheDomain(t *testing.T) {
	slope := func(x float64) float64 { return 1 - 1/x }
	withNaN := scalar(func(x float64) float64 { return x - math.Log(x) }, slope)
	withInf := scalar(func(x float64) float64 { return x - math.Log(max(x, 0)) }, slope)
	searching.with(methods{"from 100": opt.GradientDescent{Search: opt.Backtracking{Initial: 100}}}).each(t, func(t *testing.T, m opt.Method) {
		for _, p := range []opt.Problem{withNaN, withInf, {Func: withNaN.Func}} {
			assert.InDelta(t, 1, solve(t, p, []float64{10}, opt.Options{Method: m}).X[0], 1e-6)
		}
	})
}

func TestStartingAtTheMinimiserTakesNoIterations(t *testing.T) {
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		for _, p := range []opt.Problem{rosenbrock, {Func: rosenbrock.Func}} {
			res := solve(t, p, []float64{1, 1}, opt.Options{Method: m})
			assert.Equal(t, opt.Converged, res.Status)
			assert.Zero(t, res.Iterations)
		}
	})
}

func TestALargeOffsetFoolsNoMethod(t *testing.T) {
	base := opt.Problem{
		Func: func(x []float64) float64 { return square(x[0]-1) + 100*square(x[1]-2) },
		Grad: func(g, x []float64) { g[0], g[1] = 2*(x[0]-1), 200*(x[1]-2) },
	}
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		for _, offset := range []float64{1e6, 1e12, 1e30} {
			p := transformed(base, 1, offset)
			for _, p := range []opt.Problem{p, {Func: p.Func}} {
				for _, tol := range []float64{0, 1e-6} {
					if res, err := opt.Minimize(t.Context(), p, zeros(2), opt.Options{Method: m, Tol: tol, MaxIter: 2000}); err == nil {
						assert.InDeltaSlice(t, []float64{1, 2}, res.X, 1e-5, "offset %g", offset)
					}
				}
			}
		}
	})
	searching.each(t, func(t *testing.T, m opt.Method) {
		assert.InDeltaSlice(t, []float64{1, 2}, solve(t, transformed(base, 1, 1e12), zeros(2), opt.Options{Method: m}).X, 1e-8)
	})
}

func TestAToleranceBelowRoundingStalls(t *testing.T) {
	p, _ := regression(1, 8, 1)
	searching.with(methods{"fixed": opt.GradientDescent{Search: opt.Fixed(0.3)}}).each(t, func(t *testing.T, m opt.Method) {
		res, err := opt.Minimize(t.Context(), p, zeros(8), opt.Options{Method: m, Tol: 1e-30})
		require.ErrorIs(t, err, opt.ErrStalled)
		assert.Equal(t, opt.Stalled, res.Status)
		grad := zeros(8)
		f, _ := p.Eval(grad, res.X)
		assert.Equal(t, f, res.F)
		assert.Equal(t, grad, res.Grad)
		assert.Less(t, norm(grad), 1e-14)
	})
}

func TestFallingWithoutEndDiverges(t *testing.T) {
	dome := transformed(distanceTo(0), -2, 0)
	searching.with(methods{"fixed": opt.GradientDescent{Search: opt.Fixed(0.1)}, "sgd": opt.SGD{}, "subgradient": opt.Subgradient{}}).each(t, func(t *testing.T, m opt.Method) {
		for _, p := range []opt.Problem{dome, {Func: dome.Func}} {
			res, err := opt.Minimize(t.Context(), p, []float64{1}, opt.Options{Method: m})
			require.ErrorIs(t, err, opt.ErrDiverged)
			assert.Equal(t, dome.Func(res.X), res.F)
		}
	})
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		_, err := opt.Minimize(t.Context(), linear(1, -1), zeros(2), opt.Options{Method: m})
		assert.Error(t, err)
	})
}

func TestAStepThatIsTooLargeDiverges(t *testing.T) {
	// The second function has a bounded slope, so its iterates bounce without overflowing.
	logCosh := scalar(func(x float64) float64 { return math.Log(math.Cosh(x)) }, math.Tanh)
	for _, p := range []opt.Problem{distanceTo(0), logCosh} {
		for _, step := range []float64{2.1, 50, 1e100} {
			res, err := opt.Minimize(t.Context(), p, []float64{0.1}, opt.Options{Method: opt.GradientDescent{Search: opt.Fixed(step)}})
			require.ErrorIs(t, err, opt.ErrDiverged, "step %g", step)
			assert.Equal(t, []float64{0.1}, res.X)
		}
	}
}

func TestAWrongGradientIsNotConvergence(t *testing.T) {
	p := rosenbrock
	p.Grad = transformed(rosenbrock, -1, 0).Grad
	searching.each(t, func(t *testing.T, m opt.Method) {
		res, err := opt.Minimize(t.Context(), p, []float64{-1.2, 1}, opt.Options{Method: m})
		require.Error(t, err)
		assert.LessOrEqual(t, res.F, 24.2+1e-9)
	})
}

func TestTheScaleOfFChangesNothing(t *testing.T) {
	b := newBowl(1, 6, 1, 30)
	searching.each(t, func(t *testing.T, m opt.Method) {
		var counts []int
		for _, scale := range []float64{0x1p-80, 1, 0x1p80} {
			p := transformed(b.problem(), scale, scale)
			res := solve(t, p, zeros(6), opt.Options{Method: m, Tol: 1e-13 * scale})
			assert.InDeltaSlice(t, b.centre, res.X, 1e-12)
			counts = append(counts, res.Evaluations)
			assert.InDeltaSlice(t, b.centre, solve(t, p, zeros(6), opt.Options{Method: m}).X, 1e-7, "default tolerance at %g", scale)
		}
		assert.Equal(t, []int{counts[0], counts[0], counts[0]}, counts)
	})
}

func TestCancellationIsPrompt(t *testing.T) {
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		calls, f := 0, newBowl(2, 5, 0.1, 10).problem().Func
		res, err := opt.Minimize(ctx, opt.Problem{Func: func(x []float64) float64 {
			if calls++; calls == 60 {
				cancel()
			}
			return f(x)
		}}, zeros(5), opt.Options{Method: m})
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, opt.Interrupted, res.Status)
		assert.Equal(t, 60, calls)
		assert.Equal(t, f(res.X), res.F)
		assert.LessOrEqual(t, res.F, f(zeros(5)))
	})
}

func TestAFailingEvaluationKeepsTheBestPoint(t *testing.T) {
	p, _ := regression(3, 4, 1)
	broken, calls := errors.New("disk gone"), 0
	res, err := opt.Minimize(t.Context(), opt.Problem{Eval: func(g, x []float64) (float64, error) {
		if calls++; calls == 5 {
			return 0, broken
		}
		return p.Eval(g, x)
	}}, zeros(4), opt.Options{Method: opt.LBFGS{}})
	require.ErrorIs(t, err, broken)
	assert.Equal(t, opt.Failed, res.Status)
	assert.Positive(t, res.Iterations)
	f, _ := p.Eval(nil, res.X)
	assert.Equal(t, f, res.F)
}

func TestOneSettingsValueServesManyGoroutines(t *testing.T) {
	p, _ := regression(4, 5, 1)
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		x0, o := zeros(5), opt.Options{Method: m, Epochs: 20}
		want := solve(t, p, x0, o)
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				got, _ := opt.Minimize(t.Context(), p, x0, o)
				assert.Equal(t, want, got)
			})
		}
		group.Wait()
		assert.Equal(t, zeros(5), x0)
	})
}

func TestEndingsHaveNamesAndReasons(t *testing.T) {
	assert.Equal(t, "converged completed iteration-limit stalled diverged infeasible interrupted failed\n", fmt.Sprintln(
		opt.Converged, opt.Completed, opt.IterationLimit, opt.Stalled, opt.Diverged, opt.Infeasible, opt.Interrupted, opt.Failed))
	res, err := opt.Minimize(t.Context(), distanceTo(0), []float64{1},
		opt.Options{Method: opt.GradientDescent{Search: opt.Fixed(0.5)}, Tol: 1e-6, MaxIter: 3})
	require.ErrorIs(t, err, opt.ErrIterationLimit)
	assert.Equal(t, "iteration limit: residual 1.2e-01 is above tolerance 1.0e-06 after 3 iterations", res.Reason)
}

func TestBadSettingsAreRefusedUpFront(t *testing.T) {
	f := func([]float64) float64 { panic("evaluated") }
	for want, c := range map[string]struct {
		p opt.Problem
		o opt.Options
	}{
		"set Problem.Func":      {},
		"use Nesterov":          {opt.Problem{Func: f, Set: opt.Ball{Radius: 1}}, opt.Options{Method: opt.LBFGS{}}},
		"Newton cannot":         {opt.Problem{Func: f, Prox: opt.L1{Lambda: 1}}, opt.Options{Method: opt.Newton{}}},
		"Problem.Constraints":   {opt.Problem{Func: f, Constraints: []opt.Constraint{opt.Equality{Func: f}}}, opt.Options{Method: opt.Adam{}}},
		"needs a Func":          {p: opt.Problem{Func: f, Constraints: []opt.Constraint{opt.Inequality{}}}},
		"L1.Weights has length": {p: opt.Problem{Func: f, Prox: opt.L1{Weights: zeros(3)}}},
		"Box.Lower has length":  {p: opt.Problem{Func: f, Set: &opt.Box{Lower: zeros(1)}}},
		"row 0 of Polytope.A":   {p: opt.Problem{Func: f, Set: opt.Polytope{A: [][]float64{{1}}, B: zeros(1)}}},
		"Backtracking.Shrink":   {opt.Problem{Func: f}, opt.Options{Method: opt.GradientDescent{Search: opt.Backtracking{Shrink: 1}}}},
		"Fixed step":            {opt.Problem{Func: f}, opt.Options{Method: opt.GradientDescent{Search: opt.Fixed(-1)}}},
		"SGD.Momentum":          {opt.Problem{Func: f}, opt.Options{Method: opt.SGD{Momentum: 1}}},
		"Tol (NaN)":             {opt.Problem{Func: f}, opt.Options{Tol: math.NaN()}},
		"set Options.Epochs":    {p: opt.Problem{Batches: opt.Batches{PerEpoch: 1, Eval: func(_, x []float64, _, _ int) (float64, error) { return f(x), nil }}}},
		"needs Problem.Gap":     {opt.Problem{Func: f}, opt.Options{GapTol: 1}},
		"needs Problem.Batches": {opt.Problem{Func: f}, opt.Options{Method: opt.Adam{}, BatchLossOnly: true}},
	} {
		res, err := opt.Minimize(t.Context(), c.p, zeros(2), c.o)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, opt.Failed, res.Status, want)
	}
}

// detour is gradient descent that is thrown far back once.
type detour struct{}

func (detour) Start(run *opt.Run) (opt.Stepper, error) {
	return opt.StepFunc(func(at *opt.Point) (float64, error) {
		if at.X[0] -= 0.1 * at.Grad[0]; run.Iteration() == 50 {
			at.X[0] = 0.9
		}
		return 0.1, run.Evaluate(at)
	}), nil
}

func TestTheWayBackFromAnExcursionIsNoStall(t *testing.T) {
	assert.InDelta(t, 0, solve(t, distanceTo(0), []float64{1}, opt.Options{Method: detour{}}).X[0], 1e-8)
}

func TestFMayCancelToZero(t *testing.T) {
	b := newBowl(3, 10, 0.01, 10).problem()
	p := opt.Problem{Grad: b.Grad, Func: func(x []float64) float64 {
		ripple := 1 + math.Sin(1e9*dot(x, x)) // makes the rounding differ from point to point
		return b.Func(x) + ripple + 1 - ripple - 1
	}}
	searching.each(t, func(t *testing.T, m opt.Method) {
		assert.Less(t, norm(gradientOf(b, solve(t, p, zeros(10), opt.Options{Method: m, Tol: 1e-12, MaxIter: 1e5}).X)), 1e-11)
	})
}
