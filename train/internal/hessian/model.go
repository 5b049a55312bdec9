// Package hessian gives a linear model's Hessian, XᵀDX plus the penalty's, in the form that
// costs least: sampled and factored, or by its products with a preconditioner.
package hessian

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/optimizers"
)

// A Model is the objective
//
//	F(θ) = weighted mean of Loss(X·θ + offset) + Penalty(θ)
//
// where input j's parameter for output k is θ[j·Outputs + k]. Several outputs are softmax's.
type Model struct {
	X       *design.Matrix
	Loss    family.Loss
	Outputs int
	Penalty penalty.Sum
	// Spread is each input's typical size. It is nil where they are standardized.
	Spread []float64
	// Smoothed, if not nil, stands in for the loss's derivatives.
	Smoothed Smoothed
	// Approximate, if not nil, multiplies by about the inverse of the Hessian. It suits only a smooth F.
	Approximate func(dst, v []float64) error
}

// Smoothed is a loss with its kinks smoothed, at the point where it was last evaluated.
type Smoothed interface {
	Slope(u []float64, t *design.Tile)
	// Confine cuts a change in the slopes to what keeps them between the loss's own.
	Confine(change []float64, t *design.Tile)
	// RowCurvature may be damped: positive even where the smoothed loss is straight.
	RowCurvature(d []float64, t *design.Tile, damped bool)
}

// Size returns the number of parameters.
func (m *Model) Size() int { return m.X.Inputs() * m.Outputs }

// SpreadOf returns the typical size of a parameter's input.
func (m *Model) SpreadOf(parameter int) float64 {
	if m.Spread == nil {
		return 1
	}
	return m.Spread[parameter/m.Outputs]
}

// Inputs lists those that keep returns true for, or all if it is nil.
func (m *Model) Inputs(keep func(input int) bool) []int {
	inputs := make([]int, 0, m.X.Inputs())
	for j := range m.X.Inputs() {
		if keep == nil || keep(j) {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// WeakestRidge returns the smallest L2 but the intercept's.
func (m *Model) WeakestRidge() float64 {
	weakest := math.Inf(1)
	for j, l2 := range m.Penalty.L2 {
		if j > 0 || !m.X.Intercept() {
			weakest = min(weakest, l2)
		}
	}
	return weakest
}

// Constant reports whether the loss is (z − y)²/2, whose Hessian is the same everywhere. Its traits
// would not tell: a loss may embed that one, and change its formula.
func (m *Model) Constant() bool { return m.Loss == family.Squared{} }

// usesScores reports whether the rows' curvature has to be found from X·θ.
func (m *Model) usesScores() bool { return !m.Constant() && m.Smoothed == nil }

// PassCost returns the time of one row's loss and gradient, as the operations that a
// matrix kernel would do meanwhile. Reading an entry takes as long as about 30.
func (m *Model) PassCost() float64 {
	dense, outputs := float64(m.X.DenseInputs()), float64(m.Outputs)
	return dense*(28+4*outputs) + (m.X.Entries-dense)*(40+30*outputs) + 100*outputs
}

// SpareValues returns how many a method may keep to save time: a few, and a quarter of the table's.
func (m *Model) SpareValues() int {
	const few = 2 << 20
	return min(few+int(float64(m.X.Count)*m.X.Entries/4), m.X.Room()/8)
}

// Product returns X·v for a tile, in its scratch space.
func (m *Model) Product(t *design.Tile, v []float64) kernel.Matrix {
	z := t.ScratchScores(m.Outputs)
	t.Mul(z, v)
	return z
}

// Scores is Product with the offset.
func (m *Model) Scores(t *design.Tile, theta []float64) kernel.Matrix {
	z := m.Product(t, theta)
	t.AddOffset(z)
	return z
}

// Slopes returns the loss's derivative for each of a tile's rows at the scores z.
func (m *Model) Slopes(t *design.Tile, z kernel.Matrix) kernel.Matrix {
	u := t.ScratchScores(m.Outputs)
	if m.Smoothed != nil {
		m.Smoothed.Slope(u.Row(0), t)
	} else {
		m.Loss.Evaluate(t.Scratch(), u, z, t.Target)
	}
	return clearWeightless(u, t)
}

// curvature returns the loss's second derivative for each of a tile's rows at theta.
func (m *Model) curvature(t *design.Tile, theta []float64) kernel.Matrix {
	if m.usesScores() {
		return m.curvatureAt(t, m.Scores(t, theta))
	}
	return m.curvatureAt(t, t.ScratchScores(m.Outputs))
}

func (m *Model) curvatureAt(t *design.Tile, z kernel.Matrix) kernel.Matrix {
	d := t.ScratchScores(m.Outputs)
	if m.Smoothed != nil {
		m.Smoothed.RowCurvature(d.Row(0), t, true)
	} else {
		m.Loss.Curvature(d, z, t.Target)
	}
	return clearWeightless(d, t)
}

func clearWeightless(values kernel.Matrix, t *design.Tile) kernel.Matrix {
	for k := range values.Rows {
		design.ClearWeightless(values.Row(k), t.Weight)
	}
	return values
}

// applyCurvature multiplies each column of v by its row's Hessian. For several outputs that is
// diag(d) − d·dᵀ, which centres v about its mean under d. That is done twice: where one class is all
// but certain, the first mean's rounding would outweigh the true curvature, and might be negative.
func applyCurvature(v, d kernel.Matrix, scratch []float64) {
	for round := 0; round < 2 && v.Rows > 1; round++ {
		mean := scratch[:v.Cols]
		clear(mean)
		for k := range v.Rows {
			shares, values := d.Row(k)[:len(mean)], v.Row(k)[:len(mean)]
			for i := range mean {
				mean[i] += shares[i] * values[i]
			}
		}
		for k := range v.Rows {
			kernel.Sub(v.Row(k), v.Row(k), mean)
		}
	}
	for k := range v.Rows {
		kernel.Mul(v.Row(k), v.Row(k), d.Row(k))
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
		for i, p := range d.Row(k) {
			if p > 0.99 { // 1 − p has too few digits left
				dst[i] = p * othersTotal(d, k, i)
			}
		}
	default:
		kernel.Mul(dst, d.Row(k), d.Row(l))
	}
	kernel.Mul(dst, dst, t.Weight)
}

func othersTotal(d kernel.Matrix, k, i int) (total float64) {
	for l := range d.Rows {
		if l != k {
			total += d.Data[l*d.Stride+i]
		}
	}
	return total
}

// ownWeights returns the diagonal of each row's weighted Hessian.
func ownWeights(t *design.Tile, d kernel.Matrix) kernel.Matrix {
	own := t.ScratchScores(d.Rows)
	for k := range d.Rows {
		pairWeight(own.Row(k), t, d, k, k)
	}
	return own
}

// AddWeighted adds Xᵀ·diag(weight)·u to sums, overwriting u.
func AddWeighted(sums []float64, t *design.Tile, u kernel.Matrix) {
	for k := range clearWeightless(u, t).Rows {
		kernel.Mul(u.Row(k), u.Row(k), t.Weight)
	}
	t.AddMulT(sums, u)
}

// A rowCurvature returns the loss's second derivatives for a tile.
type rowCurvature func(t *design.Tile) kernel.Matrix

func (m *Model) at(theta []float64) rowCurvature {
	return func(t *design.Tile) kernel.Matrix { return m.curvature(t, theta) }
}

// expectedAt is Fisher's scoring. Where the curvature depends on the target, a sample estimates
// the Hessian far better from its expectation, which lacks the targets' noise.
func (m *Model) expectedAt(theta []float64) rowCurvature {
	likelihood := family.Describe(m.Loss).Likelihood
	if likelihood == nil || likelihood.Information == nil {
		return m.at(theta)
	}
	return func(t *design.Tile) kernel.Matrix {
		d := t.ScratchScores(1)
		likelihood.Information(d, m.Scores(t, theta))
		return clearWeightless(d, t)
	}
}

// lossTimes sets dst to the mean loss's Hessian over rows, times v.
func (m *Model) lossTimes(dst, v []float64, rows *design.Matrix, curvature rowCurvature) error {
	return rows.Mean(dst, m.PassCost(), func(t *design.Tile, sums []float64) {
		d := curvature(t)
		if m.Outputs == 1 {
			t.AddGramTimes(sums, ownWeights(t, d).Row(0), v, t.Scratch())
			return
		}
		change := m.Product(t, v)
		applyCurvature(change, d, t.Scratch())
		AddWeighted(sums, t, change)
	})
}

// operator adds the penalty's to that.
func (m *Model) operator(rows *design.Matrix, curvature rowCurvature) optimizers.Operator {
	return func(dst, v []float64) error {
		err := m.lossTimes(dst, v, rows, curvature)
		m.Penalty.AddTimes(dst, v)
		return err
	}
}

// Times sets dst to the Hessian at theta, times v.
func (m *Model) Times(dst, theta, v []float64) error { return m.operator(m.X, m.at(theta))(dst, v) }

// LossDiagonal returns that of the mean loss's Hessian at theta.
func (m *Model) LossDiagonal(theta []float64) ([]float64, error) {
	diagonal := make([]float64, m.Size())
	return diagonal, m.X.Mean(diagonal, m.PassCost(), func(t *design.Tile, sums []float64) {
		t.AddSquaresByScore(sums, ownWeights(t, m.curvature(t, theta)))
	})
}

// noise returns the rounding in each entry of the mean of x·u, where u is the loss's
// slope at theta. The slope of a row at its kink is known only as well as a typical one. So are those
// of a level's rows: they may all be 0, and yet share the rounding of levels that it depends on.
func (m *Model) noise(theta []float64) ([]float64, error) {
	const share = 1e-14
	size, dense := m.Size(), m.X.DenseInputs()*m.Outputs
	squares := make([]float64, 2*size+1)
	err := m.X.Mean(squares, 2*m.PassCost(), func(t *design.Tile, sums []float64) {
		z := t.ScratchScores(m.Outputs)
		if m.Smoothed == nil {
			z = m.Scores(t, theta)
		}
		u, d := m.Slopes(t, z), m.curvatureAt(t, z)
		for k := range u.Rows {
			kernel.Mul(u.Row(k), u.Row(k), u.Row(k))
			if m.Smoothed == nil && m.Outputs == 1 { // so that a perfect fit has some
				kernel.StandardizeBy(d.Data[:d.Cols], d.Data, 0, 1e-4, z.Data)
				kernel.Mul(d.Row(0), d.Data, d.Data)
				kernel.Axpy(u.Row(0), 1, clearWeightless(d, t).Data)
			}
			kernel.Mul(u.Row(k), u.Row(k), t.Weight)
			sums[2*size] += kernel.Sum(u.Row(k))
		}
		t.AddSquaresByScore(sums, u)
		if m.Smoothed != nil {
			m.Smoothed.RowCurvature(u.Row(0), t, false)
			for i, d := range u.Row(0) {
				u.Data[i] = min(1, d*1e300) * t.Weight[i]
			}
			t.AddSquares(sums[size:], u.Row(0))
		} else if dense < size {
			for k := range u.Rows {
				copy(u.Row(k), t.Weight)
			}
			t.AddSquaresByScore(sums[size:], u)
			clear(sums[size:][:dense])
		}
	})
	for i := range size {
		squares[i] = share * math.Sqrt(squares[i]+squares[size+i]*squares[2*size])
	}
	for j := range m.X.Inputs() { // softmax's slopes sum to zero, so the rounding in one falls on all
		own := squares[j*m.Outputs:][:m.Outputs]
		copy(own, slices.Repeat([]float64{slices.Max(own)}, m.Outputs))
	}
	return squares[:size], err
}
