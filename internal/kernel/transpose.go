package kernel

// PackRows sets records[r·width+j] to columns[j][rows[r]].
func PackRows(records []float64, width int, columns [][]float64, rows []int32) {
	j := 0
	for ; j+4 <= len(columns); j += 4 {
		for _, next := range columns[j+4 : min(j+8, len(columns))] {
			Prefetch(next)
		}
		a := columns[j]
		b, c, d := columns[j+1][:len(a)], columns[j+2][:len(a)], columns[j+3][:len(a)]
		for r, i := range rows {
			to := (*[4]float64)(records[r*width+j:])
			to[0], to[1], to[2], to[3] = a[i], b[i], c[i], d[i]
		}
	}
	for ; j < len(columns); j++ {
		for r, i := range rows {
			records[r*width+j] = columns[j][i]
		}
	}
}

// UnpackRows sets column r of dst to record rows[r]. A record has a value for each row of dst.
func UnpackRows(dst Matrix, records []float64, rows []int32) {
	record := func(r int) []float64 { return records[int(rows[r])*dst.Rows:][:dst.Rows] }
	const ahead = 8 // records, which lie anywhere
	for r := range min(ahead, len(rows)) {
		Prefetch(record(r))
	}
	r := 0
	for ; r+4 <= len(rows); r += 4 {
		for next := r + ahead; next < min(r+ahead+4, len(rows)); next++ {
			Prefetch(record(next))
		}
		a, b, c, d := record(r), record(r+1), record(r+2), record(r+3)
		for j := range a {
			to := (*[4]float64)(dst.Data[j*dst.Stride+r:])
			to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
		}
	}
	for ; r < len(rows); r++ {
		for j, v := range record(r) {
			dst.Data[j*dst.Stride+r] = v
		}
	}
}
