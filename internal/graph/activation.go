package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/kernel"
)

// An Activation is an elementwise function whose derivative follows from its result.
type Activation struct {
	Forward func(a, z []float64)
	// Backward multiplies grad by the derivative at the points where Forward gave a.
	Backward func(dz, grad, a []float64)
}

// Activations holds each activation by its name.
var Activations = map[string]Activation{
	"relu":    {kernel.Relu, kernel.ReluBack},
	"tanh":    {kernel.Tanh, kernel.TanhBack},
	"sigmoid": {kernel.Sigmoid, kernel.SigmoidBack},
}

// activate applies f to every score.
func (b *Builder) activate(f Activation, z *G.Node) *G.Node {
	// One call over the rows and the padding between them is quicker than one for each
	// row. Nothing reads what it makes of the padding.
	return b.apply(&op{
		name: "activation", shape: z.Shape(), elementwise: true,
		compute: func(a []float64, in [][]float64) { f.Forward(a, in[0]) },
		backward: func(a, grad *G.Node) G.Nodes {
			return G.Nodes{b.apply(&op{
				name: "∂activation", shape: z.Shape(), elementwise: true,
				compute: func(dz []float64, in [][]float64) { f.Backward(dz, in[0], in[1]) },
			}, grad, a)}
		},
	}, z)
}
