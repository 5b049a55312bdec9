package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// Beside such counts the penalty is all but nothing, and each column's levels all but repeat the intercept.
func TestALassoConvergesOnManyLevelsAndHugeCounts(t *testing.T) {
	const rows = 28_000
	for seed := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, 8))
		few, many := rand.NewZipf(rng, 1.05, 1, 199), rand.NewZipf(rng, 1.05, 1, 1499)
		shop, item, x, y := make([]string, rows), make([]string, rows), make([]float64, rows), make([]float64, rows)
		for i := range rows {
			a, b := few.Uint64(), many.Uint64()
			shop[i], item[i], x[i] = fmt.Sprint("s", a), fmt.Sprint("i", b), rng.NormFloat64()
			y[i] = math.Round(math.Exp(10 + x[i] + 2*math.Sin(float64(7*a)) + 2*math.Sin(float64(3*b)) + 2*rng.NormFloat64()))
		}
		table, err := datasets.FromColumns(datasets.Numbers("x", x), datasets.Texts("shop", shop), datasets.Texts("item", item), datasets.Numbers("y", y))
		require.NoError(t, err)
		converge(t, table, train.Options{Model: "poisson", L1: train.Fixed(0.06)})
	}
}

// Workers who never move leave their firms' effects undecided, and a worker with one row is fitted exactly.
// The slope is that of the columns once each set of means has been taken out, by turns, until none is left.
func TestTwoCrossedColumnsOfThousandsOfLevelsConverge(t *testing.T) {
	const workers, firms = 3000, 3000
	rng := rand.New(rand.NewPCG(1, 10))
	var worker, firm []string
	var x, y []float64
	for w := range workers {
		for f, years := rng.IntN(firms), 1+rng.IntN(6); years > 0; years-- {
			if rng.Float64() < 0.6 {
				f = rng.IntN(firms)
			}
			worker, firm, x = append(worker, fmt.Sprint("w", w)), append(firm, fmt.Sprint("f", f)), append(x, rng.NormFloat64())
			y = append(y, 0.3*x[len(x)-1]+math.Sin(float64(w))+math.Cos(float64(f))+rng.NormFloat64())
		}
	}
	table, err := datasets.FromColumns(datasets.Numbers("x", x), datasets.Texts("worker", worker), datasets.Texts("firm", firm), datasets.Numbers("y", y))
	require.NoError(t, err)
	r := converge(t, table, train.Options{L2: train.Fixed(0)})

	within := slices.Clone(x)
	for range 300 {
		for _, levels := range [][]string{worker, firm} {
			totals, counts := map[string]float64{}, map[string]float64{}
			for i, level := range levels {
				totals[level], counts[level] = totals[level]+within[i], counts[level]+1
			}
			for i, level := range levels {
				within[i] -= totals[level] / counts[level]
			}
		}
	}
	require.InDelta(t, floats.Dot(within, y)/floats.Dot(within, x), r.Model.Layers[0].Weights[0][0], 1e-4)
}

// One row has no twin with the other label, so its score can grow for ever.
func TestARowWithoutAnOpposedTwinLeavesNoOptimum(t *testing.T) {
	for seed := range uint64(24) {
		s := newStudy(seed, 4, 2500, 0, model.Logistic{})
		for _, x := range s.x[1:] { // all but the same column, which makes the steps by products rough
			floats.AddScaled(x, 3000*floats.Norm(x, 2), s.x[0])
		}
		s = s.pick([]int{0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3})
		s.y = []float64{0, 1, 1, 0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1}
		r, _ := train.Fit(t.Context(), s.table(t), train.Options{L2: train.Fixed(0)})
		require.NotNil(t, r)
		require.Equal(t, train.NoOptimum, r.Status, "seed %d", seed)
	}
}

// Three distinct rows leave thousands of flat directions, along which coefficients can grow until rounding hides the gap.
// The optimum gives each row its own share of the labels.
func TestHugeCoefficientsDoNotExcuseAGap(t *testing.T) {
	const columns = 5000
	entropy := func(p float64) float64 { return -p*math.Log(p) - (1-p)*math.Log(1-p) }
	names := make([]string, columns+1)
	for j := range names {
		names[j] = fmt.Sprint("x", j)
	}
	for seed := range uint64(12) {
		rng := rand.New(rand.NewPCG(seed, 9))
		var rows [][]float64
		for _, labels := range [][]float64{{1, 0, 1, 1, 0}, {1, 0}, {1, 1, 0, 1, 1}} {
			cells := make([]float64, columns)
			for j := range cells {
				cells[j] = rng.NormFloat64()
			}
			for _, label := range labels {
				rows = append(rows, append(cells[:columns:columns], label))
			}
		}
		table, err := datasets.FromRows(names, rows)
		require.NoError(t, err)
		r := converge(t, table, train.Options{L2: train.Fixed(0)})
		require.InDelta(t, (5*entropy(0.6)+2*entropy(0.5)+5*entropy(0.8))/12, float64(r.Objective), 1e-8, "seed %d", seed)
	}
}
