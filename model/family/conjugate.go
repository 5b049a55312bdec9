package family

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// conjugated is a loss that knows its convex conjugate.
type conjugated interface {
	FenchelYoung(value []float64, u, z Scores, y []float64)
}

// FenchelYoung sets value to each example's Fenchel-Young gap ℓ(z) + ℓ*(u) − u·z, where ℓ* is
// the convex conjugate. It is never negative, zero where u is the slope, and +Inf outside the
// domain of ℓ*. Proofs of optimality add these up.
//
// A loss gives it by a method of this name, written not to cancel, or by its [Piecewise] form.
// For any other, value is an upper bound from the slopes alone, or +Inf if the loss is Coupled.
func FenchelYoung(loss Loss, value []float64, u, z Scores, y []float64) {
	if l, ok := loss.(conjugated); ok {
		l.FenchelYoung(value, u, z, y)
	} else if form, ok := PiecewiseOf(loss); ok {
		form.fenchelYoung(value, u, z, y)
	} else if loss.Traits().Coupled {
		for i := range value {
			value[i] = math.Inf(1)
		}
	} else {
		boundFromSlopes(loss, value, u, z, y)
	}
}

// boundFromSlopes uses that the gap is the area between u and the slope, from z to where
// they meet. A rectangle that reaches past that point covers it, so its width doubles until it does.
func boundFromSlopes(loss Loss, value []float64, u, z Scores, y []float64) {
	const doublings = 60
	matrix := func() Scores { return kernel.NewMatrix(z.Rows, z.Cols) }
	slope, curvature, far := matrix(), matrix(), matrix()
	loss.Evaluate(value, slope, z, y)
	loss.Curvature(curvature, z, y)

	type rectangle struct {
		k, i          int
		height, width float64
	}
	open := make([]rectangle, 0, z.Rows*z.Cols)
	inTargetUnits := loss.Traits().InTargetUnits()
	for k := range z.Rows {
		copy(far.Row(k), z.Row(k))
		for i, score := range z.Row(k) {
			if miss := u.Row(k)[i] - slope.Row(k)[i]; miss != 0 {
				least := math.Abs(miss) / naturalSize(score, y[i], inTargetUnits)
				open = append(open, rectangle{k, i, miss, miss / max(curvature.Row(k)[i], least)})
			}
		}
	}

	clear(value)
	unused := make([]float64, len(value))
	for round := 0; round < doublings && len(open) > 0; round++ {
		for _, r := range open {
			far.Row(r.k)[r.i] = z.Row(r.k)[r.i] + r.width
		}
		loss.Evaluate(unused, slope, far, y)
		short := open[:0]
		for _, r := range open {
			if (slope.Row(r.k)[r.i]-u.Row(r.k)[r.i])*math.Copysign(1, r.height) >= 0 {
				value[r.i] += r.height * r.width
			} else {
				r.width *= 2
				short = append(short, r)
			}
		}
		open = short
	}
	for _, r := range open {
		value[r.i] = math.Inf(1)
	}
}

// naturalSize returns the scale on which a loss can be expected to change about the score z.
func naturalSize(z, y float64, inTargetUnits bool) float64 {
	if size := math.Abs(z) + math.Abs(y); size > 0 && inTargetUnits {
		return size
	}
	return 1 + math.Abs(z)
}

const underflow = 1e-300

// divergence returns q·ln(q/p) − q + p, which is +Inf for a negative q. The caller gives
// the excess q − p, which it can often form with less rounding, and ln p, which is read
// only where p has underflowed.
func divergence(q, p, excess, lnP float64) float64 {
	change := excess / p
	switch {
	case q < 0 || math.IsInf(p, 1):
		return math.Inf(1)
	case q == 0:
		return p
	case p < underflow:
		return max(0, q*(math.Log(q)-lnP)-excess)
	case math.Abs(change) < 1e-3: // the series, whose next term is below rounding
		return excess * change * (1.0/2 - change*(1.0/6-change*(1.0/12-change*(1.0/20-change/30))))
	case math.Abs(change) < 0.5:
		return q*math.Log1p(change) - excess
	}
	return q*(math.Log(q)-math.Log(p)) - excess
}
