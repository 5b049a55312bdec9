// Package model holds the models as Gorgonia graphs: [Linear], [Network], and a [Builder] for one
// of your own. Package train fits them.
//
// It also has short names for the losses of package family, and for the fitted model of package
// predict. A program that only predicts can import predict instead, and so leave Gorgonia out.
package model

import (
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/graph"
)

// Linear returns the graph of Σ weight·ℓ(z, y) over a tile's rows, where the scores are
//
//	z = Wᵀx + offset.
//
// W has a column for each output, and a row for each of the inputs x, of which the intercept is one.
func Linear(outputs int, loss Loss) graph.Build {
	return func(b *graph.Builder) *G.Node {
		w := b.Parameter(b.Inputs(), outputs)
		z := b.Affine(w)
		return b.TotalLoss(loss, b.Offset(z))
	}
}
