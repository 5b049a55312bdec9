package optimizers

import (
	"cmp"
	"math"
)

// A Schedule gives the factor that multiplies a step size at update t, counted
// from 0, of a budget of total updates. An update is an iteration or a minibatch.
type Schedule func(t, total int) float64

// Constant is the [Schedule] 1.
func Constant(t, total int) float64 { return 1 }

// InverseSqrt is the [Schedule] 1/√(t+1).
func InverseSqrt(t, total int) float64 { return 1 / math.Sqrt(float64(t+1)) }

// LinearDecay is the [Schedule] that falls from 1 to 0 in a straight line.
func LinearDecay(t, total int) float64 { return 1 - float64(t)/float64(total) }

// CosineDecay is the [Schedule] that falls from 1 to 0 along half a cosine wave.
func CosineDecay(t, total int) float64 {
	c := math.Cos(math.Pi / 2 * float64(t) / float64(total))
	return c * c
}

// Trapezoid returns the [Schedule] that rises from 0 over one share of the budget, stays at 1, and
// falls to 0 over another at its end.
func Trapezoid(rise, fall float64) Schedule {
	return func(t, total int) float64 {
		return min(1, float64(t+1)/(rise*float64(total)), float64(total-t)/(fall*float64(total)))
	}
}

// budget returns the number of iterations that a schedule spans.
func (r *Run) budget() int { return cmp.Or(r.options.Epochs, r.options.MaxIter) }
