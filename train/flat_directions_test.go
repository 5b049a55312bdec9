package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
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
