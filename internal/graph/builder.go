// Package graph builds Gorgonia graphs of fused ops for one tile of rows, and runs
// them directly on the caller's goroutine. Gradients come from gorgonia.Grad.
package graph

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// Build adds a model to a graph and returns its final node. It is called once for
// each worker, and must build the same graph each time.
type Build func(b *Builder) *G.Node

// A Builder adds parameters and fused ops to a graph.
//
// Scores are matrices with a row for each output and a column for each row of
// the tile. Columns past the tile's last row hold nothing of meaning.
type Builder struct {
	graph    *G.ExprGraph
	inputs   int
	tileRows int
	params   G.Nodes
	ops      int
	// A row's forward pass takes cost operations, and two for each input and first unit.
	cost        float64
	firstUnits  int
	single      bool         // the graph reads its dense inputs only as [design.DenseRows] in float32
	tile        *design.Tile // the one being run
	factor      float64      // multiplies the loss's gradient, which saves a pass over that
	user        userState
	attribution *Attribution // nil unless the graph is for one
}

// Inputs returns the number of inputs in a row, with the intercept.
func (b *Builder) Inputs() int { return b.inputs }

// Parameter adds a block of parameters. The blocks lie one after another, in the
// order added, in the flat vector that optimizers see.
func (b *Builder) Parameter(shape ...int) *G.Node {
	name := G.WithName(fmt.Sprintf("θ%d", len(b.params)))
	var n *G.Node
	if len(shape) == 0 {
		n = G.NewScalar(b.graph, G.Float64, name)
	} else {
		n = G.NewTensor(b.graph, G.Float64, len(shape), G.WithShape(shape...), name)
	}
	b.params = append(b.params, n)
	return n
}

func (b *Builder) scoreShape(units int) tensor.Shape {
	return tensor.Shape{units, design.Stride(b.tileRows)}
}

// scores views a node's memory as a matrix with a column for each of the tile's rows.
func (b *Builder) scores(data []float64) kernel.Matrix {
	stride := design.Stride(b.tileRows)
	return kernel.Matrix{Data: data, Rows: len(data) / stride, Cols: b.tile.Rows, Stride: stride}
}

func size(n *G.Node) int { return max(1, n.Shape().TotalSize()) }
