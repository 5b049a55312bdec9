package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// polish minimises over the coordinates that are off their walls, stopping any that reach one.
func (s *subproblem) polish() {
	d, pull := slices.Clone(s.d), make([]float64, len(s.d))
	for j := range pull {
		pull[j] = s.terms[j].steepest(d[j], s.slope[j])
	}
	s.refactorIfQuicker()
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

// refactorIfQuicker builds the face anew if many coordinates have joined or left it.
func (s *subproblem) refactorIfQuicker() {
	var free []int
	changes := 0
	for j, d := range s.d {
		isFree := !s.terms[j].onWall(d)
		if isFree {
			free = append(free, j)
		}
		if isFree != s.face.has[j] {
			changes++
		}
	}
	if changes < 32+len(free)/16 {
		return
	}
	s.face.reset()
	s.face.filled = reshape(s.face.filled, len(free), int(math.Sqrt(float64(cap(s.h.Data)))))
	for a, j := range free {
		row, whole := s.face.filled.Row(a), s.h.Row(j)
		for b, i := range free[:a] {
			row[b] = whole[i]
		}
		row[a] = s.curvature(j)
	}
	s.face.fill(s.data.Pool, free)
}

// admit adds j to the face. If the members explain its column, it slides instead along the
// line on which the quadratic is flat, and reports whether a wall stopped something there.
func (s *subproblem) admit(j int, d, pull []float64) (stopped bool) {
	f := &s.face
	row, pivot := f.border(s.h.Row(j), s.curvature(j))
	if pivot > safePivot*s.curvature(j) {
		f.add(j, row, pivot)
		return false
	}
	line, moving := slices.Concat(row, []float64{-1}), append(slices.Clip(f.members), j)
	f.backward(line)
	var slope, noise, parts float64 // the pivot is what remains of the parts' curvature
	for a, i := range moving {
		slope, noise, parts = slope+line[a]*pull[i], noise+math.Abs(line[a])*s.noise[i], parts+line[a]*line[a]*s.curvature(i)
	}
	if pivot > 1e-13*parts {
		f.add(j, row, pivot)
		return false
	}
	if !(math.Abs(slope) > noise) {
		return false
	}
	kernel.Scale(line, -slope, line)
	_, blocker := s.advance(d, moving, line, 1/max(pivot, epsilon*parts))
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
