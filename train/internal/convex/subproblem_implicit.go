package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/scratch"
)

// An implicit Hessian is that of the mean loss in all the parameters, where too many are in
// use to keep a matrix. Each product with it is a pass over the data.
type implicit struct {
	*Problem
	// curvature has a column for each of this machine's rows. That of a single output is weighted.
	curvature kernel.Matrix
	memory    *scratch.Array[float64] // of the curvature
	// For each parameter, the Hessian's diagonal entry, and its entry with a constant input
	// over the root of that input's own.
	diagonal, common []float64
}

func (p *Problem) newImplicit() (*implicit, error) {
	memory, err := design.PerRow[float64](p.X.Rows(), p.Outputs)
	if err != nil {
		return nil, err
	}
	rows := p.X.Rows().Table.Rows()
	return &implicit{
		Problem: p, memory: memory, curvature: kernel.Matrix{Data: memory.Values, Rows: p.Outputs, Cols: rows, Stride: rows},
		diagonal: make([]float64, p.size()), common: make([]float64, p.size()),
	}, nil
}

// refresh takes the Hessian at theta.
func (h *implicit) refresh(theta []float64) error {
	size := h.size()
	means := make([]float64, 2*size+h.Outputs)
	err := h.X.Mean(means, 2*h.passCost(), func(t *design.Tile, sums []float64) {
		d, kept := h.Problem.curvature(t, theta), h.of(t)
		for k := range d.Rows {
			copy(kept.Row(k), d.Row(k))
			pairWeight(d.Row(k), t, d, k, k)
			sums[2*size+k] += kernel.Sum(d.Row(k))
		}
		if d.Rows == 1 {
			copy(kept.Row(0), d.Row(0))
		}
		t.AddSquaresByScore(sums, d)
		t.AddMulT(sums[size:], d)
	})
	copy(h.diagonal, means)
	for i := range h.common {
		h.common[i] = means[size+i] / math.Sqrt(max(means[2*size+i%h.Outputs], 1e-300))
	}
	return err
}

func (h *implicit) of(t *design.Tile) kernel.Matrix {
	return h.curvature.Slice(0, h.Outputs, t.First, t.First+t.Rows)
}

func (h *implicit) times(dst, v []float64) error {
	return h.X.Mean(dst, h.passCost(), func(t *design.Tile, sums []float64) {
		if h.Outputs == 1 {
			t.AddGramTimes(sums, h.of(t).Row(0), v, t.Scratch())
			return
		}
		change := h.product(t, v)
		bend(change, h.of(t), t.Scratch())
		addWeighted(sums, t, change)
	})
}
