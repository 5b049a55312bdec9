package graph_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

var losses = []struct {
	loss    model.Loss
	classes int
}{
	{model.Squared{}, 0}, {model.Huber{Delta: 0.4}, 0}, {model.Quantile{Q: 0.8}, 0}, {model.Poisson{}, 0},
	{model.Logistic{}, 2}, {model.Softmax{}, 4}, {model.Hinge{}, 2}, {model.Hinge{}, 3}, {model.SquaredHinge{}, 2}, {model.SquaredHinge{}, 3},
}

func newRisk(t *testing.T, d sample, build graph.Build) *graph.Risk {
	risk, err := graph.NewRisk(d.matrix, build)
	require.NoError(t, err)
	return risk
}

// evaluate returns the risk and then its gradient.
func evaluate(t *testing.T, risk *graph.Risk, rows graph.Source, theta []float64) []float64 {
	both := make([]float64, 1+len(theta))
	var err error
	both[0], err = risk.Eval(rows, both[1:], theta)
	require.NoError(t, err)
	return both
}

// checkOps compares the fused graph with itself on TapeMachine, with stock ops and with
// finite differences. The parameters are multiplied by size.
func checkOps(t *testing.T, s shape, a feedforward.Architecture, loss model.Loss, size float64) {
	const l2 = 0.3
	d := newSample(t, s)
	a.Outputs = feedforward.Outputs(s.classes)
	risk := newRisk(t, d, model.Network(a, loss))
	theta := randomPoint(risk.Size())
	kernel.Scale(theta, size, theta)

	onTape, err := graph.OnTape(d.matrix, model.Network(a, loss), slices.Clone(theta))
	require.NoError(t, err)
	assert.InDeltaSlice(t, onTape, evaluate(t, risk, d.matrix, theta), 1e-13*kernel.MaxAbs(onTape), "against TapeMachine")

	risk.L2.Append(len(theta), l2/size)
	got := evaluate(t, risk, d.matrix, theta)
	tolerance := 1e-12 * kernel.MaxAbs(got)
	if size > 1 {
		tolerance += 2e-7 // Gorgonia's softplus and sigmoid cut corners past 16
	}
	assert.InDeltaSlice(t, stockRisk(t, d, a, loss, l2/size, theta), got, tolerance, "against stock ops")

	value := func(i int, move float64) float64 {
		moved := slices.Clone(theta)
		moved[i] += move
		f, err := risk.Eval(d.matrix, nil, moved)
		require.NoError(t, err)
		return f
	}
	const h = 1e-6
	for i, slope := range got[1:] {
		assert.InDelta(t, (value(i, h)-value(i, -h))/(2*h), slope, 1e-7+1e-8*kernel.MaxAbs(got), "against a difference in parameter %d", i)
	}
}

func TestAffineOnEveryKindOfInput(t *testing.T) {
	for _, kind := range kinds {
		for _, rows := range []int{1, tileRows, 2*tileRows + 3} {
			t.Run(fmt.Sprint(kind, " ", rows), func(t *testing.T) {
				checkOps(t, shape{kind: kind, rows: rows, offset: 0.5}, feedforward.Architecture{}, model.Squared{}, 1)
				checkOps(t, shape{kind: kind, rows: rows, classes: 3}, feedforward.Architecture{}, model.Softmax{}, 1)
				checkOps(t, shape{kind: kind, rows: rows}, feedforward.Architecture{Hidden: []int{5}, Activation: "relu"}, model.Squared{}, 1)
				checkOps(t, shape{kind: kind, rows: rows}, feedforward.Architecture{Hidden: []int{27}, Activation: "relu"}, model.Squared{}, 1)
			})
		}
	}
}

func TestLayersAndActivations(t *testing.T) {
	for activation := range stockActivations {
		for _, hidden := range [][]int{{1}, {7}, {9, 1, 3}, {6, 13}, {25, 2}} {
			for _, rows := range []int{1, tileRows + 5} {
				t.Run(fmt.Sprint(activation, hidden, rows), func(t *testing.T) {
					a := feedforward.Architecture{Hidden: hidden, Activation: activation}
					checkOps(t, shape{kind: "gaps", rows: rows, offset: 0.5}, a, model.Squared{}, 1)
					checkOps(t, shape{kind: "one feature", rows: rows, classes: 3}, a, model.Softmax{}, 1)
				})
			}
		}
		t.Run(fmt.Sprint(activation, " of scores in the hundreds"), func(t *testing.T) {
			checkOps(t, shape{kind: "dense", rows: 9}, feedforward.Architecture{Hidden: []int{4}, Activation: activation}, model.Squared{}, 1600)
		})
	}
}

func TestEachLoss(t *testing.T) {
	for _, l := range losses {
		for _, rows := range []int{1, tileRows + 5} {
			t.Run(fmt.Sprint(l.loss.Traits().Name, " ", l.classes, " ", rows), func(t *testing.T) {
				s := shape{kind: "dense", rows: rows, classes: l.classes, offset: 0.25}
				checkOps(t, s, feedforward.Architecture{}, l.loss, 1)
				checkOps(t, s, feedforward.Architecture{Hidden: []int{3}, Activation: "tanh"}, l.loss, 1)
				if s.offset = 800; l.loss == (model.Poisson{}) {
					s.offset = -800 // exp(800) has no finite value
				} else {
					checkOps(t, s, feedforward.Architecture{}, l.loss, 1600)
				}
				checkOps(t, s, feedforward.Architecture{}, l.loss, 1)
			})
		}
	}
}

func TestSharedOperandsAndStockOpsMatchTapeMachine(t *testing.T) {
	d := newSample(t, shape{kind: "dense", rows: tileRows + 5})
	build := func(b *graph.Builder) *G.Node { return scale(3, graph.Branching(b, model.Squared{})) }
	risk := newRisk(t, d, build)
	theta := randomPoint(risk.Size())
	want, err := graph.OnTape(d.matrix, build, slices.Clone(theta))
	require.NoError(t, err)
	assert.InDeltaSlice(t, want, evaluate(t, risk, d.matrix, theta), 1e-13)
}

var network = feedforward.Architecture{Hidden: []int{32, 32}, Activation: "relu", Outputs: 3}

func TestThreadsChangeNoBitOfTheRisk(t *testing.T) {
	for _, kind := range kinds {
		var want []float64
		for _, threads := range []int{1, 2, 5} {
			d := newSample(t, shape{kind: kind, rows: 3001, classes: 3, threads: threads})
			risk := newRisk(t, d, model.Network(network, model.Softmax{}))
			theta := randomPoint(risk.Size())
			got := slices.Concat(evaluate(t, risk, d.matrix, theta), evaluate(t, risk, d.matrix.Batches(700, 1).Select(3, 2), theta))
			if want == nil {
				want = got
			}
			assert.Equal(t, want, got, "%s on %d threads", kind, threads)
		}
	}
}

func TestAnEpochsMinibatchesAverageToTheRisk(t *testing.T) {
	for _, kind := range kinds {
		d := newSample(t, shape{kind: kind, rows: 500, classes: 3, offset: 0.5})
		risk, batches := newRisk(t, d, model.Network(network, model.Softmax{})), d.matrix.Batches(90, 1)
		theta := randomPoint(risk.Size())
		average := make([]float64, 1+len(theta))
		for batch := range batches.PerEpoch {
			kernel.Axpy(average, 1/float64(batches.PerEpoch), evaluate(t, risk, batches.Select(0, batch), theta))
		}
		assert.InDeltaSlice(t, evaluate(t, risk, d.matrix, theta), average, 1e-12, kind)
	}
}

func TestASteadyEvaluationAllocatesNothing(t *testing.T) {
	for _, kind := range kinds {
		d := newSample(t, shape{kind: kind, rows: 500, classes: 3})
		risk, batches := newRisk(t, d, model.Network(network, model.Softmax{})), d.matrix.Batches(100, 1)
		theta, grad, epoch := randomPoint(risk.Size()), make([]float64, risk.Size()), 0
		assert.Zero(t, testing.AllocsPerRun(20, func() {
			epoch++
			for _, rows := range []graph.Source{d.matrix, batches.Select(epoch, 1)} {
				_, _ = risk.Eval(rows, grad, theta)
			}
		}), kind)
	}
}
