package graph

import (
	"cmp"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// OnTape returns a graph's mean loss and then its gradient, from Gorgonia's own machine.
// The matrix must have one worker.
func OnTape(m *design.Matrix, build Build, theta []float64) ([]float64, error) {
	b, root, err := newBuilder(m.Inputs(), m.TileRows(), build)
	if err != nil {
		return nil, err
	}
	grads, err := G.Grad(root, b.params...)
	if err != nil {
		return nil, err
	}
	mean, results := make([]float64, 1+len(theta)), make([]G.Value, 1+len(grads))
	for i, n := range append(G.Nodes{root}, grads...) {
		G.Read(n, &results[i])
	}
	for _, n := range b.params {
		err = cmp.Or(err, G.Let(n, newValue(n.Shape(), theta[:size(n)])))
		theta = theta[size(n):]
	}
	machine := G.NewTapeMachine(b.graph)
	failure := m.Mean(mean, 1, func(t *design.Tile, sums []float64) {
		b.tile = t
		machine.Reset()
		if err = cmp.Or(err, machine.RunAll()); err != nil {
			return
		}
		for _, v := range results {
			part := floats(v)
			kernel.Axpy(sums[:len(part)], 1, part)
			sums = sums[len(part):]
		}
	})
	return mean, cmp.Or(err, failure)
}

// Branching returns the total loss of a network that reads its first scores twice, and has stock ops.
func Branching(b *Builder, loss Loss) *G.Node {
	tanh, relu := Layers[float64]{Builder: b, Activation: kernel.Tanh}, Layers[float64]{Builder: b, Activation: kernel.ReLU}
	first := tanh.First(b.Parameter(b.inputs, 4))
	hidden := relu.Hidden(b.Parameter(5, 4), first)
	deep, skip := relu.Last(b.Parameter(5, 1), hidden), relu.Last(b.Parameter(5, 1), first)
	return b.TotalLoss(loss, G.Must(G.Add(deep, G.Must(G.Tanh(skip)))))
}
