package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// Channels is how many learned values an [Embedding] gives a number.
const Channels = 4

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
	if e.Levels {
		for k := range e.Scores {
			dst[k] = [Channels]float64(theta[k*Channels:])
		}
		return
	}
	gap := len(e.Scores) - 1
	after := func(k int, v [Channels]float64) {
		change := theta[k*Channels:][:Channels]
		dst[k] = [Channels]float64{v[0] + change[0], v[1] + change[1], v[2] + change[2], v[3] + change[3]}
	}
	dst[gap/2] = [Channels]float64{}
	for k := gap/2 + 1; k < gap; k++ {
		after(k, dst[k-1])
	}
	for k := gap/2 - 1; k >= 0; k-- {
		after(k, dst[k+1])
	}
	after(gap, dst[gap/2])
}

// addGradient turns the gradient of the Values, which it overwrites, into that of the parameters.
func (e *Embedding) addGradient(sum []float64, grad [][Channels]float64) {
	if e.Levels {
		for k := range e.Scores {
			kernel.AxpyShort(sum[k*Channels:], 1, grad[k][:])
		}
		return
	}
	gap := len(e.Scores) - 1
	pass := func(k, inner int) {
		for c, g := range grad[k] {
			sum[k*Channels+c] += g
			grad[inner][c] += g
		}
	}
	pass(gap, gap/2)
	for k := gap - 1; k > gap/2; k-- {
		pass(k, k-1)
	}
	for k := range gap / 2 {
		pass(k, k+1)
	}
}

// ScaleGain multiplies the parameter of an input's scale, which so learns that much faster.
const ScaleGain = 3

// embedder holds what the ops of [Layers.Embed] share.
type embedder[T kernel.Float] struct {
	Layers[T]
	embeddings []Embedding
	dense      int
	unscaled   []T // the dense inputs before their scales
	table      [][Channels]float64
}

// Embed returns the tile's dense inputs, each times its scale and with scores in place of
// positions, and then each embedding's values. changes has the embeddings' parameters in turn.
func (l Layers[T]) Embed(scales, changes *G.Node, embeddings []Embedding) Units[T] {
	e := &embedder[T]{Layers: l, embeddings: embeddings, dense: size(scales), unscaled: make([]T, l.tileRows*size(scales))}
	for _, embedding := range embeddings {
		if room := len(embedding.Scores) + 1; room > len(e.table) { // a gap's position has a knot after it too
			e.table = make([][Channels]float64, room)
		}
	}
	return Units[T]{node: l.apply(&op{
		name: "embed", shape: l.shape(e.dense + Channels*len(embeddings)), single: kernel.IsSingle[T](), compute: e.forward,
		backward: func(_, dx *G.Node) G.Nodes {
			return G.Nodes{l.gradient("∂embed/∂scales", scales, e.byScales, dx), l.gradient("∂embed/∂changes", changes, e.byChanges, dx)}
		},
	}, scales, changes)}
}

func (e *embedder[T]) forward(out []float64, in [][]float64) {
	x, inputs, changes := e.rows(out), design.DenseRows[T](e.tile), in[1]
	for i := range x.Rows {
		copy(e.unscaled[i*e.dense:], inputs.Row(i))
	}
	for j := range e.embeddings {
		embedding, table := &e.embeddings[j], e.table
		embedding.Values(table, changes)
		gap := len(embedding.Scores) - 1
		for i := range x.Rows {
			position, to := float64(inputs.Data[i*inputs.Stride+embedding.Input]), (*[Channels]T)(x.Data[i*x.Stride+e.dense+Channels*j:])
			k := int(position)
			share, low, high, score := position-float64(k), &table[k], &table[k+1], embedding.Scores[k]
			e.unscaled[i*e.dense+embedding.Input] = T(score + share*(embedding.Scores[min(k+1, gap)]-score))
			to[0], to[1] = T(low[0]+share*(high[0]-low[0])), T(low[1]+share*(high[1]-low[1]))
			to[2], to[3] = T(low[2]+share*(high[2]-low[2])), T(low[3]+share*(high[3]-low[3]))
		}
		changes = changes[embedding.Size():]
	}
	for i := range x.Rows {
		row, unscaled := x.Row(i), e.unscaled[i*e.dense:]
		for j, theta := range in[0] {
			row[j] = T(ScaleGain*theta) * unscaled[j]
		}
	}
}

func (e *embedder[T]) byScales(sum []float64, in [][]float64) {
	dx := e.rows(in[0])
	for i := range dx.Rows {
		row, unscaled := dx.Row(i), e.unscaled[i*e.dense:]
		for j := range sum {
			sum[j] += ScaleGain * float64(row[j]*unscaled[j])
		}
	}
}

func (e *embedder[T]) byChanges(sum []float64, in [][]float64) {
	dx, inputs := e.rows(in[0]), design.DenseRows[T](e.tile)
	for j := range e.embeddings {
		embedding, table := &e.embeddings[j], e.table
		clear(table[:len(embedding.Scores)+1])
		for i := range dx.Rows {
			position, d := float64(inputs.Data[i*inputs.Stride+embedding.Input]), (*[Channels]T)(dx.Data[i*dx.Stride+e.dense+Channels*j:])
			k := int(position)
			share, low, high := position-float64(k), &table[k], &table[k+1]
			g0, g1, g2, g3, rest := float64(d[0]), float64(d[1]), float64(d[2]), float64(d[3]), 1-share
			low[0], low[1], low[2], low[3] = low[0]+rest*g0, low[1]+rest*g1, low[2]+rest*g2, low[3]+rest*g3
			high[0], high[1], high[2], high[3] = high[0]+share*g0, high[1]+share*g1, high[2]+share*g2, high[3]+share*g3
		}
		embedding.addGradient(sum, table)
		sum = sum[embedding.Size():]
	}
}

// FirstEmbedded is [Layers.First] with x, from [Layers.Embed], in place of the dense inputs. The
// embeddings' values have the weights v.
func (l Layers[T]) FirstEmbedded(w, v *G.Node, x Units[T]) Units[T] {
	all, units := x.count(), w.Shape()[1]
	dense := all - v.Shape()[0]
	l.cost += float64(size(v))
	first, weights := l.newFirstLayer(w), kernel.Packed(make([]T, all*units), all, units)
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		kernel.Narrow(weights.Data[:dense*units], in[0])
		kernel.Narrow(weights.Data[dense*units:], in[1])
		first.multiply(z, l.rows(in[2]), weights.Data, in[0], fused)
	}
	byW := func(dw []float64, in [][]float64) {
		first.addGradient(dw, l.rows(in[0]).Slice(0, l.tile.Rows, 0, dense), l.rows(in[1]))
	}
	byV := func(dv []float64, in [][]float64) {
		kernel.AddTMul(kernel.Packed(dv, all-dense, units), l.rows(in[0]).Slice(0, l.tile.Rows, dense, all), l.rows(in[1]))
	}
	return l.activated("embedded layer", w, forward, func(dz *G.Node) G.Nodes {
		return G.Nodes{
			l.gradient("∂embedded layer/∂w", w, byW, x.node, dz),
			l.gradient("∂embedded layer/∂v", v, byV, x.node, dz),
			l.byInputs(x, &weights, dz),
		}
	}, w, v, x.node)
}
