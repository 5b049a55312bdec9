package kernel

import "math"

// Shorts is a matrix of 16-bit integers, whose products are summed in float32. It moves a
// quarter of the bytes that a Matrix does.
type Shorts struct {
	data []int16
	// Width is the length of a row, and of the vectors in its products: the columns and some zeros.
	Width int
}

// Reset returns a matrix of zeros, in x's memory if that is large enough.
func (x Shorts) Reset(rows, cols int) Shorts {
	const step = 32 // the kernels' widest
	width := (cols + step - 1) / step * step
	if rows*width > cap(x.data) {
		return Shorts{make([]int16, rows*width, rows*(width+width/64)), width}
	}
	clear(x.data[:rows*width])
	return Shorts{x.data[:rows*width], width}
}

// Row returns row i.
func (x Shorts) Row(i int) []int16 { return x.data[i*x.Width:][:x.Width] }

// From returns the view of the rows from first on.
func (x Shorts) From(first int) Shorts { return Shorts{x.data[first*x.Width:], x.Width} }

// Dot sets z[i] to row i's product with v, for each i in rows.
func (x Shorts) Dot(z []float64, rows []int32, v []float32) {
	for ; len(rows) > 0; rows = rows[min(4, len(rows)):] {
		var four [4]float64
		a, b, c, d := x.four(rows)
		dotShorts(four[:], a, b, c, d, v[:x.Width], 4*x.Width)
		for k, i := range rows[:min(4, len(rows))] {
			z[i] = four[k]
		}
	}
}

// AddTo adds u[i] times row i to g, for each i in rows.
func (x Shorts) AddTo(g []float32, rows []int32, u []float64) {
	for ; len(rows) > 0; rows = rows[min(4, len(rows)):] {
		var four [4]float32
		for k, i := range rows[:min(4, len(rows))] {
			four[k] = float32(u[i])
		}
		a, b, c, d := x.four(rows)
		addShorts(g[:x.Width], a, b, c, d, four[:])
	}
}

// four returns the first four of the rows. The last stands in for any that are missing.
func (x Shorts) four(rows []int32) (a, b, c, d []int16) {
	row := func(k int) []int16 { return x.Row(int(rows[min(k, len(rows)-1)])) }
	return row(0), row(1), row(2), row(3)
}

func dotShortsGo(z []float64, a, b, c, d []int16, v []float32, _ int) {
	var s0, s1, s2, s3 float32
	a, b, c, d = a[:len(v)], b[:len(v)], c[:len(v)], d[:len(v)]
	for j, w := range v {
		s0 += w * float32(a[j])
		s1 += w * float32(b[j])
		s2 += w * float32(c[j])
		s3 += w * float32(d[j])
	}
	z[0], z[1], z[2], z[3] = float64(s0), float64(s1), float64(s2), float64(s3)
}

func addShortsGo(g []float32, a, b, c, d []int16, u []float32) {
	u0, u1, u2, u3 := u[0], u[1], u[2], u[3]
	a, b, c, d = a[:len(g)], b[:len(g)], c[:len(g)], d[:len(g)]
	for j := range g {
		g[j] += u0*float32(a[j]) + u1*float32(b[j]) + u2*float32(c[j]) + u3*float32(d[j])
	}
}

// SetColumns takes a row for each element of largest, from row first on. With v for
// (columns[j][i] − centre[j])·factor[j], it sets entry (i, j) to gain·v, rounded, and raises
// largest to each |v|. An entry that does not fit in 16 bits is meaningless.
func (x Shorts) SetColumns(largest []float64, first int, columns [][]float64, centre, factor []float64, gain float64) {
	need(len(columns), min(x.Width, len(centre), len(factor)))
	need((first+len(largest))*x.Width, len(x.data))
	needColumns(first+len(largest), columns)
	rows, cols := len(largest)&^3, len(columns)&^7
	pack := func(with func([]int16, int, []float64, [][]float64, []float64, []float64, float64, int), top, bottom, left, right int) {
		if top < bottom {
			with(x.data[(first+top)*x.Width+left:], x.Width, largest[top:bottom], columns[left:right], centre[left:], factor[left:], gain, first+top)
		}
	}
	for j := 0; j < cols; j += 8 {
		pack(packShorts, 0, rows, j, j+8)
	}
	pack(packShortsGo, 0, rows, cols, len(columns))
	pack(packShortsGo, rows, len(largest), 0, len(columns))
}

func packShortsGo(x []int16, width int, largest []float64, columns [][]float64, centre, factor []float64, gain float64, first int) {
	const shift = 0x1.8p52 // adding which leaves an integer in a float's lowest bits
	for i, most := range largest {
		row := x[i*width:][:len(columns)]
		for j, column := range columns {
			v := (column[first+i] - centre[j]) * factor[j]
			if row[j] = int16(math.Float64bits(float64(gain*v) + shift)); math.Abs(v) > most {
				most = math.Abs(v)
			}
		}
		largest[i] = most
	}
}
