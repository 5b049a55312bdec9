package graph

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/kernel"
)

// Layers adds a network's layers to a graph, with their arithmetic in T. The parameters and the sums of
// their gradients are in float64 whatever T is.
//
// Each block of weights has a row for each input and a column for each unit.
type Layers[T kernel.Float] struct {
	*Builder
	Activation kernel.Activation
	// Dropout is the probability that a minibatch drops a hidden unit's value.
	Dropout float64
}

// Units are what one layer hands to the next: a row of values for each of the tile's rows.
//
// Where the values are activations, the node's gradient is that of the scores before the activation.
// The next layer can so apply the derivative as it stores its product, which saves a pass.
type Units[T kernel.Float] struct {
	node *G.Node
	// The derivative is in slopes or, if the values are rectified, is 1 where they are positive.
	slopes    []T
	rectified bool
}

func (u Units[T]) count() int { return u.node.Shape()[1] }

// Hidden returns σ(bias + a·weights). Row 0 of w is the bias.
func (l Layers[T]) Hidden(w *G.Node, a Units[T]) Units[T] {
	weights := l.newWeights(a.count(), w.Shape()[1])
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		fused.Bias = weights.load(in[0])
		kernel.Multiply(z, l.rows(in[1]), weights.Grid, fused)
	}
	backward := func(dz *G.Node) G.Nodes { return G.Nodes{l.byWeights(w, a, dz), l.byInputs(a, weights, dz)} }
	return l.activated("hidden layer", weights.Cols, forward, backward, w, a.node)
}

// Last is Hidden with no activation. It returns the scores as a loss takes them, each a dot product,
// as there are seldom enough of them in a row to fill a vector.
func (l Layers[T]) Last(w *G.Node, a Units[T]) *G.Node {
	outputs := w.Shape()[1]
	weights := l.newWeights(a.count(), outputs)
	return l.apply(&op{
		name: "last layer", shape: l.scoreShape(outputs),
		compute: func(out []float64, in [][]float64) {
			z := l.scores(out)
			for k, bias := range weights.load(in[0]) {
				kernel.Scale(z.Row(k), float64(bias), l.tile.Ones())
			}
			kernel.AddMulT(z, weights.transposed(), l.rows(in[1]))
		},
		backward: func(_, grad *G.Node) G.Nodes {
			var room []float64
			dz := l.apply(l.op("∂last layer/∂z", outputs, func(dz kernel.Grid[T], in [][]float64) { l.byRow(dz, in[0], &room) }), grad)
			return G.Nodes{l.byWeights(w, a, dz), l.byInputs(a, weights, dz)}
		},
	}, w, a.node)
}

// weights are a layer's in T, as its forward pass left them.
type weights[T kernel.Float] struct {
	kernel.Grid[T]
	room, transpose []T // the latter is empty until it is needed
}

func (l Layers[T]) newWeights(inputs, units int) *weights[T] {
	l.cost += float64(inputs * units * kernel.SizeOf[T]() / 4) // an operation in float32 counts for half
	return &weights[T]{Grid: kernel.Grid[T]{Rows: inputs, Cols: units, Stride: units}}
}

// load takes the weights from the end of a block of parameters, and returns what comes before them.
func (w *weights[T]) load(block []float64) (bias []T) {
	all, first := kernel.Narrowed(&w.room, block), len(block)-w.Rows*w.Cols
	w.Data, w.transpose = all[first:], w.transpose[:0]
	return all[:first]
}

func (w *weights[T]) transposed() kernel.Grid[T] {
	if len(w.transpose) == 0 {
		w.transpose = slices.Grow(w.transpose, len(w.Data))[:len(w.Data)]
		kernel.Transpose(kernel.Packed(w.transpose, w.Cols, w.Rows), w.Grid)
	}
	return kernel.Packed(w.transpose, w.Cols, w.Rows)
}

// byWeights returns the gradient of a layer's bias and weights, given that of its scores.
func (l Layers[T]) byWeights(w *G.Node, a Units[T], dz *G.Node) *G.Node {
	return l.gradient("∂layer/∂w", w, func(dw []float64, in [][]float64) {
		a, dz := l.rows(in[0]), l.rows(in[1])
		kernel.AddColumnSums(dw[:dz.Cols], dz)
		kernel.AddTMul(kernel.Packed(dw[dz.Cols:], a.Cols, dz.Cols), a, dz)
	}, a.node, dz)
}

// byInputs is like byWeights for the layer's inputs.
func (l Layers[T]) byInputs(a Units[T], w *weights[T], dz *G.Node) *G.Node {
	return l.apply(l.op("∂layer/∂inputs", a.count(), func(da kernel.Grid[T], in [][]float64) {
		fused := kernel.Fused[T]{Factor: a.slopes}
		if a.rectified {
			fused.Gate = l.rows(in[0]).Data
		}
		kernel.Multiply(da, l.rows(in[1]), w.transposed(), fused)
	}), a.node, dz)
}

// A product sets z to a layer's scores from its operands, and does the rest of what is fused.
type product[T kernel.Float] func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T])

// activated adds a hidden layer of so many units. backward is given the gradient of its scores.
func (l Layers[T]) activated(name string, units int, forward product[T], backward func(dz *G.Node) G.Nodes, operands ...*G.Node) Units[T] {
	u, dropout := Units[T]{rectified: l.Activation == kernel.ReLU && l.Dropout == 0}, newDropout[T](l.Dropout, uint64(l.ops))
	if !u.rectified {
		u.slopes = make([]T, l.tileRows*units)
	}
	o := l.op(name, units, func(z kernel.Grid[T], in [][]float64) {
		forward(z, in, kernel.Fused[T]{ReLU: u.rectified})
		if !u.rectified {
			dropout.activate(l.Activation, z.Data, u.slopes, l.tile.Key)
		}
	})
	o.backward = func(_, dz *G.Node) G.Nodes { return backward(dz) }
	u.node = l.apply(o, operands...)
	return u
}

// op returns one that computes so many values in T for each of the tile's rows.
func (l Layers[T]) op(name string, width int, compute func(out kernel.Grid[T], in [][]float64)) *op {
	return &op{
		name: name, shape: tensor.Shape{l.tileRows, width}, single: kernel.IsSingle[T](),
		compute: func(out []float64, in [][]float64) { compute(l.rows(out), in) },
	}
}

// byRow sets z to the transpose of some scores, by way of room.
func (l Layers[T]) byRow(z kernel.Grid[T], scores []float64, room *[]float64) {
	*room = slices.Grow((*room)[:0], len(z.Data))[:len(z.Data)]
	kernel.Transpose(kernel.Packed(*room, z.Rows, z.Cols), l.scores(scores))
	kernel.Narrow(z.Data, *room)
}

// rows views a node's memory as a matrix with a row for each of the tile's.
func (l Layers[T]) rows(memory []float64) kernel.Grid[T] {
	data := kernel.View[T](memory)
	return kernel.Packed(data, l.tile.Rows, len(data)/l.tileRows)
}
