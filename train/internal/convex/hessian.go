package convex

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
)

// curvature returns the loss's second derivative for each of the tile's rows at theta.
func (p *Problem) curvature(t *design.Tile, theta []float64) kernel.Matrix {
	if p.constant() {
		d := t.ScratchScores(p.Outputs)
		p.Loss.Curvature(d, d, t.Target) // the scores do not matter
		return d
	}
	return p.curvatureAt(t, p.scores(t, theta))
}

// curvatureAt is curvature, given the scores.
func (p *Problem) curvatureAt(t *design.Tile, z kernel.Matrix) kernel.Matrix {
	d := t.ScratchScores(p.Outputs)
	p.Loss.Curvature(d, z, t.Target)
	for k := range d.Rows {
		design.ClearWeightless(d.Row(k), t.Weight)
	}
	return d
}

// bend multiplies each column of v by its row's Hessian, which d describes.
func bend(v, d kernel.Matrix, scratch []float64) {
	for k := range v.Rows {
		kernel.Mul(v.Row(k), v.Row(k), d.Row(k))
	}
	if v.Rows == 1 {
		return
	}
	total := scratch[:v.Cols]
	clear(total)
	for k := range v.Rows {
		kernel.Axpy(total, 1, v.Row(k))
	}
	for k := range v.Rows {
		for i, share := range d.Row(k) {
			v.Data[k*v.Stride+i] -= share * total[i]
		}
	}
}

// pairWeight sets dst to the size of entry (k, l) of each row's weighted Hessian. The
// entries off the diagonal are negative.
func pairWeight(dst []float64, t *design.Tile, d kernel.Matrix, k, l int) {
	switch {
	case d.Rows == 1:
		copy(dst, d.Row(0))
	case k == l:
		kernel.StandardizeBy(dst, d.Row(k), 1, -1, d.Row(k))
	default:
		kernel.Mul(dst, d.Row(k), d.Row(l))
	}
	kernel.Mul(dst, dst, t.Weight)
}

// ownCurvature returns the diagonal of each row's weighted Hessian.
func (p *Problem) ownCurvature(t *design.Tile, theta []float64) kernel.Matrix {
	d := p.curvature(t, theta)
	for k := range d.Rows {
		pairWeight(d.Row(k), t, d, k, k)
	}
	return d
}

func (p *Problem) pairs() int { return p.Outputs * (p.Outputs + 1) / 2 }

// hessianCost returns the operations that one row adds to a subset's Hessian.
func (p *Problem) hessianCost(subset *design.Subset) float64 {
	return p.passCost()/2 + float64(p.pairs())*p.X.GramCost(subset)
}

// lossHessian returns the lower triangle of the mean loss's Hessian over rows, for the
// parameters of a subset of the inputs. It reuses the memory of old.
func (p *Problem) lossHessian(rows *design.Matrix, subset *design.Subset, theta []float64, old kernel.Matrix) (kernel.Matrix, error) {
	inputs, outputs := len(subset.Inputs), p.Outputs
	h := old
	if h.Rows != inputs*outputs {
		h = kernel.NewMatrix(inputs*outputs, inputs*outputs)
	}
	if outputs == 1 {
		return h, rows.MeanGram(h.Data[:inputs*inputs], subset, func(t *design.Tile, _ []float64) []float64 {
			return p.ownCurvature(t, theta).Row(0)
		})
	}
	if inputs > 0 && inputs <= fewInputs && subset.Inputs[inputs-1] < rows.DenseInputs() {
		return h, p.narrowHessian(h, rows, subset.Inputs, theta)
	}
	return h, p.coupledHessian(h, rows, subset, theta)
}

// hessianTimes sets dst to the Hessian of the smooth part of F over rows, times v.
func (p *Problem) hessianTimes(dst []float64, rows *design.Matrix, theta, v []float64) error {
	err := rows.Mean(dst, p.passCost(), func(t *design.Tile, sums []float64) {
		change := p.product(t, v)
		bend(change, p.curvature(t, theta), t.Scratch())
		addWeighted(sums, t, change)
	})
	p.addRidge(dst, v)
	return err
}

// addRidge adds the penalty's Hessian times v to dst.
func (p *Problem) addRidge(dst, v []float64) {
	for j, l2 := range p.L2 {
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			dst[i] += l2 * v[i]
		}
	}
}

// addWeighted adds Xᵀ·diag(weight)·u to sums, overwriting u.
func addWeighted(sums []float64, t *design.Tile, u kernel.Matrix) {
	for k := range u.Rows {
		design.ClearWeightless(u.Row(k), t.Weight)
		kernel.Mul(u.Row(k), u.Row(k), t.Weight)
	}
	t.AddMulT(sums, u)
}

// mirror copies the lower triangle to the upper.
func mirror(h kernel.Matrix) { copyAcross(h, h.Stride, 1) }

// mirrorBack copies the upper triangle to the lower.
func mirrorBack(h kernel.Matrix) { copyAcross(h, 1, h.Stride) }

// copyAcross copies each entry at i·down + j·along, for j < i, to its mirror image, in blocks
// that stay in cache.
func copyAcross(h kernel.Matrix, down, along int) {
	const block = 32
	for top := 0; top < h.Rows; top += block {
		for j := range min(top+block, h.Rows) {
			for i := max(top, j+1); i < min(top+block, h.Rows); i++ {
				h.Data[j*down+i*along] = h.Data[i*down+j*along]
			}
		}
	}
}

func diagonalOf(h kernel.Matrix) []float64 {
	diagonal := make([]float64, h.Rows)
	for i := range diagonal {
		diagonal[i] = h.Row(i)[i]
	}
	return diagonal
}

// lossDiagonal sets diagonal to that of the mean loss's Hessian.
func (p *Problem) lossDiagonal(diagonal, theta []float64) error {
	return p.X.Mean(diagonal, p.passCost(), func(t *design.Tile, sums []float64) {
		t.AddSquaresByScore(sums, p.ownCurvature(t, theta))
	})
}

// gramOperator multiplies by XᵀX/rows, which it either keeps or leaves to a pass over the data.
func gramOperator(x *design.Matrix, keep bool) (optimizers.Operator, error) {
	if !keep {
		return x.GramTimes, nil
	}
	squares := Problem{X: x, Loss: model.Squared{}, Outputs: 1}
	gram, err := squares.lossHessian(x, squares.allInputs(), nil, kernel.Matrix{})
	mirror(gram)
	return func(dst, v []float64) error {
		for j := range dst {
			dst[j] = kernel.Dot(gram.Row(j), v)
		}
		return x.Rows().Context.Err()
	}, err
}
