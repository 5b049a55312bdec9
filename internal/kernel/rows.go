package kernel

// PackRows sets records[i·width+j] to columns[j][i].
func PackRows(records []float64, width int, columns [][]float64) {
	for j := 0; j < len(columns); j += 4 {
		for _, next := range columns[min(j+4, len(columns)):min(j+8, len(columns))] {
			Prefetch(next)
		}
		transpose(records[min(j, len(records)):], width, columns[j:min(j+4, len(columns))])
	}
}

// UnpackRows sets column r of dst to record rows[r]. A record has a value for each row of dst.
func UnpackRows(dst Matrix, records []float64, rows []int32) {
	record := func(r int) []float64 { return records[int(rows[r])*dst.Rows:][:dst.Rows] }
	const ahead = 8 // records, which lie anywhere
	for r := range min(ahead, len(rows)) {
		Prefetch(record(r))
	}
	for r := 0; r < len(rows); r += 4 {
		var four [4][]float64
		count := min(4, len(rows)-r)
		for i := range count {
			if four[i] = record(r + i); r+i+ahead < len(rows) {
				Prefetch(record(r + i + ahead))
			}
		}
		transpose(dst.Data[r:], dst.Stride, four[:count])
	}
}

// Transpose sets dst to the transpose of m.
func Transpose[T Float](dst, m Grid[T]) {
	if dst.need(m.Cols, m.Rows); m.Cols == 1 && m.Stride == 1 || m.Rows == 1 && dst.Stride == 1 {
		copy(dst.Data, m.Data[:m.Rows*m.Cols])
		return
	}
	for i := 0; i < m.Rows; i += 4 {
		var four [4][]T
		count := min(4, m.Rows-i)
		for j := range count {
			four[j] = m.Row(i + j)
		}
		transpose(dst.from(0, i), dst.Stride, four[:count])
	}
}

// transpose sets dst[i·stride+j] to from[j][i], for up to four slices.
func transpose[T Float](dst []T, stride int, from [][]T) {
	n, done := len(from[0]), 0
	if len(from) == 4 && n >= 4 {
		done = n &^ 3
		need((done-1)*stride+4, len(dst))
		need(done, min(len(from[1]), len(from[2]), len(from[3])))
		transposeFour(dst, stride, from[0][:done], from[1], from[2], from[3])
	}
	for j, values := range from {
		for i := done; i < n; i++ {
			dst[i*stride+j] = values[i]
		}
	}
}

func transposeFourGo[T Float](dst []T, stride int, a, b, c, d []T) {
	for i := range a {
		to := (*[4]T)(dst[i*stride:])
		to[0], to[1], to[2], to[3] = a[i], b[i], c[i], d[i]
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
