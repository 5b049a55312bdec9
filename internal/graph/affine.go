package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/kernel"
)

// affine returns (X·w)ᵀ for the tile's inputs X. w has a row for each input, the
// intercept's first, and a column for each unit.
func (b *Builder) affine(w *G.Node) *G.Node {
	units := w.Shape()[1]
	b.firstUnits += units
	return b.apply(&op{
		name: "affine", shape: b.scoreShape(units),
		compute: func(z []float64, in [][]float64) { b.tile.Mul(b.scores(z), in[0]) },
		backward: func(_, grad *G.Node) G.Nodes {
			return G.Nodes{b.apply(&op{
				name: "∂affine/∂w", shape: w.Shape(),
				accumulate: func(dw []float64, in [][]float64) { b.tile.AddMulT(dw, b.scores(in[0])) },
			}, grad)}
		},
	}, w)
}

// layer returns the next layer's scores from the activations a. Row 0 of w is the
// bias, and each further row belongs to a row of a.
func (b *Builder) layer(w, a *G.Node) *G.Node {
	units := w.Shape()[1]
	b.cost += 2 * float64(size(w))
	weights := func(w []float64) kernel.Matrix {
		return kernel.Matrix{Data: w[units:], Rows: len(w)/units - 1, Cols: units, Stride: units}
	}
	forWeights := func(dw []float64, in [][]float64) {
		grad := b.scores(in[1])
		for k := range units {
			dw[k] += kernel.Sum(grad.Row(k))
		}
		kernel.AddMulT(weights(dw), b.scores(in[0]), grad)
	}
	forActivations := func(da []float64, in [][]float64) {
		kernel.SetMul(b.scores(da), weights(in[0]), b.scores(in[1]))
	}
	return b.apply(&op{
		name: "layer", shape: b.scoreShape(units),
		compute: func(z []float64, in [][]float64) {
			kernel.SetTMul(b.scores(z), weights(in[0]), b.scores(in[1]), in[0][:units], false)
		},
		backward: func(_, grad *G.Node) G.Nodes {
			return G.Nodes{
				b.apply(&op{name: "∂layer/∂w", shape: w.Shape(), accumulate: forWeights}, a, grad),
				b.apply(&op{name: "∂layer/∂a", shape: a.Shape(), compute: forActivations}, w, grad),
			}
		},
	}, w, a)
}

// offset adds each row's offset, where the table has one, to its scores.
func (b *Builder) offset(z *G.Node) *G.Node {
	return b.apply(&op{
		name: "offset", shape: z.Shape(),
		compute: func(out []float64, in [][]float64) {
			copy(out, in[0])
			b.tile.AddOffset(b.scores(out))
		},
		backward: func(_, grad *G.Node) G.Nodes { return G.Nodes{grad} },
	}, z)
}
