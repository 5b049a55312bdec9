package graph

import (
	G "gorgonia.org/gorgonia"
)

// Affine returns (X·w)ᵀ for the tile's inputs X. w has a row for each input, the
// intercept's first, and a column for each score.
func (b *Builder) Affine(w *G.Node) *G.Node {
	if b.attribution != nil {
		return b.attribution.affine(b, w)
	}
	b.firstUnits += w.Shape()[1]
	return b.apply(&op{
		name: "affine", shape: b.scoreShape(w.Shape()[1]),
		compute: func(z []float64, in [][]float64) { b.tile.Mul(b.scores(z), in[0]) },
		backward: func(_, dz *G.Node) G.Nodes {
			return G.Nodes{b.gradient("∂affine/∂w", w, func(dw []float64, in [][]float64) { b.tile.AddMulT(dw, b.scores(in[0])) }, dz)}
		},
	}, w)
}

// Offset adds each row's offset, where the table has one, to its scores.
func (b *Builder) Offset(z *G.Node) *G.Node {
	return b.apply(&op{
		name: "offset", shape: z.Shape(),
		compute: func(out []float64, in [][]float64) {
			copy(out, in[0])
			b.tile.AddOffset(b.scores(out))
		},
		backward: func(_, grad *G.Node) G.Nodes { return G.Nodes{grad} },
	}, z)
}
