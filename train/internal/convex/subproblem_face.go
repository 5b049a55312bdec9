package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/internal/parallel"
)

// safePivot is a share of a column's curvature that rounding cannot account for.
const safePivot = 1e-7

// A face is the Cholesky factor of a Hessian among the coordinates that are free to move.
// One of them joins or leaves in quadratic time, so a path of penalties never factors anew.
type face struct {
	members []int
	has     []bool        // by coordinate
	rows    [][]float64   // of the lower triangle, by member
	filled  kernel.Matrix // the memory of the rows that it began with
}

func (f *face) reset() {
	clear(f.has)
	clear(f.rows)
	f.members, f.rows = f.members[:0], f.rows[:0]
}

// fill starts an empty face with many coordinates at once, which a blocked factor does ten
// times as fast. It finds their Hessian in filled, and leaves out any that may be dependent.
func (f *face) fill(pool *parallel.Pool, coordinates []int) {
	dependent := linalg.Factor(pool, f.filled, safePivot).Dependent()
	for a, j := range coordinates {
		before, isDependent := slices.BinarySearch(dependent, a)
		if isDependent {
			continue
		}
		row, kept := f.filled.Row(a)[:a+1], 0
		if before > 0 {
			for b, skip := 0, dependent; b <= a; b++ {
				if len(skip) > 0 && skip[0] == b {
					skip = skip[1:]
				} else {
					row[kept], kept = row[b], kept+1
				}
			}
		}
		f.members, f.rows, f.has[j] = append(f.members, j), append(f.rows, row[:a+1-before]), true
	}
}

// border returns the factor's next row for a coordinate, given its row of the Hessian, and
// the part of its curvature that the members leave unexplained.
func (f *face) border(hessian []float64, curvature float64) (row []float64, pivot float64) {
	row = make([]float64, len(f.members), len(f.members)+1)
	for a, j := range f.members {
		row[a] = hessian[j]
	}
	f.forward(row)
	return row, curvature - kernel.Dot(row, row)
}

// add takes in coordinate j, with what border returned.
func (f *face) add(j int, row []float64, pivot float64) {
	f.members, f.rows, f.has[j] = append(f.members, j), append(f.rows, append(row, math.Sqrt(pivot))), true
}

// release drops a coordinate, if it is a member.
func (f *face) release(j int) {
	if f.has[j] {
		f.remove(slices.Index(f.members, j))
	}
}

// remove drops the a-th member, and makes the later rows triangular again by rotations.
func (f *face) remove(a int) {
	f.has[f.members[a]] = false
	f.members, f.rows = slices.Delete(f.members, a, a+1), slices.Delete(f.rows, a, a+1)
	cos, sin := make([]float64, 0, len(f.rows)-a), make([]float64, 0, len(f.rows)-a)
	for i, done := a, 0; i < len(f.rows); i++ {
		if (i-a)%4 == 0 {
			if done = 0; i+4 <= len(f.rows) {
				done = len(cos)
				rotateFour(f.rows[i:], a, cos, sin)
			}
		}
		row := f.rows[i][a:]
		carried := row[done]
		for k := done; k < len(cos); k++ {
			row[k], carried = cos[k]*carried+sin[k]*row[k+1], cos[k]*row[k+1]-sin[k]*carried
		}
		last := row[len(cos)+1]
		length := math.Hypot(carried, last)
		row[len(cos)], f.rows[i] = length, f.rows[i][:i+1]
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

// forward replaces v by L⁻¹v.
func (f *face) forward(v []float64) {
	for a, row := range f.rows {
		v[a] = (v[a] - kernel.Dot(row[:a], v)) / row[a]
	}
}

// backward replaces v by L⁻ᵀv.
func (f *face) backward(v []float64) {
	for a, row := range slices.Backward(f.rows) {
		v[a] /= row[a]
		kernel.Axpy(v[:a], -v[a], row)
	}
}
