package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A term is the part of the objective that is not smooth, in one coordinate d of a step:
// l1·|d − kink|, with d from lower to upper. The kink and the bounds are its walls.
type term struct{ l1, kink, lower, upper float64 }

// onWall reports whether it takes a finite force to move d in some direction.
func (t *term) onWall(d float64) bool {
	return d == t.kink && t.l1 > 0 || d <= t.lower || d >= t.upper
}

// steepest returns the shortest subgradient at d, given the slope of the smooth part.
func (t *term) steepest(d, slope float64) float64 {
	if d == t.kink {
		slope = soft(slope, t.l1)
	} else {
		slope += math.Copysign(t.l1, d-t.kink)
	}
	if d <= t.lower && slope > 0 || d >= t.upper && slope < 0 {
		return 0
	}
	return slope
}

// wall returns the next one from d, in the direction of the given sign.
func (t *term) wall(d, sign float64) float64 {
	switch {
	case sign > 0 && t.l1 > 0 && d < t.kink:
		return min(t.kink, t.upper)
	case sign > 0:
		return t.upper
	case t.l1 > 0 && d > t.kink:
		return max(t.kink, t.lower)
	}
	return t.lower
}

// minimiser returns where the term plus a parabola with that slope at d is lowest.
func (t *term) minimiser(d, slope, curvature float64) float64 {
	best := t.kink
	if above := d - (slope+t.l1)/curvature; above > t.kink {
		best = above
	} else if below := d - (slope-t.l1)/curvature; below < t.kink {
		best = below
	}
	return min(max(best, t.lower), t.upper)
}

// soft moves v towards zero by threshold, and stops there.
func soft(v, threshold float64) float64 { return v - min(max(v, -threshold), threshold) }

// A subproblem is to minimise g·d + ½·dᵀ(H + diag(ridge))d plus a term for each coordinate.
// Coordinate descent finds which coordinates rest on walls, and Newton's method the others.
type subproblem struct {
	h     kernel.Matrix // both triangles, or none if H is zero
	ridge []float64
	terms []term
	noise []float64 // the rounding in each slope

	d, slope []float64 // slope is that of the smooth part, at d
	face     face

	// An implicit Hessian replaces h. The answer is then inexact: the slopes' length falls by
	// accuracy, or to enough.
	implicit         *implicit
	accuracy, enough float64
}

func newSubproblem(h kernel.Matrix, n int) *subproblem {
	s := &subproblem{
		h: h, ridge: make([]float64, n), terms: make([]term, n),
		noise: make([]float64, n), d: make([]float64, n), slope: make([]float64, n),
	}
	s.face.reset(n)
	return s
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
		s.face.reset(len(s.d))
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
		return s.solveImplicit()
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
		if s.polish(); s.settled() {
			break
		}
	}
	return nil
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
	for j := range s.d {
		t, from := &s.terms[j], s.d[j]
		if !(math.Abs(t.steepest(from, s.slope[j])) > s.noise[j]) {
			continue
		}
		to := t.minimiser(from, s.slope[j], s.curvature(j))
		if math.IsInf(to, 0) {
			continue
		}
		if t.onWall(from) != t.onWall(to) {
			changes++
		}
		s.moveTo(j, to)
	}
	return changes
}

// polish minimises over the coordinates that are off their walls, stopping any that reach one.
func (s *subproblem) polish() {
	d, pull := slices.Clone(s.d), make([]float64, len(s.d))
	for j := range pull {
		pull[j] = s.terms[j].steepest(d[j], s.slope[j])
	}
	for a, j := range slices.Backward(s.face.members) {
		if s.terms[j].onWall(d[j]) {
			s.face.remove(a)
		}
	}
	for j := range d {
		for !s.face.has[j] && !s.terms[j].onWall(d[j]) && s.admit(j, d, pull) {
		}
	}
	s.descendFace(d, pull)
	for j, to := range d {
		s.moveTo(j, to)
	}
}

// admit adds j to the face. If the members explain its column, it slides instead along the
// line on which the quadratic is flat, and reports whether a wall stopped something there.
func (s *subproblem) admit(j int, d, pull []float64) (stopped bool) {
	const dependent = 1e-12 // the share of a column's curvature that may be rounding
	f := &s.face
	line, pivot := f.border(s.h.Row(j), s.curvature(j))
	if pivot > dependent*s.curvature(j) {
		f.add(j, line, pivot)
		return false
	}
	f.backward(line)
	line, moving := append(line, -1), append(slices.Clip(f.members), j)
	slope, noise := 0.0, 0.0
	for a, i := range moving {
		slope, noise = slope+line[a]*pull[i], noise+math.Abs(line[a])*s.noise[i]
	}
	if !(math.Abs(slope) > noise) {
		return false
	}
	kernel.Scale(line, -slope, line)
	_, blocker := s.advance(d, moving, line, 1/max(pivot, epsilon*s.curvature(j)))
	if blocker >= 0 && blocker < len(f.members) {
		f.remove(blocker)
	}
	return blocker >= 0
}

// descendFace takes Newton steps on the face until one meets no wall.
func (s *subproblem) descendFace(d, pull []float64) {
	f := &s.face
	for len(f.members) > 0 {
		step := make([]float64, len(f.members))
		for a, j := range f.members {
			step[a] = -pull[j]
		}
		f.forward(step)
		f.backward(step)
		taken, blocker := s.advance(d, f.members, step, 1)
		if blocker < 0 {
			return
		}
		kernel.Scale(pull, 1-taken, pull)
		for a, j := range slices.Backward(f.members) {
			if s.terms[j].onWall(d[j]) {
				f.remove(a)
			}
		}
	}
}

// advance moves the given coordinates along a direction, as far as limit or the first wall.
// It returns the place among them of the one that it stopped at, or −1.
func (s *subproblem) advance(d []float64, moving []int, direction []float64, limit float64) (taken float64, blocker int) {
	taken, blocker = limit, -1
	for a, j := range moving {
		if room := (s.terms[j].wall(d[j], direction[a]) - d[j]) / direction[a]; direction[a] != 0 && room < taken {
			taken, blocker = room, a
		}
	}
	if math.IsInf(taken, 0) {
		return 0, -1
	}
	for a, j := range moving {
		wall := s.terms[j].wall(d[j], direction[a])
		if d[j] += taken * direction[a]; a == blocker || (d[j]-wall)*direction[a] > 0 {
			d[j] = wall
		}
	}
	return taken, blocker
}
