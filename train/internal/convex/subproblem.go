package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A subproblem is to minimise g·d + ½·dᵀ(H + diag(ridge))d plus a term for each coordinate.
// Coordinate descent finds which coordinates rest on walls, and Newton's method the others.
type subproblem struct {
	h     kernel.Matrix // both triangles, or none if H is zero
	ridge []float64
	terms []term
	noise []float64 // the rounding in each slope

	d, slope []float64 // slope is that of the smooth part, at d
	face     face
	data     design.Rows // for its pool and context

	// An implicit Hessian replaces h. The slopes' length then falls only by the factor accuracy.
	implicit     *implicit
	accuracy     float64
	mostProducts int // that one solution has taken
}

func newSubproblem(data design.Rows, h kernel.Matrix, n int) *subproblem {
	s := &subproblem{data: data}
	s.resize(h, n)
	return s
}

// resize makes room for n coordinates. Those that there were keep their ridge, and the face stays.
func (s *subproblem) resize(h kernel.Matrix, n int) {
	s.h, s.terms, s.face.has = h, resized(s.terms, n), resized(s.face.has, n)
	s.ridge, s.noise, s.d, s.slope = resized(s.ridge, n), resized(s.noise, n), resized(s.d, n), resized(s.slope, n)
}

// resized cuts values to a length, or pads them with zeros.
func resized[T float64 | bool | term](values []T, n int) []T {
	return append(values[:min(n, len(values))], make([]T, max(0, n-len(values)))...)
}

func (s *subproblem) curvature(j int) float64 { return s.diagonal(j) + s.ridge[j] }

func (s *subproblem) diagonal(j int) float64 {
	switch {
	case s.h.Rows > 0:
		return s.h.Data[j*s.h.Stride+j]
	case s.implicit != nil:
		return s.implicit.diagonal[j]
	}
	return 0
}

// addColumn adds a multiple of the j-th column of the whole curvature to dst.
func (s *subproblem) addColumn(dst []float64, j int, multiple float64) {
	if s.h.Rows > 0 {
		kernel.Axpy(dst[:s.h.Cols], multiple, s.h.Row(j))
	}
	dst[j] += multiple * s.ridge[j]
}

// times sets dst to the whole curvature times v.
func (s *subproblem) times(dst, v []float64) error {
	if clear(dst); s.implicit != nil {
		if err := s.implicit.times(dst, v); err != nil {
			return err
		}
	}
	for j, x := range v {
		if x != 0 {
			s.addColumn(dst, j, x)
		}
	}
	return nil
}

// setRidge changes a coordinate's ridge, which the factor cannot follow.
func (s *subproblem) setRidge(j int, ridge float64) {
	if ridge != s.ridge[j] && s.face.has[j] {
		s.face.reset()
	}
	s.ridge[j] = ridge
}

// moveTo sets one coordinate, and keeps the slope up to date.
func (s *subproblem) moveTo(j int, d float64) {
	if change := d - s.d[j]; change != 0 {
		s.addColumn(s.slope, j, change)
		s.d[j] = d
	}
}

// solve goes from d to the minimiser.
func (s *subproblem) solve() error {
	if s.implicit != nil {
		return s.solveImplicit(s.accuracy)
	}
	if s.h.Rows == 0 {
		s.sweep()
		return nil
	}
	// A sweep costs as much as one change of the face, so it pays while it makes several.
	const rounds, sweeps, fewChanges = 200, 30, 2
	for range rounds {
		for range sweeps {
			if s.sweep() <= fewChanges {
				break
			}
		}
		if s.polish(); s.settled() || s.data.Context.Err() != nil {
			break
		}
	}
	return s.data.Context.Err()
}

// resting reports whether a wall holds coordinate j.
func (s *subproblem) resting(j int) bool {
	t := &s.terms[j]
	return t.onWall(s.d[j]) && !(math.Abs(t.steepest(s.d[j], s.slope[j])) > s.noise[j])
}

func (s *subproblem) settled() bool {
	for j, d := range s.d {
		if s.terms[j].onWall(d) && !s.resting(j) {
			return false
		}
	}
	return true
}

// sweep minimises each coordinate in turn, and counts those that reached or left a wall.
func (s *subproblem) sweep() (changes int) {
	for j, from := range s.d {
		if t := &s.terms[j]; math.Abs(t.steepest(from, s.slope[j])) > s.noise[j] {
			if s.minimise(j); t.onWall(from) != t.onWall(s.d[j]) {
				changes++
			}
		}
	}
	return changes
}

// minimise moves one coordinate to its lowest point, if it has one.
func (s *subproblem) minimise(j int) {
	if to := s.terms[j].minimiser(s.d[j], s.slope[j], s.curvature(j)); !math.IsInf(to, 0) {
		s.moveTo(j, to)
	}
}
