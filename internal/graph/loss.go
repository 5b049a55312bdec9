package graph

import (
	"math"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A Loss compares scores with targets.
type Loss interface {
	// Evaluate sets value[i] to the loss of column i of z against y[i], and that
	// column of slope to its derivative.
	Evaluate(value []float64, slope, z kernel.Matrix, y []float64)
}

// A RowLoss is a [Loss] that differs from row to row, and so is shown the tile in place of its targets.
type RowLoss interface {
	EvaluateRows(value []float64, slope, z kernel.Matrix, t *design.Tile)
}

// lossCost is about how many operations an exponential and a logarithm take.
const lossCost = 40

// TotalLoss returns the sum of weight × loss over the tile's rows.
func (b *Builder) TotalLoss(loss Loss, z *G.Node) *G.Node {
	outputs := z.Shape()[0]
	b.cost += lossCost * float64(outputs)
	values, slopes := make([]float64, b.tileRows), design.NewScores(outputs, b.tileRows).Data

	forward := func(total []float64, in [][]float64) {
		t := b.tile
		value, slope := values[:t.Rows], b.scores(slopes)
		if byRow, ok := loss.(RowLoss); ok {
			byRow.EvaluateRows(value, slope, b.scores(in[0]), t)
		} else {
			loss.Evaluate(value, slope, b.scores(in[0]), t.Target)
		}
		if total[0] = kernel.Dot(value, t.Weight); math.IsNaN(total[0]) {
			design.ClearWeightless(value, t.Weight)
			for k := range outputs {
				design.ClearWeightless(slope.Row(k), t.Weight)
			}
			total[0] = kernel.Dot(value, t.Weight)
		}
	}
	backward := func(out []float64, in [][]float64) {
		dz, slope := b.scores(out), b.scores(slopes)
		for k := range outputs {
			kernel.StandardizeBy(dz.Row(k), slope.Row(k), 0, b.factor*in[1][0], b.tile.Weight)
			clear(out[k*dz.Stride:][dz.Cols:dz.Stride])
		}
	}
	return b.apply(&op{
		name: "loss", shape: tensor.ScalarShape(), compute: forward,
		backward: func(total, grad *G.Node) G.Nodes {
			// Taking total as an operand makes this run after the slopes are found.
			return G.Nodes{b.apply(&op{name: "∂loss", shape: z.Shape(), compute: backward}, total, grad)}
		},
	}, z)
}
