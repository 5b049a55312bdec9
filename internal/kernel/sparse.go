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

// ScatterSparse adds Σ u[i]·row_i to g.
func ScatterSparse(g []float64, start, index []int32, value, u []float64) {
	needRows(len(u), start, index, value)
	scatterSparse(g, start, index, value, u)
}

func scatterSparseGo(g []float64, start, index []int32, value, u []float64) {
	for i, factor := range u {
		for k := start[i]; k < start[i+1]; k++ {
			g[index[k]] += factor * value[k]
		}
	}
}

func needRows(rows int, start, index []int32, value []float64) {
	if rows > 0 {
		need(int(start[rows]), min(len(index), len(value)))
	}
}
