package graph

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/design"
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

// First returns σ(X·w) for the tile's inputs X, of which the intercept is one.
func (l Layers[T]) First(w *G.Node) Units[T] {
	if l.attribution != nil {
		return l.onPath(w)
	}
	first := l.newFirstLayer(w)
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		x := design.DenseRows[T](l.tile)
		first.multiply(z, x, kernel.Narrowed(&first.weights, in[0][:x.Cols*z.Cols]), in[0], fused)
	}
	return l.activated("first layer", w, forward, func(dz *G.Node) G.Nodes {
		return G.Nodes{l.gradient("∂first layer/∂w", w, func(dw []float64, in [][]float64) {
			first.addGradient(dw, design.DenseRows[T](l.tile), l.rows(in[0]))
		}, dz)}
	}, w)
}

// A firstLayer multiplies the dense inputs in T. Levels and sparse values only pick rows of the
// weights, which they do in float64.
type firstLayer[T kernel.Float] struct {
	*Builder
	weights []T       // room for those of the dense inputs
	slopes  []float64 // room for the scores' gradient
}

func (l Layers[T]) newFirstLayer(w *G.Node) *firstLayer[T] {
	l.firstUnits += w.Shape()[1]
	return &firstLayer[T]{Builder: l.Builder}
}

// multiply takes the weights of x from dense, and those of the other inputs from w.
func (f *firstLayer[T]) multiply(z, x kernel.Grid[T], dense []T, w []float64, fused kernel.Fused[T]) {
	if fused.Add = f.tile.HasEntries(); fused.Add {
		kernel.Narrow(z.Data, f.tile.MulEntries(w, z.Cols).Data)
	}
	kernel.Multiply(z, x, kernel.Packed(dense, x.Cols, z.Cols), fused)
}

func (f *firstLayer[T]) addGradient(dw []float64, x, dz kernel.Grid[T]) {
	if kernel.AddTMul(kernel.Packed(dw, x.Cols, dz.Cols), x, dz); f.tile.HasEntries() {
		f.tile.AddMulTEntries(dw, kernel.Packed(kernel.Widened(&f.slopes, dz.Data), dz.Rows, dz.Cols))
	}
}

// Hidden returns σ(bias + a·weights). Row 0 of w is the bias.
func (l Layers[T]) Hidden(w *G.Node, a Units[T]) Units[T] {
	forward, backward := l.dense(w, a)
	return l.activated("hidden layer", w, forward, backward, w, a.node)
}

// Last is Hidden with no activation. It returns the scores as a loss takes them.
func (l Layers[T]) Last(w *G.Node, a Units[T]) *G.Node {
	forward, backward := l.dense(w, a)
	z := l.apply(&op{
		name: "last layer", shape: l.shape(w.Shape()[1]), single: kernel.IsSingle[T](),
		compute:  func(z []float64, in [][]float64) { forward(l.rows(z), in, kernel.Fused[T]{}) },
		backward: func(_, dz *G.Node) G.Nodes { return backward(dz) },
	}, w, a.node)
	return l.toScores(z)
}

// A product sets z to a layer's scores from its operands, with the rest of what is fused.
type product[T kernel.Float] func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T])

// dense returns both passes of a layer whose operands are w and a.
func (l Layers[T]) dense(w *G.Node, a Units[T]) (product[T], func(dz *G.Node) G.Nodes) {
	inputs, units := a.count(), w.Shape()[1]
	l.cost += float64(kernel.SizeOf[T]()) / 4 * float64(size(w))
	var room []T
	var weights kernel.Grid[T]
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		all := kernel.Narrowed(&room, in[0])
		fused.Bias, weights = all[:units], kernel.Packed(all[units:], inputs, units)
		kernel.Multiply(z, l.rows(in[1]), weights, fused)
	}
	byWeights := func(dw []float64, in [][]float64) {
		dz := l.rows(in[1])
		kernel.AddTMul(kernel.Packed(dw[units:], inputs, units), l.rows(in[0]), dz)
		kernel.AddColumnSums(dw[:units], dz)
	}
	return forward, func(dz *G.Node) G.Nodes {
		return G.Nodes{l.gradient("∂layer/∂w", w, byWeights, a.node, dz), l.byInputs(a, &weights, dz)}
	}
}

// byInputs returns the gradient of a layer's inputs, from the weights of its forward pass.
func (l Layers[T]) byInputs(a Units[T], weights *kernel.Grid[T], dz *G.Node) *G.Node {
	units := dz.Shape()[1]
	transposed := kernel.Packed(make([]T, units*a.count()), units, a.count())
	return l.apply(&op{
		name: "∂layer/∂inputs", shape: a.node.Shape(), single: kernel.IsSingle[T](),
		compute: func(da []float64, in [][]float64) {
			fused := kernel.Fused[T]{Factor: a.slopes}
			if a.rectified {
				fused.Gate = l.rows(in[0]).Data
			}
			kernel.Transpose(transposed, *weights)
			kernel.Multiply(l.rows(da), l.rows(in[1]), transposed, fused)
		},
	}, a.node, dz)
}

// activated adds a hidden layer with the weights w. backward is given the gradient of its scores.
func (l Layers[T]) activated(name string, w *G.Node, forward product[T], backward func(dz *G.Node) G.Nodes, operands ...*G.Node) Units[T] {
	shape := l.shape(w.Shape()[1])
	u := Units[T]{rectified: l.Activation == kernel.ReLU && l.Dropout == 0}
	var mask *dropout[T]
	if !u.rectified {
		u.slopes, mask = make([]T, shape.TotalSize()), newDropout[T](l.Dropout, uint64(l.ops))
	}
	u.node = l.apply(&op{
		name: name, shape: shape, single: kernel.IsSingle[T](),
		compute: func(out []float64, in [][]float64) {
			z := l.rows(out)
			if forward(z, in, kernel.Fused[T]{ReLU: u.rectified}); !u.rectified {
				mask.activate(l.Activation, z.Data, u.slopes, l.tile.Key)
			}
		},
		backward: func(_, dz *G.Node) G.Nodes { return backward(dz) },
	}, operands...)
	return u
}

// toScores turns a row of values for each of the tile's rows into scores.
func (l Layers[T]) toScores(z *G.Node) *G.Node {
	var room []float64
	units := z.Shape()[1]
	return l.apply(&op{
		name: "scores", shape: l.scoreShape(units),
		compute: func(out []float64, in [][]float64) {
			kernel.Transpose(l.scores(out), kernel.Packed(kernel.Widened(&room, l.rows(in[0]).Data), l.tile.Rows, units))
		},
		backward: func(_, grad *G.Node) G.Nodes {
			return G.Nodes{l.apply(&op{
				name: "∂scores", shape: z.Shape(), single: kernel.IsSingle[T](),
				compute: func(dz []float64, in [][]float64) { l.fromScores(l.rows(dz), in[0], &room) },
			}, grad)}
		},
	}, z)
}

// fromScores is the inverse of toScores.
func (l Layers[T]) fromScores(z kernel.Grid[T], scores []float64, room *[]float64) {
	*room = slices.Grow((*room)[:0], len(z.Data))
	kernel.Transpose(kernel.Packed(*room, z.Rows, z.Cols), l.scores(scores))
	kernel.Narrow(z.Data, (*room)[:len(z.Data)])
}

func (l Layers[T]) shape(units int) tensor.Shape { return tensor.Shape{l.tileRows, units} }

// rows views a node's memory as a matrix with a row for each of the tile's.
func (l Layers[T]) rows(memory []float64) kernel.Grid[T] {
	data := numbers[T](memory)
	return kernel.Packed(data, l.tile.Rows, len(data)/l.tileRows)
}
