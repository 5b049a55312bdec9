package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/optimizers"
)

// These time the network 50-64-64-1 on 102,400 rows.

func benchmarkTable(b *testing.B) (*datasets.Table, Options) {
	const rows, features = 102_400, 50
	rng, y := rand.New(rand.NewPCG(1, 2)), make([]float64, rows)
	var columns []datasets.Series
	for j := range features {
		x := make([]float64, rows)
		for i := range x {
			x[i] = rng.NormFloat64()
			y[i] += math.Sin(x[i]) / float64(1+j)
		}
		columns = append(columns, datasets.Numbers(fmt.Sprint("x", j), x))
	}
	table, err := datasets.FromColumns(append(columns, datasets.Numbers("y", y))...)
	require.NoError(b, err)
	return table, Options{Hidden: []int{64, 64}}
}

// BenchmarkNetworkEpoch times whole epochs of Adam within one fit, shuffling included.
func BenchmarkNetworkEpoch(b *testing.B) {
	table, opts := benchmarkTable(b)
	opts.Optimizer, opts.Step, opts.BatchSize, opts.Epochs = "adam", 1e-3, 256, 1+b.N
	opts.Observer = func(p Progress) error {
		switch p.Iteration {
		case 1:
			b.ResetTimer()
		case opts.Epochs:
			b.StopTimer()
			return optimizers.ErrStop
		}
		return nil
	}
	_, err := Fit(context.Background(), table, opts)
	require.NoError(b, err)
}

// BenchmarkNetworkGradient times the objective and its gradient over all the rows.
func BenchmarkNetworkGradient(b *testing.B) {
	table, opts := benchmarkTable(b)
	n, theta := startNetwork(b, table, opts)
	grad := make([]float64, len(theta))
	for b.Loop() {
		_, err := n.risk.Eval(n.x, grad, theta)
		require.NoError(b, err)
	}
}

// startNetwork returns a network that is ready to train, and its starting point.
func startNetwork(t testing.TB, table *datasets.Table, opts Options) (*network, []float64) {
	task, err := newTask(context.Background(), table, opts)
	require.NoError(t, err)
	s, err := task.newSetup(task.rows)
	require.NoError(t, err)
	n, err := newNetwork(*s, &Summary{})
	require.NoError(t, err)
	squares, err := meanSquares(n.x)
	require.NoError(t, err)
	theta, err := n.start(squares)
	require.NoError(t, err)
	return n, theta
}
