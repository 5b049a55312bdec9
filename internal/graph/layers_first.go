package graph

import (
	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// First returns σ(X·w) for the tile's inputs X, of which the intercept is one.
func (l Layers[T]) First(w *G.Node) Units[T] {
	// Fewer units than this would leave much of each vector empty.
	const enough = 24
	if l.attribution != nil || !kernel.IsSingle[T]() && w.Shape()[1] < enough {
		return l.firstByAffine(w)
	}
	first := l.newFirstLayer(w)
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		x := design.DenseRows[T](l.tile)
		first.multiply(z, x, in[0][:x.Cols*z.Cols], in[0], fused)
	}
	byWeights := func(dw []float64, in [][]float64) {
		x, dz := design.DenseRows[T](l.tile), l.rows(in[0])
		kernel.AddTMul(kernel.Packed(dw, x.Cols, dz.Cols), x, dz)
		first.addForOthers(dw, dz)
	}
	backward := func(dz *G.Node) G.Nodes { return G.Nodes{l.gradient("∂first layer/∂w", w, byWeights, dz)} }
	return l.activated("first layer", w.Shape()[1], forward, backward, w)
}

// firstByAffine is First by way of [Builder.Affine], whose vectors run along the rows.
func (l Layers[T]) firstByAffine(w *G.Node) Units[T] {
	var room []float64
	z := l.Affine(w)
	forward := func(z kernel.Grid[T], in [][]float64, fused kernel.Fused[T]) {
		l.byRow(z, in[0], &room)
		if fused.ReLU {
			kernel.Activate(kernel.ReLU, z.Data, nil, z.Data, nil)
		}
	}
	backward := func(dz *G.Node) G.Nodes {
		return G.Nodes{l.apply(&op{name: "∂first layer", shape: z.Shape(), compute: func(out []float64, in [][]float64) {
			dz := l.rows(in[0])
			kernel.Transpose(l.scores(out), kernel.Packed(kernel.Widened(&room, dz.Data), dz.Rows, dz.Cols))
		}}, dz)}
	}
	return l.activated("first layer", z.Shape()[0], forward, backward, z)
}

// A firstLayer multiplies the dense inputs in T, and the levels too if they are few. Otherwise
// levels and sparse values only pick rows of the weights, which they do in float64.
type firstLayer[T kernel.Float] struct {
	*Builder
	weights []T       // room for some of them
	slopes  []float64 // room for the scores' gradient
}

func (l Layers[T]) newFirstLayer(w *G.Node) *firstLayer[T] {
	l.firstUnits, l.single = l.firstUnits+w.Shape()[1], kernel.IsSingle[T]()
	return &firstLayer[T]{Builder: l.Builder}
}

// multiply takes the weights of x, which stands for the dense inputs, from dense, and the others from w.
func (f *firstLayer[T]) multiply(z, x kernel.Grid[T], dense, w []float64, fused kernel.Fused[T]) {
	narrowed := func(w []float64) kernel.Grid[T] {
		return kernel.Packed(kernel.Narrowed(&f.weights, w), len(w)/z.Cols, z.Cols)
	}
	fused.Add = f.tile.HasEntries()
	if f.tile.FewLevels() {
		kernel.SetMul(z, design.LevelRows[T](f.tile), narrowed(w[len(dense):]))
	} else if fused.Add {
		kernel.Narrow(z.Data, f.tile.MulEntries(w, z.Cols).Data)
	}
	kernel.Multiply(z, x, narrowed(dense), fused)
}

// addForOthers adds the gradient of the weights of the inputs that are not dense.
func (f *firstLayer[T]) addForOthers(dw []float64, dz kernel.Grid[T]) {
	if f.tile.FewLevels() {
		levels := design.LevelRows[T](f.tile)
		kernel.AddTMul(kernel.Packed(dw[len(dw)-levels.Cols*dz.Cols:], levels.Cols, dz.Cols), levels, dz)
	} else if f.tile.HasEntries() {
		f.tile.AddMulTEntries(dw, kernel.Packed(kernel.Widened(&f.slopes, dz.Data), dz.Rows, dz.Cols))
	}
}
