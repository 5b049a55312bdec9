package kernel

// These products suit a B with long rows: they add multiples of B's rows to C's.
// C must not overlap A or B. An entry's bits depend only on its own row of A and column of B.

// AddMul adds A·B to C.
func AddMul(c, a, b Matrix) { Multiply(c, a, b, Fused[float64]{Add: true}) }

// SetMul sets C to A·B.
func SetMul[T Float](c, a, b Grid[T]) { Multiply(c, a, b, Fused[T]{}) }

// Fused is what [Multiply] does to an entry while it is in a register, in this order.
type Fused[T Float] struct {
	Bias []T  // is added to each row
	Add  bool // adds what C held; not with a Bias
	ReLU bool // takes max(·, 0), and keeps NaN
	// These are laid out like C. An entry is 0 unless its Gate is positive, and is multiplied by its Factor.
	Gate, Factor []T
}

// Multiply sets C to A·B, and then does what is fused.
func Multiply[T Float](c, a, b Grid[T], fused Fused[T]) {
	a.need(c.Rows, b.Rows)
	fused.multiply(c, a.Data, a.Stride, 1, b)
}

// SetTMul sets C to Aᵀ·B.
func SetTMul(c, a, b Matrix) {
	a.need(b.Rows, c.Rows)
	new(Fused[float64]).multiply(c, a.Data, 1, a.Stride, b)
}

// AddTMul adds Aᵀ·B to C. In float32, runs of products are summed in that precision, and then added to C.
func AddTMul[T Float](c Matrix, a, b Grid[T]) {
	a.need(b.Rows, c.Rows)
	if c.Cols == 1 && c.Stride == 1 { // a row of C is quicker than a column
		c, a, b = Packed(c.Data, 1, c.Rows), b, a
	}
	if !IsSingle[T]() {
		fused := Fused[T]{Add: true}
		fused.multiply(Grid[T]{as[T](c.Data), c.Rows, c.Cols, c.Stride}, a.Data, 1, a.Stride, b)
		return
	}
	eachBlock(c, b, func(j, k, cols, depth int) {
		outerProductsWidened(c.from(0, j), as[float32](a.from(k, 0)), as[float32](b.from(k, j)), c.Rows, cols, depth, c.Stride, 1, a.Stride, b.Stride)
	})
}

// AddColumnSums adds the sum of B's rows to sums.
func AddColumnSums[T Float](sums []float64, b Grid[T]) {
	one := as[T](one64)
	if IsSingle[T]() {
		one = as[T](one32)
	}
	AddTMul(Packed(sums, 1, b.Cols), Grid[T]{one, b.Rows, 1, 0}, b)
}

var one64, one32 = []float64{1}, []float32{1} // a local one would be allocated

// A block of B this size stays in the L2 cache while all of A passes over it. The
// assembly has room for no greater depth.
const blockDepth, blockCols = 128, 256

// eachBlock checks the shapes, and cuts B into blocks that start at entry (k, j).
func eachBlock[T, U Float](c Grid[U], b Grid[T], visit func(j, k, cols, depth int)) {
	c.need(c.Rows, b.Cols)
	b.need(b.Rows, c.Cols)
	for j := 0; j < c.Cols && c.Rows > 0; j += blockCols {
		for k := 0; k < max(b.Rows, 1); k += blockDepth {
			visit(j, k, min(blockCols, c.Cols-j), min(blockDepth, b.Rows-k))
		}
	}
}

// multiply takes A's entry (i, k) from a[i*aStride+k*aStep].
func (f *Fused[T]) multiply(c Grid[T], a []T, aStride, aStep int, b Grid[T]) {
	// from checks that an operand, if there is one, has so many rows like C's, and skips to column j.
	from := func(operand []T, rows, j int) []T {
		if len(operand) == 0 {
			return nil
		}
		Grid[T]{operand, rows, c.Cols, c.Stride}.need(rows, c.Cols)
		return operand[j:]
	}
	eachBlock(c, b, func(j, k, cols, depth int) {
		var bias, gate, factor []T
		if k == 0 {
			bias = from(f.Bias, 1, j)
		}
		last := k+depth == b.Rows
		if last {
			gate, factor = from(f.Gate, c.Rows, j), from(f.Factor, c.Rows, j)
		}
		outerProducts(c.from(0, j), a[min(k*aStep, len(a)):], b.from(k, j), bias, gate, factor,
			c.Rows, cols, depth, c.Stride, aStride, aStep, b.Stride, f.Add || k > 0, f.ReLU && last)
	})
}

func outerProductsGo[T Float](c, a, b, bias, gate, factor []T, rows, cols, depth, cStride, aStride, aStep, bStride int, add, relu bool) {
	for i := range rows {
		row := c[i*cStride:][:cols]
		if len(bias) > 0 {
			copy(row, bias)
		} else if !add {
			clear(row)
		}
		k := 0
		for ; k+4 <= depth; k += 4 {
			addFourRows(row, a[i*aStride+k*aStep:], aStep, b[k*bStride:], bStride)
		}
		for ; k < depth; k++ {
			axpyGo(row, a[i*aStride+k*aStep], b[k*bStride:])
		}
		if relu {
			reluGo(row, nil, row, nil)
		}
		for j := 0; j < cols && len(gate) > 0; j++ {
			if !(gate[i*cStride+j] > 0) {
				row[j] = 0
			}
		}
		if len(factor) > 0 {
			mulGo(row, row, factor[i*cStride:])
		}
	}
}

func outerProductsWidenedGo(c []float64, a, b []float32, rows, cols, depth, cStride, aStride, aStep, bStride int) {
	var sums [blockCols]float32
	for i := 0; i < rows && depth > 0; i++ {
		outerProductsGo(sums[:], a[i*aStride:], b, nil, nil, nil, 1, cols, depth, 0, 0, aStep, bStride, false, false)
		for j, sum := range sums[:cols] {
			c[i*cStride+j] += float64(sum)
		}
	}
}

// addFourRows does the work of four calls to axpyGo with a quarter of the stores.
func addFourRows[T Float](row, a []T, aStep int, b []T, bStride int) {
	n := len(row)
	a0, a1, a2, a3 := a[0], a[aStep], a[2*aStep], a[3*aStep]
	b0, b1, b2, b3 := b[:n], b[bStride:][:n], b[2*bStride:][:n], b[3*bStride:][:n]
	for j := range row {
		row[j] = row[j] + a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
	}
}
