package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// coarseSuffices reports whether the Hessian can do with a coarse copy of the inputs. The
// ridge must be well above the copy's rounding times the rows' curvature.
func (p *Problem) coarseSuffices() bool {
	const inputsPerOutput = 32
	ridge := 1e-6
	if p.size() <= p.X.Squarable(maxFactored) { // a rough Hessian would do worse still with large counts
		ridge *= max(1, p.MeanCount)
	}
	return p.X.CanCoarsen() && p.Spread == nil && p.X.Intercept() && p.curvedEverywhere() &&
		slices.Min(p.ridges()) >= ridge && p.Outputs*inputsPerOutput <= p.X.Inputs()
}

// A coarseHessian multiplies by the loss's Hessian through a coarse copy of the inputs, several
// times faster than a pass over the table can.
type coarseHessian struct {
	*Problem
	inputs design.Coarse
	bare   *design.Matrix // for the targets and weights

	// These have a column for each of the table's rows.
	z kernel.Matrix // the scores
	d kernel.Matrix // the curvature, or zero where that is negligible
}

// newCoarseHessian takes the Hessian at theta.
func (p *Problem) newCoarseHessian(theta []float64) (h *coarseHessian, err error) {
	h = &coarseHessian{Problem: p, bare: p.X.Bare(), z: p.perRow(), d: p.perRow()}
	if h.inputs, err = p.X.Coarse(); err != nil {
		return nil, err
	}
	if !p.constant() {
		err = h.multiply(h.z, theta)
	}
	return h, cmp.Or(err, h.curve())
}

func (p *Problem) perRow() kernel.Matrix { return kernel.NewMatrix(p.Outputs, p.X.Rows().Table.Rows()) }

// partOf returns the tile's columns of such a matrix.
func partOf(m kernel.Matrix, t *design.Tile) kernel.Matrix {
	return m.Slice(0, m.Rows, t.First, t.First+t.Rows)
}

// multiply sets dst to (X·v)ᵀ.
func (h *coarseHessian) multiply(dst kernel.Matrix, v []float64) error {
	return h.inputs.Scores(nil, v, func(t *design.Tile, z kernel.Matrix, _ []float64) {
		for k := range z.Rows {
			copy(partOf(dst, t).Row(k), z.Row(k))
		}
	})
}

// scoresOf returns a copy of the tile's scores, with its offset.
func (h *coarseHessian) scoresOf(t *design.Tile) kernel.Matrix {
	z := t.ScratchScores(h.Outputs)
	for k := range z.Rows {
		copy(z.Row(k), partOf(h.z, t).Row(k))
	}
	t.AddOffset(z)
	return z
}

func (h *coarseHessian) times(dst, v []float64) error { return h.inputs.GramTimes(dst, v, h.d, bend) }

// residualPull sets dst to least squares' gradient at an intercept, as the copy would have it. The
// table's own lies a little outside the copy's rows, where a weak ridge would magnify it without limit.
func (h *coarseHessian) residualPull(dst []float64, intercept float64) error {
	err := h.inputs.MeanMulT(dst, func(t *design.Tile) (u, wanted kernel.Matrix) {
		u = h.scoresOf(t) // the offset alone, as a constant Hessian keeps no scores
		kernel.Sub(u.Row(0), u.Row(0), t.Target)
		kernel.Standardize(u.Row(0), u.Row(0), -intercept, 1/h.Unit)
		return u, asRow(t.Weight)
	})
	kernel.Scale(dst, h.Unit, dst)
	return err
}

// curve finds each row's curvature from its scores. It leaves out those that add little to the
// Hessian beside the ridge, and also beside the mean, as the intercept has no ridge.
func (h *coarseHessian) curve() error {
	const share = 0.02
	means := make([]float64, h.Outputs)
	err := h.bare.Mean(means, 100*float64(h.Outputs), func(t *design.Tile, sums []float64) {
		d, own := partOf(h.d, t), t.Scratch()
		h.Loss.Curvature(d, h.scoresOf(t), t.Target)
		for k := range sums {
			design.ClearWeightless(d.Row(k), t.Weight)
			pairWeight(own, t, d, k, k)
			sums[k] += kernel.Sum(own)
		}
	})
	if err != nil {
		return err
	}
	ridge := slices.Min(h.ridges()) * h.X.Weight
	return h.bare.Each(100*float64(h.Outputs), func(t *design.Tile) {
		d := partOf(h.d, t)
		for i, weight := range t.Weight {
			beside := ridge / (weight * h.inputs.Square(t, i))
			for k, mean := range means {
				if v := &d.Data[k*d.Stride+i]; !(weight > 0 && *v > share*min(beside, mean)) {
					*v = 0
				}
			}
			if d.Rows > 1 {
				normalise(d, i)
			}
		}
	})
}

// normalise makes the probabilities that are left in column i add up to 1. One alone curves nothing.
func normalise(d kernel.Matrix, i int) {
	total, largest := 0.0, 0.0
	for k := range d.Rows {
		v := d.Data[k*d.Stride+i]
		total, largest = total+v, max(largest, v)
	}
	if total == largest {
		total = math.Inf(1)
	}
	for k := range d.Rows {
		d.Data[k*d.Stride+i] /= total
	}
}

// slopeAlong returns the mean loss's slope along a change in the scores, at some length.
func (h *coarseHessian) slopeAlong(change kernel.Matrix, length float64) (float64, error) {
	var mean [1]float64
	err := h.bare.Mean(mean[:], 100*float64(h.Outputs), func(t *design.Tile, sums []float64) {
		z, slope, change := h.scoresOf(t), t.ScratchScores(h.Outputs), partOf(change, t)
		for k := range z.Rows {
			kernel.Axpy(z.Row(k), length, change.Row(k))
		}
		h.Loss.Evaluate(t.Scratch(), slope, z, t.Target)
		for k := range z.Rows {
			kernel.Mul(slope.Row(k), slope.Row(k), change.Row(k))
			design.ClearWeightless(slope.Row(k), t.Weight)
			sums[0] += kernel.Dot(slope.Row(k), t.Weight)
		}
	})
	return mean[0], err
}
