package graph

import (
	"cmp"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// An Attribution splits a model's scores among the owners of its inputs, by integrated gradients
// (Sundararajan, Taly and Yan 2017): the graph's backward pass is averaged along the straight path
// from the mean inputs to a row's own. One goroutine at a time may use it.
type Attribution struct {
	// Means has the mean of each input, and Owner which of Owners it belongs to.
	Means  []float64
	Owner  []int32
	Owners int

	program *program
	layers  []*pathLayer
	share   float64 // how far along the path the graph is run
	pick    pick
}

// A pathLayer is one of a graph's products with the inputs, which is all that the path changes.
type pathLayer struct {
	node    *G.Node
	weights []float64
	// start has the units at the mean inputs, and byOwner the negative of each owner's part in that.
	byOwner kernel.Matrix
	start   []float64
	// end has the units at the rows' own inputs, and slope the sum of the score's gradients in them.
	end, slope []float64
}

// A pick is the "loss" that is one of a row's scores, and keeps it.
type pick struct{ output, score []float64 }

func (p *pick) Evaluate(value []float64, slope, z kernel.Matrix, _ []float64) {
	for k := range z.Rows {
		clear(slope.Row(k))
	}
	for i := range value {
		k := int(p.output[i])
		value[i], slope.Row(k)[i] = z.Row(k)[i], 1
	}
	copy(p.score, value)
}

// Compile prepares the graph that build makes of a loss, at the parameters theta.
func (a *Attribution) Compile(build func(Loss) Build, tileRows int, theta []float64) error {
	b, root, err := newBuilder(len(a.Means), tileRows, func(b *Builder) *G.Node {
		b.attribution = a
		return build(&a.pick)(b)
	})
	if err != nil {
		return err
	}
	a.program = compile(b, root)
	a.program.bind(theta)
	var first G.Nodes
	for _, l := range a.layers {
		first = append(first, l.node)
		l.setWeights(floats(a.program.values[a.program.place[l.node]]), a)
	}
	return a.program.differentiate(first)
}

func (l *pathLayer) setWeights(weights []float64, a *Attribution) {
	units := len(weights) / len(a.Means)
	l.weights, l.start = weights, make([]float64, units)
	l.byOwner = kernel.Matrix{Data: make([]float64, a.Owners*units), Rows: a.Owners, Cols: units, Stride: units}
	for j, mean := range a.Means {
		kernel.Axpy(l.byOwner.Row(int(a.Owner[j])), -mean, weights[j*units:][:units])
		kernel.Axpy(l.start, mean, weights[j*units:][:units])
	}
}

// affine stands in for [Builder.Affine]. Its backward op keeps the gradient that reaches it.
func (a *Attribution) affine(b *Builder, w *G.Node) *G.Node {
	shape := b.scoreShape(w.Shape()[1])
	l := &pathLayer{node: w, end: make([]float64, shape.TotalSize()), slope: make([]float64, shape.TotalSize())}
	a.layers = append(a.layers, l)
	return b.apply(&op{
		name: "affine on the path", shape: shape,
		compute: func(out []float64, _ [][]float64) {
			z, end := b.scores(out), b.scores(l.end)
			for k, start := range l.start {
				kernel.Standardize(z.Row(k), end.Row(k), start, a.share)
				kernel.Standardize(z.Row(k), z.Row(k), -start, 1)
			}
		},
		backward: func(_, dz *G.Node) G.Nodes {
			return G.Nodes{b.gradient("∂affine/∂z", w, func(_ []float64, in [][]float64) { kernel.Axpy(l.slope, 1, in[0]) }, dz)}
		},
	}, w)
}

// Split sets, for each of a tile's rows, the score of the given output, that score at the mean inputs,
// and a row of effects for each owner. The path is sampled at so many steps, of which a linear model
// needs one; the effects miss score − base by the error of that. The rows must have weight 1.
func (a *Attribution) Split(score, base []float64, effects kernel.Matrix, t *design.Tile, output []float64, steps int) error {
	p := a.program
	p.tile, a.pick.output = t, output
	for _, l := range a.layers {
		t.Mul(p.scores(l.end), l.weights)
		clear(l.slope)
	}
	forward := func(share float64, score []float64) error {
		a.share, a.pick.score = share, score
		return p.execute(p.forward)
	}
	err := cmp.Or(forward(0, base), forward(1, score))
	for step := 0; step < steps && err == nil; step++ {
		err = cmp.Or(forward((float64(step)+0.5)/float64(steps), nil), p.execute(p.backward))
		for i := 0; i < len(p.gradients) && err == nil; i++ {
			p.gradients[i].fused.addTo(nil, p.operands(&p.gradients[i].step))
		}
	}
	for owner := range a.Owners {
		clear(effects.Row(owner))
	}
	for _, l := range a.layers {
		kernel.Scale(l.slope, 1/float64(steps), l.slope)
		kernel.AddMul(effects, l.byOwner, p.scores(l.slope))
		t.AddEffects(effects, a.Owner, l.weights, p.scores(l.slope))
	}
	return err
}
