// Package linalg factors and solves symmetric positive semidefinite systems.
// Its results are the same, bit for bit, for any number of threads.
package linalg

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
)

const (
	panelCols = 32 // columns factored at a time
	chunkRows = 48 // rows in one task
)

// Cholesky is the factor L of A = L·Lᵀ, with A's dependent columns left out.
// Its methods may run concurrently.
type Cholesky struct {
	pool       *parallel.Pool
	l          kernel.Matrix
	reciprocal []float64 // of L's diagonal, and 0 for a dependent column
	dependent  []int
	smallest   float64
}

// Factor overwrites the lower triangle of a with its Cholesky factor, and neither reads nor writes above it.
// A column whose pivot falls to tiny × its diagonal entry or below, or is not finite, is dependent on those
// before it. It is left out: every result is that of the other columns alone, with 0 in its place.
func Factor(pool *parallel.Pool, a kernel.Matrix, tiny float64) *Cholesky {
	n := a.Rows
	c := &Cholesky{pool: pool, l: a, reciprocal: make([]float64, n), smallest: 1}
	p := &panel{Cholesky: c, scratch: make([]kernel.Matrix, pool.Workers())}
	solveChunk := p.solveChunk
	for p.left = 0; p.left < n; p.left = p.right {
		p.right = min(p.left+panelCols, n)
		p.factorCorner(tiny)
		pool.Run(chunks(n-p.right), solveChunk)
	}
	for _, j := range c.dependent {
		clear(a.Row(j)[:j])
	}
	return c
}

func chunks(rows int) int { return (rows + chunkRows - 1) / chunkRows }

// Dependent lists the columns left out, in order.
func (c *Cholesky) Dependent() []int { return c.dependent }

// SmallestPivot is the smallest ratio of a kept pivot to its diagonal entry, or 1 if none was kept.
func (c *Cholesky) SmallestPivot() float64 { return c.smallest }

// A panel is the columns from left to right, which are factored once those before them are.
// Its corner is the square on the diagonal.
type panel struct {
	*Cholesky
	left, right int
	scratch     []kernel.Matrix // for each worker
}

// buffer returns a matrix of the worker's own, with a row for each of the panel's columns.
func (p *panel) buffer(worker, cols int) kernel.Matrix {
	if p.scratch[worker].Data == nil {
		p.scratch[worker] = kernel.NewMatrix(min(panelCols, p.l.Rows), min(chunkRows, p.l.Rows))
	}
	return p.scratch[worker].Slice(0, p.right-p.left, 0, cols)
}

// factored returns the finished part of those rows of L.
func (p *panel) factored(top, bottom int) kernel.Matrix { return p.l.Slice(top, bottom, 0, p.left) }

func (p *panel) factorCorner(tiny float64) {
	corner, reciprocal := p.l.Slice(p.left, p.right, p.left, p.right), p.reciprocal[p.left:]
	explained := p.buffer(0, corner.Cols)
	clear(explained.Data)
	kernel.AddGram(explained, p.factored(p.left, p.right))
	for i := range corner.Rows {
		row := corner.Row(i)[:i+1]
		diagonal := row[i]
		kernel.Sub(row, row, explained.Row(i))
		for j := range i {
			row[j] = over(row[j]-kernel.Dot(row[:j], corner.Row(j)), reciprocal[j])
		}
		if pivot := row[i] - kernel.Dot(row[:i], row); pivot > max(tiny*diagonal, 0) {
			p.smallest = min(p.smallest, pivot/diagonal)
			row[i] = math.Sqrt(pivot)
			reciprocal[i] = 1 / row[i]
		} else {
			p.dependent = append(p.dependent, p.left+i)
			row[i] = 0
		}
	}
}

// solveChunk finishes the panel in some of the rows below its corner. It works on their transpose,
// so that each step of the substitution is one long row.
func (p *panel) solveChunk(worker, chunk int) {
	top := p.right + chunk*chunkRows
	bottom := min(top+chunkRows, p.l.Rows)
	rows, columns := p.l.Slice(top, bottom, p.left, p.right), p.buffer(worker, bottom-top)
	kernel.SubMulT(rows, p.factored(top, bottom), p.factored(p.left, p.right))
	transpose(columns, rows)
	p.substitute(columns, p.left)
	transpose(rows, columns)
}

// over divides x by a diagonal entry of L. A dependent column gives 0, even if x is NaN.
func over(x, reciprocal float64) float64 {
	if reciprocal == 0 {
		return 0
	}
	return x * reciprocal
}

// transpose sets dst to mᵀ.
func transpose(dst, m kernel.Matrix) {
	for i := range m.Rows {
		column := dst.Data[i:]
		for j, v := range m.Row(i) {
			column[j*dst.Stride] = v
		}
	}
}
