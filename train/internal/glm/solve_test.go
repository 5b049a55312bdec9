package glm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/testproblem"
)

// eachProblem visits every loss under every kind of penalty, with each algorithm that suits it.
func eachProblem(visit func(testproblem.Problem, Algorithm)) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i, loss := range testproblem.Losses {
		for _, l := range [][2]float64{{0, 0}, {0.03, 0}, {0, 0.1}, {0.01, 0.01}} {
			algorithms := []Algorithm{AugmentedLagrangian}
			if i < 3 {
				algorithms = append(algorithms, ProximalNewton)
			}
			if i < 3 && l[0] == 0 {
				algorithms = append(algorithms, PreconditionedLBFGS)
			}
			if i == 0 && l[0] == 0 {
				algorithms = append(algorithms, Exact)
			}
			p := testproblem.Draw(rng, loss, 90, 5, l[0], l[1])
			for _, algorithm := range algorithms {
				visit(p, algorithm)
			}
		}
	}
}

func solve(p testproblem.Problem, algorithm Algorithm, iterations int) (Solution, error) {
	return Solve(Problem{Model: p.Model(), Unit: 1, Algorithm: algorithm}, optimizers.Options{Tol: 1e-6, MaxIter: iterations})
}

func TestEveryAlgorithmReachesTheOptimumAndBoundsItsGapOnTheWay(t *testing.T) {
	eachProblem(func(p testproblem.Problem, algorithm Algorithm) {
		_, lowest := p.Optimum()
		for _, iterations := range []int{1, 2, 0} {
			s, err := solve(p, algorithm, iterations)
			require.NoError(t, err)
			f, _ := p.Evaluate(s.Coefficients)
			assert.InDelta(t, f, s.F, 1e-13)
			assert.LessOrEqual(t, f-lowest, s.Gap+1e-14, "%T by %s, %d iterations", p.Loss, algorithm, iterations)
			if iterations == 0 {
				assert.Equal(t, optimizers.Converged, s.Status)
				assert.Equal(t, algorithm, s.Algorithm)
				assert.Less(t, s.Gap, 1e-9)
			}
		}
	})
}

func TestEveryAlgorithmTakesItsGradientFromTheGraph(t *testing.T) {
	honest := meanLoss
	defer func() { meanLoss = honest }()
	junk := func(r *graph.Risk, x graph.Source, grad, theta []float64) (float64, error) {
		loss, err := honest(r, x, grad, theta)
		for j := range grad {
			grad[j] += 0.05
		}
		return loss, err
	}
	eachProblem(func(p testproblem.Problem, algorithm Algorithm) {
		meanLoss = honest
		good, err := solve(p, algorithm, 0)
		require.NoError(t, err)
		meanLoss = junk
		bad, _ := solve(p, algorithm, 5)
		assert.False(t, slices.Equal(good.X, bad.X), "%T by %s", p.Loss, algorithm)
		if bad.Status == optimizers.Converged {
			f, _ := p.Evaluate(bad.X)
			assert.Greater(t, f, good.F+1e-6, "%T by %s", p.Loss, algorithm)
		}
	})
}

// The line a + b = √2·reach touches the unit ball when reach is 1.
func TestConstraintsThatAllButMeetAreInfeasible(t *testing.T) {
	m, inf := testproblem.Draw(rand.New(rand.NewPCG(7, 8)), family.Squared{}, 50, 3, 0, 0).Model(), math.Inf(1)
	for _, reach := range []float64{1 - 1e-3, 1 - 1e-8, 1 + 1e-8, 1 + 1e-3} {
		c := &Constraints{Units: []float64{0, 1, 1}, Lower: []float64{-inf, -inf, -inf}, Upper: []float64{inf, inf, inf}, L1: inf, L2: 1}
		c.Relations = []Relation{{Normal: []float64{0, 1, 1}, Lower: math.Sqrt2 * reach, Upper: inf}}
		s, err := Solve(Problem{Model: m, Unit: 1, Constraints: c}, optimizers.Options{Tol: 1e-6})
		if reach > 1 {
			assert.ErrorIs(t, err, optimizers.ErrInfeasible, reach)
			continue
		}
		require.NoError(t, err, reach)
		assert.LessOrEqual(t, math.Hypot(s.X[1], s.X[2]), 1+1e-10)
		assert.GreaterOrEqual(t, s.X[1]+s.X[2], math.Sqrt2*reach-1e-9)
	}
}

func TestSeparableRowsHaveNoOptimum(t *testing.T) {
	p := testproblem.Draw(rand.New(rand.NewPCG(3, 4)), testproblem.Losses[1], 60, 4, 0, 0)
	for i, x := range p.X {
		if x[2] = 0; p.Y[i] == 1 && i%5 == 1 {
			x[2] = 1 // which only rows of one class have
		}
	}
	s, err := solve(p, "", 0)
	require.NoError(t, err)
	assert.Equal(t, []int{2}, s.Separating)
	assert.NotEqual(t, optimizers.Converged, s.Status)
}

func TestSoftmaxConvergesFromAStartThatShiftsAllItsClasses(t *testing.T) {
	m := testproblem.Draw(rand.New(rand.NewPCG(5, 6)), family.Logistic{}, 100, 1500, 0, 0.01).Model()
	m.Loss, m.Outputs = family.Softmax{}, 2
	want, err := Solve(Problem{Model: m, Unit: 1}, optimizers.Options{Tol: 1e-6})
	require.NoError(t, err)
	got, err := Solve(Problem{Model: m, Unit: 1, Start: slices.Repeat([]float64{0.1}, m.Size())}, optimizers.Options{Tol: 1e-6, MaxIter: 40})
	require.NoError(t, err)
	assert.Equal(t, optimizers.Converged, got.Status)
	assert.InDelta(t, want.F, got.F, 1e-10)
}
