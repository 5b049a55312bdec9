package kernel

import "unsafe"

// pace is how many bytes are prefetched for each 64 that are read: half a tile in each pass.
const pace = 32

func address(x []float64) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(x))) }

// AddColumns adds Σ_j w[j]·(columns[j][i] − centre[j]) to z[i].
func AddColumns(z []float64, columns [][]float64, centre, w []float64) {
	need(len(columns), min(len(centre), len(w)))
	if len(z) == 0 || len(columns) == 0 {
		return
	}
	needColumns(len(z), columns)
	addColumns(z, columns, centre, w, address(columns[0])+uintptr(4*len(z)*len(columns)), pace)
}

func addColumnsGo(z []float64, columns [][]float64, centre, w []float64, _ uintptr, _ int) {
	for j, column := range columns {
		weight, shift := w[j], centre[j]
		for i, v := range column[:len(z)] {
			z[i] += weight * (v - shift)
		}
	}
}

// DotColumns sets g[j] to Σ_i u[i]·(columns[j][i] − centre[j]).
func DotColumns(g []float64, columns [][]float64, centre, u, ahead []float64) {
	need(len(columns), min(len(g), len(centre)))
	needColumns(len(u), columns)
	if len(ahead) == 0 {
		dotColumns(g, columns, centre, u, address(u), 0)
		return
	}
	dotColumns(g, columns, centre, u, address(ahead), pace)
}

func dotColumnsGo(g []float64, columns [][]float64, centre, u []float64, _ uintptr, _ int) {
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
