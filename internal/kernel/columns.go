package kernel

// AddColumns adds Σ_j w[j]·(columns[j][i] − centre[j]) to z[i].
// It is fastest when the columns follow one another in memory.
func AddColumns(z []float64, columns [][]float64, centre, w []float64) {
	need(len(columns), min(len(centre), len(w)))
	needColumns(len(z), columns)
	addColumns(z, columns, centre, w)
}

func addColumnsGo(z []float64, columns [][]float64, centre, w []float64) {
	for j, column := range columns {
		weight, shift := w[j], centre[j]
		for i, v := range column[:len(z)] {
			z[i] += weight * (v - shift)
		}
	}
}

// DotColumns sets g[j] to Σ_i u[i]·(columns[j][i] − centre[j]).
//
// The columns are in cache by now, so it keeps memory busy by prefetching part of ahead, which is
// all of the next tile's memory, or nil. AddColumns reads a tile as four streams, one to a quarter,
// and the part is the start of each.
func DotColumns(g []float64, columns [][]float64, centre, u, ahead []float64) {
	need(len(columns), min(len(g), len(centre)))
	needColumns(len(u), columns)
	const fullPace = 28 // bytes prefetched for each 64 read: any more would hold up the arithmetic
	pace := min(fullPace, 64*len(ahead)/max(1, len(columns)*len(u)))
	if pace == 0 {
		ahead = u // already in cache
	}
	dotColumns(g, columns, centre, u, ahead, pace)
}

func dotColumnsGo(g []float64, columns [][]float64, centre, u, _ []float64, _ int) {
	for j, column := range columns {
		total, shift := 0.0, centre[j]
		for i, v := range column[:len(u)] {
			total += u[i] * (v - shift)
		}
		g[j] = total
	}
}

func needColumns(rows int, columns [][]float64) {
	for _, column := range columns {
		need(rows, len(column))
	}
}
