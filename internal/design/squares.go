package design

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// AddSquares adds the diagonal of Xᵀ·diag(d)·X to sums, which has a value for each input.
func (t *Tile) AddSquares(sums, d []float64) {
	l := t.layout
	for j, raw := range t.dense {
		_, _, squares, _, _ := kernel.Moments(raw, d, l.centre[j])
		sums[j] += squares * l.factor[j] * l.factor[j]
	}
	for j, codes := range t.codes {
		input := l.categories[j].input
		for i, code := range codes {
			if at := input[code]; at >= 0 {
				sums[at] += d[i]
			}
		}
	}
	if l.hasSparse {
		s, sums := t.sparse, sums[l.firstSparse:]
		for i, weight := range d {
			values := s.Value[s.Start[i]:s.Start[i+1]]
			for e, j := range s.Index[s.Start[i]:s.Start[i+1]] {
				sums[j] += weight * values[e] * values[e]
			}
		}
	}
}

// AddSquaresByScore is AddSquares for each row of d, with sums laid out like the weights.
func (t *Tile) AddSquaresByScore(sums []float64, d kernel.Matrix) {
	if d.Rows == 1 {
		t.AddSquares(sums, d.Row(0))
		return
	}
	dense, squares := t.Dense(), t.ScratchScores(t.layout.dense())
	for j := range dense.Rows {
		finiteSquares(squares.Row(j), dense.Row(j))
	}
	kernel.AddMulT(t.denseRows(sums, d.Rows), squares, d)
	values := t.Entries().Value
	t.byRow.squares = resize(t.byRow.squares, len(values))
	finiteSquares(t.byRow.squares, values)
	t.scatterEntries(sums, t.packScores(d), t.byRow.squares)
}

// finiteSquares sets dst to x², but short of infinity, so that a row without weight adds nothing.
func finiteSquares(dst, x []float64) {
	if kernel.Mul(dst, x, x); math.IsInf(kernel.MaxAbs(dst), 1) {
		for i, square := range dst {
			dst[i] = min(square, math.MaxFloat64)
		}
	}
}
