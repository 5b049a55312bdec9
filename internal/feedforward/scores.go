package feedforward

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// Cost returns about how many operations a row's scores take, and an exponential and a logarithm of them.
func (a Architecture) Cost(x *design.Matrix, theta []float64) float64 {
	const afterwards = 40
	first := a.Widths()[0]
	return 2*x.Entries*float64(max(2, first)) + 2*float64(len(theta)-x.Inputs()*first) + afterwards
}

// Forward returns the scores of a tile with so many inputs, in its scratch space.
func (a Architecture) Forward(t *design.Tile, inputs int, theta []float64) kernel.Matrix {
	widths, f := a.Widths(), Activations[a.Activation]
	z, rest := t.ScratchScores(widths[0]), theta[inputs*widths[0]:]
	t.Mul(z, theta[:inputs*widths[0]])
	for _, units := range widths[1:] {
		for k := range z.Rows {
			f.Apply(z.Row(k), z.Row(k))
		}
		w, next := rest[:(1+z.Rows)*units], t.ScratchScores(units)
		for k, bias := range w[:units] {
			kernel.Scale(next.Row(k), bias, t.Ones())
		}
		kernel.AddTMul(next, kernel.Packed(w[units:], z.Rows, units), z)
		z, rest = next, rest[len(w):]
	}
	t.AddOffset(z)
	return z
}
