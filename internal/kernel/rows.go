package kernel

// GatherRows sets row r of dst, which has no gaps, to record rows[r]. The assembly trusts that those exist.
func GatherRows(dst Matrix, records []float64, rows []int32) {
	gatherRows(dst.Data[:len(rows)*dst.Cols], records, dst.Cols, rows)
}

func gatherRowsGo(dst, records []float64, width int, rows []int32) {
	for r, row := range rows {
		copy(dst[r*width:][:width], records[int(row)*width:])
	}
}

// Transpose sets dst to the transpose of m.
func Transpose[T Float](dst, m Grid[T]) {
	dst.need(m.Cols, m.Rows)
	m.need(dst.Cols, dst.Rows)
	if m.Cols == 1 && m.Stride == 1 || m.Rows == 1 && dst.Stride == 1 {
		copy(dst.Data, m.Data[:m.Rows*m.Cols])
		return
	}
	rows, cols := m.Rows&^3, m.Cols&^3 // the assembly takes fours
	transposeBlocks(dst.Data, m.Data, rows, cols, dst.Stride, m.Stride)
	transposeBlocksGo(dst.from(cols, 0), m.from(0, cols), rows, m.Cols-cols, dst.Stride, m.Stride)
	for i := rows; i < m.Rows; i++ {
		for j, v := range m.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}

func transposeBlocksGo[T Float](dst, src []T, rows, cols, dstStride, srcStride int) {
	for j := 0; j < cols && rows > 0; j++ {
		column := dst[j*dstStride:][:rows]
		for i := range column {
			column[i] = src[i*srcStride+j]
		}
	}
}

// AddRows adds factor·value[e] times row from[e] of src to row to[e] of dst, for each e in turn.
// Both have rows of the given width. The assembly trusts that those rows exist.
func AddRows(dst, src []float64, width int, to, from []int32, value []float64, factor float64) {
	need(len(to), min(len(from), len(value)))
	if width > 1 {
		addRows(dst, src, width, to, from, value, factor)
		return
	}
	for e, row := range to { // has less to do for an entry
		dst[row] += factor * value[e] * src[from[e]]
	}
}

func addRowsGo(dst, src []float64, width int, to, from []int32, value []float64, factor float64) {
	for e, row := range to {
		axpyGo(dst[int(row)*width:][:width], factor*value[e], src[int(from[e])*width:])
	}
}
