package optimizers

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// differenceStep balances truncation against rounding in a central difference: ∛ε.
const differenceStep = 6e-6

// scales holds each coordinate's typical size, which stands in for |xᵢ| near zero.
type scales []float64

// typicalSizes takes a start below 1 as a hint of a coordinate's units.
func typicalSizes(x0 []float64) scales {
	s := make(scales, len(x0))
	for i, v := range x0 {
		s[i] = min(nonzero(math.Abs(v)), 1)
	}
	return s
}

func (s scales) of(i int, x float64) float64 { return max(math.Abs(x), s[i]) }

// relative returns the largest change that a move makes in a coordinate of x, as a share of its size.
func (s scales) relative(x, move []float64) (largest float64) {
	for i, d := range move {
		largest = max(largest, math.Abs(d)/s.of(i, x[i]))
	}
	return largest
}

// work returns the most that the gradient says f would change if one coordinate moved by its size.
func (s scales) work(at *Point) (largest float64) {
	for i, g := range at.Grad {
		largest = max(largest, math.Abs(g)*s.of(i, at.X[i]))
	}
	return largest
}

// near reports whether every coordinate of b is within a share of its size from a.
func (s scales) near(a, b []float64, share float64) bool {
	for i, x := range a {
		if math.Abs(x-b[i]) > share*s.of(i, x) {
			return false
		}
	}
	return true
}

// A differencer finds gradients from values.
type differencer struct {
	f       func(x []float64) (float64, error)
	typical scales
	box     Box     // f is not called outside it
	step    float64 // relative
	precise bool    // spend twice the values to cancel the error in h²
	x       []float64
	err     error
}

func newDifferencer(f func([]float64) (float64, error), typical scales, box Box) *differencer {
	return &differencer{f: f, typical: typical, box: box, step: differenceStep, x: make([]float64, len(typical))}
}

// gradient stores the gradient at x, where f is fx, in grad. Unless gradError is nil it
// receives the error that rounding in f may have left in each entry.
func (d *differencer) gradient(grad, gradError, x []float64, fx float64) error {
	copy(d.x, x)
	for i := 0; i < len(x) && d.err == nil; i++ {
		slope, h := d.partial(i, fx)
		grad[i] = slope
		if gradError != nil {
			gradError[i] = epsilon * math.Abs(fx) / (2 * h)
		}
	}
	return d.err
}

// partial returns one derivative and the step that found it. The step widens while
// a large f hides the curvature, as it does in 1e12 + x².
func (d *differencer) partial(i int, fx float64) (slope, h float64) {
	lower, upper := d.box.bounds(i)
	if lower == upper {
		return 0, math.Inf(1)
	}
	size := d.typical.of(i, d.x[i])
	widest := min(0.1*max(size, 1), (upper-lower)/4)
	s := d.stencil(i, fx, min(d.step*size, widest))
	for s.lostInRounding(fx) && 10*s.h <= widest {
		s = d.stencil(i, fx, 10*s.h)
	}
	// Far below its typical size, or within a step of an edge, x may have a finer scale.
	x := d.x[i]
	inDoubt := x != 0 && math.Abs(x) < 1e-2*size || !s.centred && lower < x && x < upper
	if d.precise || inDoubt {
		s = d.refine(i, fx, s)
	}
	return s.slope, s.h
}

// refine returns the extrapolated difference at the widest step over which f is close to a
// parabola. Near the edge of f's domain that is far below the first step. If there is none,
// a narrower step is better only if its misfit is far less, which is not so for noise.
func (d *differencer) refine(i int, fx float64, s difference) difference {
	// A step far past a tiny x can raise f so much that its rounding hides the slope.
	overshoots := func(s difference) bool {
		return fx != 0 && s.h > math.Abs(d.x[i]) && math.Abs(s.second) > 1e4*math.Abs(fx)
	}
	best, firstMisfit := d.extrapolate(i, fx, s)
	if best.fits(firstMisfit, fx) && !overshoots(s) {
		return best
	}
	narrowest := max(16*epsilon*math.Abs(d.x[i]), 1e-20*s.h)
	for h := s.h / 10; h > narrowest; h /= 10 {
		s = d.stencil(i, fx, h)
		if s.lostInRounding(fx) || s.second == 0 {
			break
		}
		narrow, misfit := d.extrapolate(i, fx, s)
		if narrow.fits(misfit, fx) && !overshoots(s) {
			return narrow
		}
		if misfit < 1e-3*firstMisfit {
			best = narrow
		}
	}
	return best
}

// extrapolate cancels the error in h² with a difference at twice the step (Richardson's
// extrapolation). The misfit is the change in f that no parabola through both explains.
func (d *differencer) extrapolate(i int, fx float64, s difference) (_ difference, misfit float64) {
	wide := d.stencil(i, fx, 2*s.h)
	misfit = s.h*math.Abs(wide.slope-s.slope) + math.Abs(wide.second/4-s.second)
	if kernel.Finite(wide.slope) {
		s.slope += (s.slope - wide.slope) / 3
	}
	return s, misfit
}

// A difference is what three values of f, a step h apart, say about one coordinate.
type difference struct {
	h, slope float64
	second   float64 // about h²·f″
	centred  bool
}

func (s difference) fits(misfit, fx float64) bool {
	return misfit <= 1e-3*math.Abs(s.second)+1e-8*s.h*math.Abs(s.slope)+16*epsilon*math.Abs(fx) && kernel.Finite(misfit)
}

func (s difference) lostInRounding(fx float64) bool {
	return epsilon*math.Abs(fx) > 1e-4*max(math.Abs(s.second), 1e-5*s.h*math.Abs(s.slope))
}

// stencil takes a difference, centred unless one side is outside f's domain.
func (d *differencer) stencil(i int, fx, h float64) difference {
	h = (d.x[i] + h) - d.x[i] // a step that x can take exactly
	above, below := d.shifted(i, h), d.shifted(i, -h)
	if kernel.Finite(above) == kernel.Finite(below) {
		return difference{h, (above - below) / (2 * h), (above - fx) + (below - fx), kernel.Finite(above)}
	}
	if kernel.Finite(below) {
		above, h = below, -h
	}
	second := (d.shifted(i, 2*h) - above) - (above - fx)
	return difference{math.Abs(h), (above - fx - second/2) / h, second, false}
}

func (d *differencer) shifted(i int, h float64) float64 {
	xi := d.x[i]
	if d.err != nil || d.box.clip(i, xi+h) != xi+h {
		return math.NaN()
	}
	d.x[i] += h
	value, err := d.f(d.x)
	d.x[i], d.err = xi, err
	return value
}
