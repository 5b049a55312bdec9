package main

import (
	"context"
	"time"

	"github.com/descent/descent/benchmarks/internal/synthetic"
	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/train"
)

// network races the network 50-64-64-1: an epoch of Adam, and a gradient over all rows.
func (b *bench) network() error {
	const inputs, width = 50, 64
	path, table, err := b.table(workload{file: "network.csv", generate: synthetic.Dense{Rows: int(102_400 * b.scale), Columns: inputs, Respond: synthetic.Bernoulli}.Write})
	if err != nil {
		return err
	}
	architecture := feedforward.Architecture{Hidden: []int{width, width}, Activation: "relu", Outputs: 1}
	whole, err := gradient(table, architecture)
	if err != nil {
		return err
	}
	// Each weight takes a multiply-add forward and two backward, but inputs need no gradient.
	operations := 2 * float64(table.Rows()) * (2*inputs*width + 3*(width*width+width))
	for _, c := range []struct {
		name, do, with string
		goal           float64
		ours           contender
	}{
		{"network, Adam epoch", "epoch", "jax", 3, adamEpoch(table, architecture)},
		{"network, Adam epoch", "epoch", "torch", 8, adamEpoch(table, architecture)},
		{"network, full-batch gradient", "gradient", "jax", 3, whole},
	} {
		r, err := b.race(c.name, c.goal, c.ours, b.autodiff.contender(request{Do: c.do, File: path, With: c.with}))
		if err != nil {
			return err
		}
		r.floor, r.limit, r.check = operations/b.peak, "peak arithmetic", r.agreement("gradients")
		if c.do == "epoch" {
			r.floor, r.check = r.floor/2, r.agreement("mean losses") // in float32
		}
		r.print()
	}
	return nil
}

// adamEpoch times the second epoch of a fit, with its shuffle. Its value is that epoch's mean loss.
func adamEpoch(table *datasets.Table, a feedforward.Architecture) contender {
	return func() (epoch answer, err error) {
		var began time.Time
		_, err = train.Fit(context.Background(), table, train.Options{
			Hidden: a.Hidden, Optimizer: "adam", Step: 1e-3, BatchSize: 256, Epochs: 2, L2: train.Fixed(0),
			Observer: func(p train.Progress) error {
				epoch, began = answer{Seconds: time.Since(began).Seconds(), Value: p.F}, time.Now()
				return nil
			},
		})
		return epoch, err
	}
}
