// Package linalg factors and solves symmetric positive semidefinite systems.
package linalg

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
)

// Cholesky is the factor L of A = L·Lᵀ, with A's dependent columns left out.
type Cholesky struct {
	l          kernel.Matrix
	reciprocal []float64
	dependent  []int
	smallest   float64
}

// Factor overwrites a, of which it reads the lower triangle, with its Cholesky factor. A column whose
// pivot falls to tiny × its diagonal entry or below is dependent and is left out.
func Factor(pool *parallel.Pool, a kernel.Matrix, tiny float64) *Cholesky {
	c := &Cholesky{l: a, reciprocal: make([]float64, a.Rows), smallest: 1}
	for i := range a.Rows {
		row := a.Row(i)
		for j := range i {
			row[j] = (row[j] - kernel.Dot(row[:j], a.Row(j)[:j])) * c.reciprocal[j]
		}
		pivot := row[i] - kernel.Dot(row[:i], row[:i])
		if pivot > tiny*row[i] && pivot > 0 {
			c.smallest = min(c.smallest, pivot/row[i])
			row[i] = math.Sqrt(pivot)
			c.reciprocal[i] = 1 / row[i]
		} else {
			row[i] = 0
			c.dependent = append(c.dependent, i)
		}
	}
	return c
}

// Dependent lists the columns left out, in order.
func (c *Cholesky) Dependent() []int { return c.dependent }

// SmallestPivot is the smallest ratio of a kept pivot to its diagonal entry, or 1 if none was kept.
func (c *Cholesky) SmallestPivot() float64 { return c.smallest }

// Solve sets dst to A⁻¹b. They may be the same slice.
func (c *Cholesky) Solve(dst, b []float64) { c.Forward(dst, b); c.Backward(dst, dst) }

// Forward sets dst to L⁻¹b.
func (c *Cholesky) Forward(dst, b []float64) {
	for i := range dst {
		dst[i] = (b[i] - kernel.Dot(c.l.Row(i)[:i], dst[:i])) * c.reciprocal[i]
	}
}

// Backward sets dst to L⁻ᵀb.
func (c *Cholesky) Backward(dst, b []float64) {
	copy(dst, b)
	for i := len(dst) - 1; i >= 0; i-- {
		dst[i] *= c.reciprocal[i]
		kernel.Axpy(dst[:i], -dst[i], c.l.Row(i)[:i])
	}
}

// Inverse returns both triangles of A⁻¹, with zeros in the dependent rows and columns.
func (c *Cholesky) Inverse() kernel.Matrix {
	m := kernel.NewMatrix(c.l.Rows, c.l.Rows)
	for i := range m.Rows {
		m.Row(i)[i] = 1
		c.Solve(m.Row(i), m.Row(i))
	}
	return m
}

// InverseDiagonal returns the diagonal of Inverse.
func (c *Cholesky) InverseDiagonal() []float64 {
	m := c.Inverse()
	d := make([]float64, m.Rows)
	for i := range d {
		d[i] = m.Row(i)[i]
	}
	return d
}
