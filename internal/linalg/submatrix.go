package linalg

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
)

// A Submatrix is the Cholesky factor of a positive definite matrix among some of its rows and
// columns, the members. One joins or leaves in quadratic time (Gill, Golub, Murray and Saunders 1974).
type Submatrix struct {
	Members []int

	a      kernel.Matrix
	pool   *parallel.Pool
	floor  float64
	has    []bool
	rows   [][]float64 // of the lower triangle, by member
	memory []float64   // of the rows that were factored together

	wanted  []int
	scratch []float64
}

// NewSubmatrix starts with no members. a needs both its triangles. No pivot is let fall below
// the share floor of its diagonal entry, as rounding could make it.
func NewSubmatrix(pool *parallel.Pool, a kernel.Matrix, floor float64) *Submatrix {
	return &Submatrix{a: a, pool: pool, floor: floor, has: make([]bool, a.Rows), scratch: make([]float64, a.Rows)}
}

// Inherit takes the memory of a submatrix that is no longer used.
func (s *Submatrix) Inherit(old *Submatrix) { s.memory = old.memory }

// Select makes the members those for which wanted is true. After many changes a blocked
// factor, made anew, is the quicker way.
func (s *Submatrix) Select(wanted func(j int) bool) {
	all, changes := s.wanted[:0], 0
	for j, has := range s.has {
		want := wanted(j)
		if want {
			all = append(all, j)
		}
		if want != has {
			changes++
		}
	}
	s.wanted = all
	if changes == 0 {
		return
	}
	if changes > 32+len(all)/16 {
		s.refactor(all)
	}
	for place, j := range slices.Backward(s.Members) {
		if !wanted(j) {
			s.remove(place)
		}
	}
	for _, j := range all {
		if !s.has[j] {
			s.add(j)
		}
	}
}

// refactor leaves out any whose pivots reach the floor.
func (s *Submatrix) refactor(members []int) {
	n := len(members)
	s.memory = slices.Grow(s.memory[:0], n*n)[:n*n]
	l := kernel.Matrix{Data: s.memory, Rows: n, Cols: n, Stride: n}
	for place, j := range members {
		row, whole := l.Row(place), s.a.Row(j)
		for b, i := range members[:place+1] {
			row[b] = whole[i]
		}
	}
	left := Factor(s.pool, l, s.floor).Dependent()
	clear(s.has)
	s.Members, s.rows = s.Members[:0], s.rows[:0]
	for place, j := range members {
		before, isLeft := slices.BinarySearch(left, place)
		if isLeft {
			continue
		}
		row := l.Row(place)[: place+1 : place+1]
		for _, column := range slices.Backward(left[:before]) {
			row = slices.Delete(row, column, column+1)
		}
		s.Members, s.rows, s.has[j] = append(s.Members, j), append(s.rows, row), true
	}
}

func (s *Submatrix) add(j int) {
	whole, row := s.a.Row(j), make([]float64, len(s.Members), len(s.Members)+1)
	for place, i := range s.Members {
		row[place] = whole[i]
	}
	s.forward(row)
	pivot := max(math.Abs(whole[j]-kernel.Dot(row, row)), s.floor*whole[j]) // a negative one shows how large rounding is
	s.Members, s.rows, s.has[j] = append(s.Members, j), append(s.rows, append(row, math.Sqrt(pivot))), true
}

// remove drops a member, and makes the later rows triangular again by Givens rotations.
func (s *Submatrix) remove(place int) {
	s.has[s.Members[place]] = false
	s.Members, s.rows = slices.Delete(s.Members, place, place+1), slices.Delete(s.rows, place, place+1)
	cos, sin := make([]float64, 0, len(s.rows)-place), make([]float64, 0, len(s.rows)-place)
	for i, done := place, 0; i < len(s.rows); i++ {
		if (i-place)%4 == 0 {
			done = 0
			if i+4 <= len(s.rows) {
				done = len(cos)
				rotateFour(s.rows[i:], place, cos, sin)
			}
		}
		row := s.rows[i][place:]
		carried := row[done]
		for k := done; k < len(cos); k++ {
			row[k], carried = cos[k]*carried+sin[k]*row[k+1], cos[k]*row[k+1]-sin[k]*carried
		}
		last := row[len(cos)+1]
		length := math.Hypot(carried, last)
		row[len(cos)], s.rows[i] = length, s.rows[i][:i+1]
		cos, sin = append(cos, carried/length), append(sin, last/length)
	}
}

// rotateFour turns each pair of neighbours in four rows, from a column on. In one row alone
// every rotation would wait for the last.
func rotateFour(rows [][]float64, from int, cos, sin []float64) {
	n := len(cos)
	p, q, r, s := rows[0][from:][:n+1], rows[1][from:][:n+1], rows[2][from:][:n+1], rows[3][from:][:n+1]
	w, x, y, z := p[0], q[0], r[0], s[0]
	for k, c := range cos {
		t := sin[k]
		p[k], w = c*w+t*p[k+1], c*p[k+1]-t*w
		q[k], x = c*x+t*q[k+1], c*q[k+1]-t*x
		r[k], y = c*y+t*r[k+1], c*r[k+1]-t*y
		s[k], z = c*z+t*s[k+1], c*s[k+1]-t*z
	}
	p[n], q[n], r[n], s[n] = w, x, y, z
}

// Solve sets the members' entries of dst to the submatrix's inverse times theirs of b, and the
// others to 0. dst may be b.
func (s *Submatrix) Solve(dst, b []float64) {
	v := s.scratch[:len(s.Members)]
	for place, j := range s.Members {
		v[place] = b[j]
	}
	s.forward(v)
	clear(dst)
	for place, row := range slices.Backward(s.rows) {
		dst[s.Members[place]] = v[place] / row[place]
		kernel.Axpy(v[:place], -v[place]/row[place], row)
	}
}

func (s *Submatrix) forward(v []float64) {
	for place, row := range s.rows {
		v[place] = (v[place] - kernel.Dot(row[:place], v)) / row[place]
	}
}
