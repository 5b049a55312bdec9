package convex

import (
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// coarseSuffices reports whether the Hessian can do with a coarse copy of the inputs. The
// ridge must be well above the copy's rounding, and the rows' curvatures small beside it.
func (p *Problem) coarseSuffices() bool {
	const ridge, inputsPerOutput = 1e-6, 32
	return p.X.CanCoarsen() && p.Spread == nil && p.X.Intercept() && p.curvedEverywhere() &&
		slices.Min(p.ridges()) >= ridge && p.Outputs*inputsPerOutput <= p.X.Inputs()
}

// A coarseHessian multiplies by the loss's Hessian through a coarse copy of the inputs, several
// times faster than a pass over the table can.
type coarseHessian struct {
	*Problem
	inputs design.Coarse
	d      kernel.Matrix // each row's curvature, or zero where that is negligible
}

func (h *coarseHessian) times(dst, v []float64) error { return h.inputs.GramTimes(dst, v, h.d, bend) }

// curve finds each row's curvature at theta.
func (h *coarseHessian) curve(theta []float64) (err error) {
	if h.d.Data != nil && h.constant() {
		return nil
	}
	if h.d.Data == nil {
		if h.inputs, err = h.X.Coarse(); err != nil {
			return err
		}
		h.d = kernel.NewMatrix(h.Outputs, h.X.Rows().Table.Rows())
	}
	const share = 0.02 // of the ridge, below which what a row adds to the Hessian is left out
	negligible := share * slices.Min(h.ridges()) * h.X.Weight
	if h.constant() {
		negligible = 0 // every row counts, whatever the ridge is multiplied by
	}
	return h.inputs.Scores(nil, theta, func(t *design.Tile, z kernel.Matrix, _ []float64) {
		d := h.d.Slice(0, z.Rows, t.First, t.First+t.Rows)
		t.AddOffset(z)
		h.Loss.Curvature(d, z, t.Target)
		for i, weight := range t.Weight {
			thin(d, i, negligible/(weight*h.inputs.Square(t, i)))
		}
	})
}

// thin clears the curvatures of row i that are at most least. Several are the probabilities
// of classes, of which those that are left must add up to 1, and one alone curves nothing.
func thin(d kernel.Matrix, i int, least float64) {
	kept, total := 0, 0.0
	for k := range d.Rows {
		if v := &d.Data[k*d.Stride+i]; *v > least {
			kept, total = kept+1, total+*v
		} else {
			*v = 0
		}
	}
	if d.Rows == 1 {
		return
	}
	for k := range d.Rows {
		if v := &d.Data[k*d.Stride+i]; kept > 1 {
			*v /= total
		} else {
			*v = 0
		}
	}
}
