package linalg

import "github.com/descent/descent/internal/kernel"

// Solve sets dst to A⁻¹b. Here and in its two halves, dst may be b.
func (c *Cholesky) Solve(dst, b []float64) {
	c.Forward(dst, b)
	c.Backward(dst, dst)
}

// Forward sets dst to L⁻¹b.
func (c *Cholesky) Forward(dst, b []float64) {
	for i, reciprocal := range c.reciprocal {
		if reciprocal == 0 { // as most are, for a wide table
			dst[i] = 0
		} else {
			dst[i] = (b[i] - kernel.Dot(dst[:i], c.l.Row(i))) * reciprocal
		}
	}
}

// Backward sets dst to L⁻ᵀb.
func (c *Cholesky) Backward(dst, b []float64) {
	copy(dst, b[:c.l.Rows])
	for i := c.l.Rows - 1; i >= 0; i-- {
		if dst[i] = over(dst[i], c.reciprocal[i]); dst[i] != 0 {
			kernel.Axpy(dst[:i], -dst[i], c.l.Row(i))
		}
	}
}

// substitute is Forward for each column of x at once, on the square of L that starts at (first, first).
// The products can only add, so the solved rows are kept negated until the end.
func (c *Cholesky) substitute(x kernel.Matrix, first int) {
	const band = 6 // the rows of a product's tile
	l := c.l.Slice(first, first+x.Rows, first, first+x.Rows)
	eliminate := func(top, bottom, from, to int) {
		kernel.AddMul(x.Slice(top, bottom, 0, x.Cols), l.Slice(top, bottom, from, to), x.Slice(from, to, 0, x.Cols))
	}
	for top := 0; top < x.Rows; top += band {
		bottom := min(top+band, x.Rows)
		eliminate(top, bottom, 0, top)
		for i := top; i < bottom; i++ {
			if row, reciprocal := x.Row(i), c.reciprocal[first+i]; reciprocal == 0 {
				clear(row)
			} else {
				eliminate(i, i+1, top, i)
				kernel.Scale(row, -reciprocal, row)
			}
		}
	}
	for i := range x.Rows {
		kernel.Scale(x.Row(i), -1, x.Row(i))
	}
}
