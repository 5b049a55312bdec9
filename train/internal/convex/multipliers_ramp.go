package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// A ramp is a loss whose slope climbs from one level to another, at once or along a line:
//
//	ℓ(r) = max of u·r − softness·u²/2 over u from low to high
//
// The residual r is z − y or, for a classifier, the shortfall 1 − s·z of the margin.
type ramp struct {
	low, high, softness float64
	margin              bool
}

// rampOf reports whether a loss is a ramp.
func rampOf(loss model.Loss) (ramp, bool) {
	switch l := loss.(type) {
	case model.Hinge:
		return ramp{high: 1, margin: true}, true
	case model.SquaredHinge:
		return ramp{high: math.Inf(1), softness: 0.5, margin: true}, true
	case model.Quantile:
		return ramp{low: -l.Q, high: 1 - l.Q}, true
	case model.Huber:
		return ramp{low: -l.Delta, high: l.Delta, softness: 1}, true
	}
	return ramp{}, false
}

// sharp reports whether the slope climbs within a small part of the scores' natural size.
func (r *ramp) sharp(unit float64) bool { return r.softness*(r.high-r.low) < unit/100 }

func (r *ramp) clamp(u float64) float64 { return min(max(u, r.low), r.high) }

// inside reports whether a clamped u is between the levels, where the loss bends.
func (r *ramp) inside(u float64) bool { return (u-r.low)*(r.high-u) > 0 }

// orient multiplies each of a tile's values by the residual's derivative in z, which is ±1.
func (r *ramp) orient(dst, values []float64, t *design.Tile) {
	if r.margin {
		kernel.StandardizeBy(dst, t.Target, 0.5, -2, values)
	} else {
		copy(dst, values)
	}
}

// signs returns that derivative.
func (r *ramp) signs(t *design.Tile) []float64 {
	signs := t.Scratch()
	for i := range signs {
		signs[i] = 1
	}
	r.orient(signs, signs, t)
	return signs
}

// residuals sets dst to the residuals of a tile's scores.
func (r *ramp) residuals(dst, z []float64, t *design.Tile) {
	if r.margin {
		r.orient(dst, z, t)
		kernel.Standardize(dst, dst, -1, 1)
	} else {
		kernel.Sub(dst, z, t.Target)
	}
}
