package linalg

import "github.com/descent/descent/internal/kernel"

// InverseRoot returns L⁻ᵀ, which times its transpose is A⁻¹.
func (c *Cholesky) InverseRoot() kernel.Matrix {
	upper := kernel.NewMatrix(c.l.Rows, c.l.Rows)
	c.SetInverseRoot(upper)
	return upper
}

// SetInverseRoot stores that in a matrix that is zero below its diagonal.
func (c *Cholesky) SetInverseRoot(upper kernel.Matrix) {
	c.eachInverseChunk(func(first int, columns kernel.Matrix) {
		transpose(upper.Slice(first, first+columns.Cols, first, upper.Cols), columns)
	})
}

// Inverse returns both triangles of A⁻¹, with zeros in the dependent rows and columns.
func (c *Cholesky) Inverse() kernel.Matrix {
	n := c.l.Rows
	upper, inverse := c.InverseRoot(), kernel.NewMatrix(n, n)
	// A⁻¹ = L⁻ᵀ·L⁻¹, and the rows of L⁻ᵀ from top on are 0 to the left of top.
	c.pool.Run(chunks(n), func(_, chunk int) {
		top := chunk * chunkRows
		bottom := min(top+chunkRows, n)
		kernel.AddMulT(inverse.Slice(top, bottom, 0, bottom), upper.Slice(top, bottom, top, n), upper.Slice(0, bottom, top, n))
		transpose(inverse.Slice(0, top, top, bottom), inverse.Slice(top, bottom, 0, top))
	})
	return inverse
}

// eachInverseChunk visits L⁻¹ a few columns at a time, in parallel.
// Those from first on are 0 above row first, so they come without those rows.
func (c *Cholesky) eachInverseChunk(visit func(first int, columns kernel.Matrix)) {
	n := c.l.Rows
	scratch := make([]kernel.Matrix, c.pool.Workers())
	c.pool.Run(chunks(n), func(worker, chunk int) {
		if scratch[worker].Data == nil {
			scratch[worker] = kernel.NewMatrix(n, min(chunkRows, n))
		}
		first := chunk * chunkRows
		columns := scratch[worker].Slice(0, n-first, 0, min(chunkRows, n-first))
		clear(columns.Data)
		for j := range columns.Cols {
			columns.Row(j)[j] = 1
		}
		c.substitute(columns, first)
		visit(first, columns)
	})
}
