package network

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
)

func TestASmoothedLossMixesTheLossesOfEveryLabel(t *testing.T) {
	const rows, share = 7, 0.1
	rng := rand.New(rand.NewPCG(1, 2))
	for _, prior := range [][]float64{{0.9, 0.1}, {0.2, 0.5, 0.3}} {
		loss, outputs := family.ForClasses(family.Logistic{}, len(prior)), len(prior)
		if outputs == 2 {
			outputs = 1
		}
		z, tile := kernel.NewMatrix(outputs, rows), &design.Tile{Key: 1, Target: make([]float64, rows)}
		for i := range z.Data {
			z.Data[i], tile.Target[i%rows] = 3*rng.NormFloat64(), float64(rng.IntN(len(prior)))
		}
		want, wantSlope := make([]float64, rows), make([]float64, len(z.Data))
		value, slope := make([]float64, rows), kernel.NewMatrix(outputs, rows)
		add := func(weight float64, y []float64) {
			loss.Evaluate(value, slope, z, y)
			kernel.Axpy(want, weight, value)
			kernel.Axpy(wantSlope, weight, slope.Data)
		}
		add(1-share, tile.Target)
		for class, p := range prior {
			y := make([]float64, rows)
			for i := range y {
				y[i] = float64(class)
			}
			add(share*p, y)
		}

		smoothedLabels{loss, prior, &shares{share, 0}}.EvaluateRows(value, slope, z, tile)
		assert.InDeltaSlice(t, want, value, 1e-12)
		assert.InDeltaSlice(t, wantSlope, slope.Data, 1e-12)
	}
}

func TestOnlyZerosAreSmoothedAndTowardsTheirOwnExposure(t *testing.T) {
	table, err := datasets.FromColumns(datasets.Numbers("y", []float64{0, 0, 3}), datasets.Numbers("offset", []float64{0, math.Log(5), 1}))
	require.NoError(t, err)
	x, err := design.New(design.Rows{Context: t.Context(), Table: table, Target: &table.Columns()[0], Offset: &table.Columns()[1]}, design.Encoding{}, design.Shape{})
	require.NoError(t, err)
	value, slope := make([]float64, 3), make([]float64, 3)
	require.NoError(t, x.Each(1, func(tile *design.Tile) {
		smoothedZeros{family.Poisson{}, math.Log(2), &shares{0, 0.1}}.EvaluateRows(value, family.Row(slope), family.Row(make([]float64, 3)), tile)
	}))
	assert.InDeltaSlice(t, []float64{0.8, 0, -2}, slope, 1e-12) // a prediction of 1, less targets of 0.2, 1 and 3
}

func TestShrinkageClearsWhatIsSmallAndSparesWhatIsLarge(t *testing.T) {
	p := parameters{
		inputs: kernel.Packed([]float64{0.5, -3, 0.5, -3}, 2, 2), intercepts: 1,
		embeddings: [][]float64{{0.1, -0.1}, {99, -99}},
	}
	shrinkage{weights: 1, embeddings: 1, spared: 1}.apply(p, 1)
	assert.Equal(t, []float64{0.5, -3, 0, -2}, p.inputs.Data)
	assert.Zero(t, math.Hypot(p.embeddings[0][0], p.embeddings[0][1]))
	assert.InDeltaSlice(t, []float64{98.99, -98.99}, p.embeddings[1], 1e-12)
}
