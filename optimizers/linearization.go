package optimizers

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// A linearization is the residuals r and their Jacobian J at x.
type linearization struct {
	x, r     []float64
	columns  kernel.Matrix // Jᵀ
	accuracy float64       // the relative error of J

	grad, lengths []float64 // 2Jᵀr, and the length of each column
	held          []bool    // a bound keeps the parameter from going downhill
	free          int       // how many are not held
	magnitude     float64   // of the terms in r, whose rounding is ε times this

	spectrum *spectrum // in the method's scaling, once that is needed
}

func (l *linearization) measure(bounds Box) {
	n := len(l.x)
	l.grad, l.lengths, l.held = make([]float64, n), make([]float64, n), make([]bool, n)
	l.free, l.magnitude = 0, norm2(l.r)
	for j, x := range l.x {
		l.grad[j], l.lengths[j] = 2*kernel.Dot(l.columns.Row(j), l.r), norm2(l.columns.Row(j))
		l.magnitude = math.Hypot(l.magnitude, x*l.lengths[j])
		lower, upper := bounds.bounds(j)
		l.held[j] = x == lower && l.grad[j] > 0 || x == upper && l.grad[j] < 0 || lower == upper
		if !l.held[j] {
			l.free++
		}
	}
}

// noise returns the rounding error in F.
func (l *linearization) noise() float64 { return 4 * epsilon * norm2(l.r) * l.magnitude }

// times returns J·v.
func (l *linearization) times(v []float64) []float64 {
	sum := make([]float64, len(l.r))
	for j := range v {
		kernel.Axpy(sum, v[j], l.columns.Row(j))
	}
	return sum
}

// A spectrum is the singular value decomposition U·Σ·Vᵀ of J·D⁻¹, for a diagonal scaling D.
// The columns of held parameters count as zero.
type spectrum struct {
	*linearization
	left, right [][]float64 // the columns of U and V
	projected   []float64   // Uᵀr
	values      []float64   // those that are not noise
	scale       []float64   // D
}

// decompose drops the singular values below a share of the largest, given by cutoff.
func (l *linearization) decompose(scale []float64, cutoff float64) *spectrum {
	s, scaled := &spectrum{linearization: l, scale: scale}, kernel.NewMatrix(len(l.x), len(l.r))
	for j, held := range l.held {
		if !held {
			kernel.Scale(scaled.Row(j), 1/nonzero(scale[j]), l.columns.Row(j))
		}
	}
	if !kernel.AllFinite(scaled.Data) {
		return s // no direction is known
	}
	s.values, s.left, s.right = linalg.SVD(scaled)
	for len(s.values) > 0 && (len(s.values) > len(l.r) || s.values[len(s.values)-1] <= cutoff*s.values[0]) {
		s.values = s.values[:len(s.values)-1]
	}
	s.projected = s.project(l.r)
	return s
}

// project returns Uᵀv.
func (s *spectrum) project(v []float64) []float64 {
	c := make([]float64, len(s.values))
	for k := range c {
		c[k] = kernel.Dot(v, s.left[k])
	}
	return c
}

// damped returns z = −VᵀD·p for the step p that minimises |v + J·p|² + λ|D·p|², given Uᵀv.
func (s *spectrum) damped(projected []float64, lambda float64) []float64 {
	z := make([]float64, len(s.values))
	for k, sigma := range s.values {
		z[k] = projected[k] / (sigma + lambda/sigma)
	}
	return z
}

// move stores in to the point that z leads to, within the bounds, and returns to − x.
func (s *spectrum) move(to, z []float64, bounds Box) []float64 {
	step := make([]float64, len(to))
	for k, length := range z {
		kernel.Axpy(step, length, s.right[k])
	}
	for j, x := range s.x {
		if !s.held[j] && s.lengths[j] > 0 {
			x -= step[j] / s.scale[j]
		}
		to[j] = bounds.clip(j, x)
		step[j] = to[j] - s.x[j]
	}
	return step
}

// offsetWithin reports whether the relative offset (Bates and Watts 1981) is within tol, or is
// all rounding. It is the share of the residuals' length that lies in the span of J.
func (s *spectrum) offsetWithin(tol float64) bool {
	return norm2(s.projected) <= tol*norm2(s.r)+16*epsilon*s.magnitude
}

// stationary allows an offset of 1e-8, or up to 3e-7 if the error in J can explain that.
func (s *spectrum) stationary() bool {
	if len(s.values) == 0 {
		return true
	}
	explained := s.accuracy * s.values[0] / s.values[len(s.values)-1]
	return s.offsetWithin(min(max(explained, 1e-8), 3e-7))
}

// inverseGram returns an entry of the pseudo-inverse of JᵀJ.
func (s *spectrum) inverseGram(i, j int) (sum float64) {
	for k, sigma := range s.values {
		sum += s.right[k][i] / (sigma * s.scale[i]) * s.right[k][j] / (sigma * s.scale[j])
	}
	return sum
}
