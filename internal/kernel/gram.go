package kernel

// These products suit an A and a B that both have long rows: each entry is a dot product.
// C must not overlap A or B. An entry's bits depend only on its own rows of A and B.

// AddMulT adds A·Bᵀ to C.
// In float32, runs of products are summed in that precision, and then added to C.
func AddMulT[T Float](c Matrix, a, b Grid[T]) { mulT(c, a, b, 1) }

// SubMulT subtracts A·Bᵀ from C.
func SubMulT(c, a, b Matrix) { mulT(c, a, b, -1) }

func mulT[T Float](c Matrix, a, b Grid[T], sign float64) {
	c.need(a.Rows, b.Rows)
	a.need(c.Rows, b.Cols)
	b.need(c.Cols, a.Cols)
	if c.Cols == 1 && c.Stride == 1 { // a row of C is quicker than a column
		c, a, b = Matrix{c.Data, 1, c.Rows, c.Rows}, b, a
	}
	eachStrip(c, a.Cols, SizeOf[T](), c.Cols, func(i, j, k, rows, cols, depth int) {
		if IsSingle[T]() {
			innerProducts32(c.from(i, j), as[float32](a.from(i, k)), as[float32](b.from(j, k)), rows, cols, depth, c.Stride, a.Stride, b.Stride, sign)
		} else {
			innerProducts(c.from(i, j), as[float64](a.from(i, k)), as[float64](b.from(j, k)), rows, cols, depth, c.Stride, a.Stride, b.Stride, sign)
		}
	})
}

// AddGram adds A·Aᵀ to the lower triangle of C, and may scribble above the diagonal. C may be
// only the last rows of that square, from a multiple of four on.
func AddGram(c, a Matrix) {
	first := needGram(c, a)
	eachStrip(c, a.Cols, 8, first, func(i, j, k, rows, cols, depth int) {
		innerProducts(c.from(i, j), a.from(first+i, k), a.from(j, k), rows, cols, depth, c.Stride, a.Stride, a.Stride, 1)
	})
}

// AddGram32 is AddGram at about twice the speed: runs of products are summed in float32, then added to C.
func AddGram32(c Matrix, a Matrix32) {
	first := needGram(c, a)
	eachStrip(c, a.Cols, 4, first, func(i, j, k, rows, cols, depth int) {
		innerProducts32(c.from(i, j), a.from(first+i, k), a.from(j, k), rows, cols, depth, c.Stride, a.Stride, a.Stride, 1)
	})
}

// needGram checks the shapes, and returns the row of the square at which C starts.
func needGram[T Float](c Matrix, a Grid[T]) int {
	c.need(min(c.Rows, a.Rows), a.Rows)
	a.need(c.Cols, a.Cols)
	return a.Rows - c.Rows
}

const (
	stripCols  = 4
	runBytes   = 4 << 10   // a strip's runs of B stay in the L1 cache
	blockBytes = 192 << 10 // while a block of A's comes from L2
)

// eachStrip cuts C, as far as beyond columns right of its diagonal, into strips that start at entry (i, j),
// and the dot products, of that many terms of size bytes, into runs that start at term k.
func eachStrip(c Matrix, terms, size, beyond int, add func(i, j, k, rows, cols, depth int)) {
	for k := 0; k < terms; k += runBytes / size {
		depth := min(runBytes/size, terms-k)
		height := blockBytes / (depth * size) / 12 * 12 // whole tiles of three rows, and whole strips
		for top := 0; top < c.Rows; top += height {
			bottom := min(top+height, c.Rows)
			whole := min(c.Cols, top+beyond) // these columns have all the rows
			if whole > 0 {
				add(top, 0, k, bottom-top, whole, depth)
			}
			for j := whole; j < min(c.Cols, bottom+beyond); j += stripCols {
				add(j-beyond, j, k, bottom-j+beyond, min(stripCols, c.Cols-j), depth)
			}
		}
	}
}

func innerProductsGo[T Float](c []float64, a, b []T, rows, cols, depth, cStride, aStride, bStride int, sign float64) {
	for i := range rows {
		for j := range cols {
			c[i*cStride+j] += sign * float64(inner(a[i*aStride:][:depth], b[j*bStride:]))
		}
	}
}

func innerProducts32Go(c []float64, a, b []float32, rows, cols, depth, cStride, aStride, bStride int, sign float64) {
	innerProductsGo(c, a, b, rows, cols, depth, cStride, aStride, bStride, sign)
}
