package graph_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/terms"
)

func TestANetworkInFloat32MatchesOneInFloat64(t *testing.T) {
	for activation := range feedforward.Activations {
		for i, kind := range kinds {
			t.Run(activation+" "+kind, func(t *testing.T) {
				l := losses[2*i+1]
				d := newSample(t, shape{kind: kind, rows: 2*tileRows + 3, classes: l.classes, offset: 0.5})
				a := feedforward.Architecture{Hidden: []int{7, 13}, Activation: activation, Outputs: feedforward.Outputs(l.classes)}
				double, build := newRisk(t, d, model.Network(a, l.loss)), model.MinibatchNetwork(a, l.loss, d.matrix.DenseInputs(), nil, 0.5)
				theta := randomPoint(double.Size())
				want := evaluate(t, double, d.matrix, theta)
				assert.InDeltaSlice(t, want, evaluate(t, newRisk(t, d, build), d.matrix, theta), 1e-5*kernel.MaxAbs(want))

				batches, mean := d.matrix.Batches(50, 1), make([]float64, len(theta))
				stream := newRisk(t, d, model.MinibatchNetwork(a, l.loss, d.matrix.DenseInputs(), nil, 0)).Stream(batches)
				for batch := range batches.PerEpoch {
					_, err := stream.Step(theta, 0, batch, 0, func(from int, grad []float64) {
						kernel.Axpy(mean[from:][:len(grad)], 1/float64(batches.PerEpoch), grad)
					})
					require.NoError(t, err)
				}
				assert.InDeltaSlice(t, want[1:], mean, 1e-5*kernel.MaxAbs(want), "as an epoch's minibatches")
			})
		}
	}
}

// positions has two embedded numbers of 6 and 3 knots, with gaps, around one that is not, and a
// category. The last number is embedded as levels too.
func positions(t *testing.T) (sample, []graph.Embedding) {
	const rows = tileRows + 9
	a, b, c, y, level := make([]float64, rows), randomPoint(rows), make([]float64, rows), randomPoint(rows + 1)[1:], make([]string, rows)
	for i := range rows {
		a[i], c[i], level[i] = math.Mod(0.37*float64(i), 5), float64(i%4), fmt.Sprint(i%2)
	}
	a[1], a[2] = 5, 6
	table, err := datasets.FromColumns(datasets.Numbers("y", y), datasets.Numbers("a", a), datasets.Numbers("b", b), datasets.Numbers("c", c), datasets.Texts("level", level))
	require.NoError(t, err)
	schema := terms.Schema{Terms: []terms.Term{
		terms.Number{Column: "a"}, terms.Number{Column: "b"}, terms.Number{Column: "c"},
		terms.Category{Column: "level", Levels: []string{"0", "1"}, Shares: []float64{0.5, 0.5}},
	}}
	x, err := schema.Matrix(design.Rows{Context: t.Context(), Table: table, Target: &table.Columns()[0]}, design.Shape{Intercept: true, TileRows: tileRows})
	require.NoError(t, err)
	return sample{matrix: x}, []graph.Embedding{{Input: 1, Scores: randomPoint(7)}, {Input: 3, Scores: randomPoint(4)}, {Input: 3, Scores: randomPoint(4), Levels: true}}
}

func TestEmbeddingsAndDropoutMatchDifferences(t *testing.T) {
	d, embeddings := positions(t)
	a := feedforward.Architecture{Hidden: []int{6, 5}, Activation: "silu", Outputs: 1}
	risk := newRisk(t, d, model.MinibatchNetwork(a, model.Squared{}, 4, embeddings, 0.3))
	theta, stream := randomPoint(risk.Size()), risk.Stream(d.matrix.Batches(d.matrix.Count, 1))
	step := func(theta []float64, epoch int) (loss float64, grad []float64) {
		grad = make([]float64, len(theta))
		loss, err := stream.Step(theta, epoch, 0, 0, func(from int, part []float64) { copy(grad[from:], part) })
		require.NoError(t, err)
		return loss, grad
	}
	loss, grad := step(theta, 0)
	for i, slope := range grad {
		const h = 4e-3 // float32 allows no less
		up, down := slices.Clone(theta), slices.Clone(theta)
		up[i], down[i] = theta[i]+h, theta[i]-h
		above, _ := step(up, 0)
		below, _ := step(down, 0)
		assert.InDelta(t, (above-below)/(2*h), slope, 2e-4*max(loss, kernel.MaxAbs(grad)), "parameter %d", i)
	}
	later, _ := step(theta, 1)
	assert.Greater(t, math.Abs(later-loss), 1e-3*loss, "each epoch drops other units")

	onTape, err := graph.OnTape(d.matrix, model.MinibatchNetwork(a, model.Squared{}, 4, embeddings, 0.3), slices.Clone(theta))
	require.NoError(t, err)
	assert.InDeltaSlice(t, onTape, evaluate(t, risk, d.matrix, theta), 1e-12*kernel.MaxAbs(onTape), "against TapeMachine")
}

// With one hidden layer the score is linear in what is dropped, and so is a loss that has no kink nearby.
func TestDropoutKeepsTheMeanScore(t *testing.T) {
	d := newSample(t, shape{kind: "dense", rows: 500, offset: 100})
	a := feedforward.Architecture{Hidden: []int{40}, Activation: "sigmoid", Outputs: 1}
	risk := newRisk(t, d, model.MinibatchNetwork(a, model.Quantile{Q: 0.9}, 3, nil, 0.3))
	theta := slices.Repeat([]float64{0.5}, risk.Size())
	stream, mean := risk.Stream(d.matrix.Batches(500, 1)), 0.0
	for epoch := range 50 {
		loss, err := stream.Step(theta, epoch, 0, 0, func(int, []float64) {})
		require.NoError(t, err)
		mean += loss / 50
	}
	assert.InDelta(t, evaluate(t, risk, d.matrix, theta)[0], mean, 0.03)
}
