package train_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/train"
)

func ExampleCompare() {
	comparison, err := train.Compare(context.Background(), datasets.Penguins(), train.Options{Target: "body_mass_g"},
		train.Candidate{Optimizer: "gd", Step: 0.01},
		train.Candidate{Optimizer: "gd", Step: 3},
		train.Candidate{Optimizer: "lbfgs"},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range comparison.Runs {
		fmt.Printf("%s: %s\n", run.Candidate, run.Status)
	}
	// Output:
	// gd, step 0.01: iteration-limit
	// gd, step 3: diverged
	// lbfgs: converged
}

// With one standardised column the Hessian is the identity, so that each step of size η
// multiplies F − min F by (1−η)².
func TestCompareFollowsTheKnownRate(t *testing.T) {
	table, err := datasets.FromRows([]string{"x", "y"}, [][]float64{{1, 3}, {2, 5}, {3, 8}, {4, 9}})
	require.NoError(t, err)
	candidates, err := train.Candidates([]string{"gd", "exact"}, []float64{0.1, 1.5})
	require.NoError(t, err)
	c, err := train.Compare(t.Context(), table, train.Options{MaxIter: 10}, candidates...)
	require.NoError(t, err)

	const start, minimum = 179.0 / 8, 0.7 / 8
	assert.InDelta(t, minimum, float64(c.Minimum), 1e-12)
	assert.Less(t, float64(c.MinimumGap), 1e-9)
	require.Len(t, c.Runs, 3)
	for _, run := range c.Runs[:2] {
		rate := math.Pow(1-run.Candidate.Step, 2)
		require.Len(t, diagnosis.Of(run).History.Points, 11)
		for _, p := range diagnosis.Of(run).History.Points {
			assert.InEpsilon(t, (start-minimum)*math.Pow(rate, float64(p.Iteration)), p.F-minimum, 1e-8)
		}
		assert.InEpsilon(t, (start-minimum)*math.Pow(rate, 10), float64(run.Excess), 1e-8)
		assert.InEpsilon(t, 6.25, diagnosis.Of(run).History.Points[0].GradientNorm, 1e-12)
	}
	assert.Equal(t, 0, c.Runs[0].Reversals)
	assert.Equal(t, 9, c.Runs[1].Reversals)
	assert.Equal(t, train.Converged, c.Runs[2].Status)
}

func TestCompareSharesOutSettings(t *testing.T) {
	opts := train.Options{Target: "body_mass_g", Shrink: 0.3, MaxIter: 3}
	_, err := train.Compare(t.Context(), datasets.Penguins(), opts, train.Candidate{Optimizer: "gd"}, train.Candidate{Optimizer: "backtracking"})
	assert.NoError(t, err)
	_, err = train.Compare(t.Context(), datasets.Penguins(), opts, train.Candidate{Optimizer: "gd"})
	assert.ErrorIs(t, err, train.ErrOptions)
	_, err = train.Candidates([]string{"lbfgs"}, []float64{1})
	assert.ErrorIs(t, err, train.ErrOptions)
}

func TestCompareKeepsItsRunsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts := train.Options{Target: "body_mass_g", Observer: func(p train.Progress) error {
		if p.Candidate == "gd" && p.Iteration == 3 {
			cancel()
		}
		return nil
	}}
	c, err := train.Compare(ctx, datasets.Penguins(), opts, train.Candidate{Optimizer: "exact"}, train.Candidate{Optimizer: "gd"}, train.Candidate{Optimizer: "lbfgs"})
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, c.Runs, 2)
	assert.Equal(t, train.Converged, c.Runs[0].Status)
	assert.Equal(t, train.Interrupted, c.Runs[1].Status)
}
