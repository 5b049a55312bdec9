package kernel

// Row i of a sparse matrix is entries start[i] to start[i+1] of index and value. The assembly trusts
// that start never falls and that each index lies within the dense vector.

// AddSparse adds row_i·w to z[i].
func AddSparse(z []float64, start, index []int32, value, w []float64) {
	needRows(len(z), start, index, value)
	addSparse(z, start, index, value, w)
}

func addSparseGo(z []float64, start, index []int32, value, w []float64) {
	for i := range z {
		total := 0.0
		for k := start[i]; k < start[i+1]; k++ {
			total += value[k] * w[index[k]]
		}
		z[i] += total
	}
}

// ScatterSparse adds Σ u[i]·row_i to g. It does not read a row whose u is zero.
func ScatterSparse(g []float64, start, index []int32, value, u []float64) {
	needRows(len(u), start, index, value)
	scatterSparse(g, start, index, value, u)
}

func scatterSparseGo(g []float64, start, index []int32, value, u []float64) {
	for i, factor := range u {
		for k := start[i]; k < start[i+1] && factor != 0; k++ {
			g[index[k]] += factor * value[k]
		}
	}
}

// ReflectSparse is AddSparse and then ScatterSparse of d·z, in one reading of each row whose d is not zero.
func ReflectSparse(g, z []float64, start, index []int32, value, w, d []float64) {
	needRows(len(z), start, index, value)
	reflectSparse(g, z, start, index, value, w, d[:len(z)])
}

func reflectSparseGo(g, z []float64, start, index []int32, value, w, d []float64) {
	for i, factor := range d {
		if factor != 0 {
			addSparseGo(z[i:i+1], start[i:], index, value, w)
			scatterSparseGo(g, start[i:], index, value, []float64{factor * z[i]})
		}
	}
}

func needRows(rows int, start, index []int32, value []float64) {
	if rows > 0 {
		need(int(start[rows]), min(len(index), len(value)))
	}
}
