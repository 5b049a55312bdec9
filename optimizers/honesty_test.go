package optimizers_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

// assertNoFalseClaim allows a run to fail, but not to succeed anywhere but at want.
func assertNoFalseClaim(t *testing.T, p opt.Problem, x0, want []float64, m opt.Method) {
	t.Helper()
	res, err := opt.Minimize(t.Context(), p, x0, opt.Options{Method: m, MaxIter: 500})
	require.NotEqual(t, opt.Failed, res.Status, res.Reason)
	if err == nil {
		assert.InEpsilonSlice(t, want, res.X, 1e-5, res.Reason)
	}
}

func TestNoMethodCallsASaddleAMinimum(t *testing.T) {
	saddle := opt.Problem{Func: func(x []float64) float64 { return x[0]*x[0] + square(x[1]*x[1]-1) }}
	searching.each(t, func(t *testing.T, m opt.Method) {
		res, err := opt.Minimize(t.Context(), saddle, []float64{1, 0}, opt.Options{Method: m})
		if leftIt := res.F < 1e-12; !leftIt {
			require.ErrorIs(t, err, opt.ErrStalled)
			assert.ErrorContains(t, err, "F is lower")
		}
	})
}

func TestTheFloorOfANarrowValleyIsNotItsEnd(t *testing.T) {
	valley := opt.Problem{Func: func(x []float64) float64 { return square(x[0]-x[1]) + 1e-11*square(x[0]+x[1]-2) }}
	everyMethod.each(t, func(t *testing.T, m opt.Method) {
		assertNoFalseClaim(t, valley, []float64{3, 3}, []float64{1, 1}, m)
	})
}

func TestAnInflectionIsNoMinimum(t *testing.T) {
	cube := opt.Problem{Func: func(x []float64) float64 { return x[0] * x[0] * x[0] }}
	searching.each(t, func(t *testing.T, m opt.Method) {
		_, err := opt.Minimize(t.Context(), cube, []float64{1}, opt.Options{Method: m})
		assert.Error(t, err)
	})
}

func TestAWrongGradientThatVanishesIsNotConvergence(t *testing.T) {
	for _, n := range []int{3, 60} {
		p := distanceTo(repeat(n, 1)...)
		for _, p.Grad = range []func(g, x []float64){func(_, _ []float64) {}, distanceTo(append(repeat(n-1, 1), 0.5)...).Grad} {
			searching.each(t, func(t *testing.T, m opt.Method) {
				assertNoFalseClaim(t, p, zeros(n), repeat(n, 1), m)
			})
		}
	}
}

func TestALargeEntryDoesNotDrownASmallOneOnASet(t *testing.T) {
	p := opt.Problem{Func: inUnlikeUnits, Set: opt.Halfspace{Normal: []float64{1, 0}, Limit: 0.5e-9}}
	proximal.each(t, func(t *testing.T, m opt.Method) {
		assertNoFalseClaim(t, p, []float64{-1.2e-9, 1e7}, []float64{0.5e-9, 0.25e7}, m)
	})
}

func TestAHugeStartingValueHidesNoSaddle(t *testing.T) {
	p := opt.Problem{Func: func(x []float64) float64 { return math.Cosh(x[0]) + square(x[1]*x[1]-1) }}
	assert.InDelta(t, 1, solve(t, p, []float64{90, 0}, opt.Options{}).F, 1e-12)
}

func TestTheReasonNamesAVariableThatNoLongerMatters(t *testing.T) {
	p := opt.Problem{Func: func(x []float64) float64 { return 1 + square(x[0]-2) + math.Exp(-x[1]) }}
	assert.Contains(t, solve(t, p, []float64{1, 5000}, opt.Options{}).Reason, "F does not depend on x[1] here")
	assert.NotContains(t, solve(t, rosenbrock, zeros(2), opt.Options{}).Reason, "depend")
}

// careless is gradient descent that knows nothing of sets, and may not even evaluate.
type careless struct{ evaluates bool }

func (m careless) Start(run *opt.Run) (opt.Stepper, error) {
	return opt.StepFunc(func(at *opt.Point) (float64, error) {
		if at.X[0] -= at.Grad[0] / 2; m.evaluates {
			return 0.5, run.Evaluate(at)
		}
		return 0.5, nil
	}), nil
}

func TestAMethodThatBreaksItsContractIsTold(t *testing.T) {
	p := distanceTo(3)
	res, err := opt.Minimize(t.Context(), p, zeros(1), opt.Options{Method: careless{}})
	assert.ErrorContains(t, err, "must call Run.Evaluate")
	assert.Equal(t, p.Func(res.X), res.F)

	p.Set = opt.Box{Upper: []float64{1}}
	for _, p := range []opt.Problem{p, {Func: p.Func, Set: p.Set}} {
		_, err = opt.Minimize(t.Context(), p, zeros(1), opt.Options{Method: careless{evaluates: true}})
		assert.ErrorContains(t, err, "must call Run.Prox")
	}
}

func TestCancellationAtAnyCallEndsAsInterrupted(t *testing.T) {
	f := transformed(rosenbrock, 1, 1000).Func // the offset makes it end at the level of rounding
	whole := solve(t, opt.Problem{Func: f}, []float64{0.9, 0.9}, opt.Options{})
	for last := 1; last < whole.Evaluations; last++ {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		res, _ := opt.Minimize(ctx, opt.Problem{Func: func(x []float64) float64 {
			if calls++; calls == last {
				cancel()
			}
			return f(x)
		}}, []float64{0.9, 0.9}, opt.Options{})
		cancel()
		require.Equal(t, opt.Interrupted, res.Status, "at call %d: %s", last, res.Reason)
	}
}
