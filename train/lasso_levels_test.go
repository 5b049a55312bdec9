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
