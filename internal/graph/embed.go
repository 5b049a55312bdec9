package graph

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// Channels is how many learned values an [Embedding] gives a number.
const Channels = kernel.Channels

// An Embedding turns a number into a fixed score and some learned values, each of them straight between
// knots (Gorishniy, Rubachev and Babenko 2022). Its parameters are the values' changes from each knot to
// the next, outwards from the middle one, so that small parameters give smooth curves.
type Embedding struct {
	// Input is the dense input that holds a row's position: k at knot k, and the number of knots at a gap.
	Input int
	// Scores has the score at each knot, and then that of a gap.
	Scores []float64
	// Levels says that the positions are whole and in no order, with no gap. The parameters are then the values.
	Levels bool
}

// Size counts the parameters.
func (e *Embedding) Size() int { return Channels * len(e.Scores) }

// Values sets dst to the learned values at each knot, and then at a gap.
func (e *Embedding) Values(dst [][Channels]float64, theta []float64) {
	table := appendValues[float64](nil, e, theta)
	for k := range e.Scores {
		dst[k] = [Channels]float64(table[k*Channels:])
	}
}

// appendValues is Values in T, in one slice.
func appendValues[T kernel.Float](table []T, e *Embedding, theta []float64) []T {
	table = slices.Grow(table, e.Size())[:len(table)+e.Size()]
	dst, gap := table[len(table)-e.Size():], len(e.Scores)-1
	kernel.Narrow(dst, theta)
	if e.Levels {
		return table
	}
	clear(dst[gap/2*Channels:][:Channels])
	kernel.RunningSums(dst[gap/2*Channels:gap*Channels], false)
	kernel.RunningSums(dst[:(gap/2+1)*Channels], true)
	return table
}

// toChanges turns the gradient of the Values into that of the parameters.
func toChanges[T kernel.Float](grad []T, e *Embedding) {
	if gap := len(e.Scores) - 1; !e.Levels {
		kernel.RunningSums(grad[(gap/2+1)*Channels:max(gap, gap/2+1)*Channels], true)
		kernel.RunningSums(grad[:gap/2*Channels], false)
		clear(grad[gap/2*Channels:][:Channels])
	}
}

// ScaleGain multiplies the parameter of an input's scale, which so learns that much faster.
const ScaleGain = 3

// An embedder holds what the ops of [Layers.Embedded] share.
type embedder[T kernel.Float] struct {
	Layers[T]
	embeddings []Embedding
	curves     kernel.Curves
	// These have all the embeddings' knots in turn, and one more, as a gap's position has a knot after it too.
	table, scores []T
	scored        kernel.Grid[T] // the tile's dense inputs, with scores in place of positions
}

// Embedded is [Layers.First] with each dense input times its scale, and with scores in place of positions.
// The embeddings' values are further inputs, with the weights v. changes has their parameters in turn.
func (l Layers[T]) Embedded(w, v, scales, changes *G.Node, embeddings []Embedding) Units[T] {
	dense, units := size(scales), w.Shape()[1]
	e := &embedder[T]{Layers: l, embeddings: embeddings}
	values, first, weights := e.values(changes), l.newFirstLayer(w), l.newWeights(v.Shape()[0], units)

	// The scales multiply the weights, which are fewer than the inputs and need no gradient of those.
	scaled := kernel.NewMatrix(dense, units)
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		for j, scale := range in[2] {
			kernel.Scale(scaled.Row(j), ScaleGain*scale, in[0][j*units:])
		}
		first.multiply(z, e.scored, scaled.Data, in[0], kernel.Fused[T]{})
		weights.load(in[1])
		fused.Add = true
		kernel.Multiply(z, l.rows(in[3]), weights.Grid, fused)
	}
	byScaled := func(out []float64, in [][]float64) {
		clear(out)
		kernel.AddTMul(kernel.Packed(out, dense, units), e.scored, l.rows(in[0]))
	}
	byW := func(dw []float64, in [][]float64) {
		for j, scale := range in[1] {
			kernel.Axpy(dw[j*units:][:units], ScaleGain*scale, in[0][j*units:])
		}
		first.addForOthers(dw, l.rows(in[2]))
	}
	byScales := func(sum []float64, in [][]float64) {
		for j := range sum {
			sum[j] += ScaleGain * kernel.Dot(in[0][j*units:][:units], in[1][j*units:])
		}
	}
	byV := func(dv []float64, in [][]float64) {
		kernel.AddTMul(kernel.Packed(dv, weights.Rows, units), l.rows(in[0]), l.rows(in[1]))
	}
	return l.activated("embedded layer", units, forward, func(dz *G.Node) G.Nodes {
		dScaled := l.apply(&op{name: "∂embedded layer/∂scaled", shape: tensor.Shape{dense, units}, compute: byScaled}, dz)
		return G.Nodes{
			l.gradient("∂embedded layer/∂w", w, byW, dScaled, scales, dz),
			l.gradient("∂embedded layer/∂v", v, byV, values.node, dz),
			l.gradient("∂embedded layer/∂scales", scales, byScales, dScaled, w),
			l.byInputs(values, weights, dz),
		}
	}, w, v, scales, values.node)
}

// values adds the op that gives the embeddings' values, and that fills e.scored.
func (e *embedder[T]) values(changes *G.Node) Units[T] {
	for _, embedding := range e.embeddings {
		e.curves.Inputs, e.curves.Firsts = append(e.curves.Inputs, int32(embedding.Input)), append(e.curves.Firsts, int32(len(e.scores)))
		e.scores = append(e.scores, kernel.Narrowed(new([]T), embedding.Scores)...)
	}
	e.scores = append(e.scores, 0)
	o := e.op("embeddings", Channels*len(e.embeddings), e.forward)
	o.backward = func(_, grad *G.Node) G.Nodes { return G.Nodes{e.gradient("∂embeddings", changes, e.backward, grad)} }
	return Units[T]{node: e.apply(o, changes)}
}

func (e *embedder[T]) forward(values kernel.Grid[T], in [][]float64) {
	e.table = e.table[:0]
	for j := range e.embeddings {
		e.table = appendValues(e.table, &e.embeddings[j], in[0][len(e.table):])
	}
	e.table = append(e.table, make([]T, Channels)...)
	positions := design.DenseRows[T](e.tile)
	room := e.scored.Data[:0]
	e.scored = positions
	e.scored.Data = append(room, positions.Data...)
	kernel.Interpolate(e.curves, values.Data, e.scored.Data, positions, e.table, e.scores)
}

func (e *embedder[T]) backward(sum []float64, in [][]float64) {
	clear(e.table)
	kernel.Spread(e.curves, e.table, e.rows(in[0]).Data, design.DenseRows[T](e.tile))
	for j, first := range e.curves.Firsts {
		toChanges(e.table[Channels*first:], &e.embeddings[j])
	}
	kernel.AddColumnSums(sum, kernel.Packed(e.table, 1, len(sum)))
}
