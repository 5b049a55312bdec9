package model

import (
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
)

// Network returns the graph of Σ weight·ℓ(z, y) over a tile's rows. With two hidden layers the scores are
//
//	z = W₃ᵀσ(W₂ᵀσ(W₁ᵀx)) + offset,
//
// and with none they are those of [Linear]. The first row of each W is its layer's bias.
func Network(a feedforward.Architecture, loss Loss) graph.Build {
	if len(a.Hidden) == 0 {
		return Linear(a.Outputs, loss)
	}
	return network[float64](a, loss, 0, nil, 0)
}

// MinibatchNetwork is [Network] with its scores in float32, and with dropout after each hidden layer. The
// first dense of its inputs are dense. Given embeddings, those inputs are
//
//	x̃ = (s ⊙ x, e(x)),
//
// where s has a learned scale for each and e the embeddings' values. The parameters are those of Network,
// and then the first layer's weights for e(x), s, and those of e.
func MinibatchNetwork(a feedforward.Architecture, loss Loss, dense int, embeddings []graph.Embedding, dropout float64) graph.Build {
	return network[float32](a, loss, dense, embeddings, dropout)
}

func network[T kernel.Float](a feedforward.Architecture, loss Loss, dense int, embeddings []graph.Embedding, dropout float64) graph.Build {
	widths := a.Widths()
	return func(b *graph.Builder) *G.Node {
		layers := graph.Layers[T]{Builder: b, Activation: feedforward.Activations[a.Activation], Dropout: dropout}
		w := G.Nodes{b.Parameter(b.Inputs(), widths[0])}
		for i, units := range widths[1:] {
			w = append(w, b.Parameter(1+widths[i], units))
		}
		var hidden graph.Units[T]
		if len(embeddings) == 0 {
			hidden = layers.First(w[0])
		} else {
			changes := 0
			for _, e := range embeddings {
				changes += e.Size()
			}
			v, s, e := b.Parameter(graph.Channels*len(embeddings), widths[0]), b.Parameter(dense), b.Parameter(changes)
			hidden = layers.Embedded(w[0], v, s, e, embeddings)
		}
		last := len(w) - 1
		for _, weights := range w[1:last] {
			hidden = layers.Hidden(weights, hidden)
		}
		return b.TotalLoss(loss, b.Offset(layers.Last(w[last], hidden)))
	}
}
