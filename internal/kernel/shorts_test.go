package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShortsMultiplyTheListedRows(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		const height, gain = 11, 1000
		for cols := 1; cols <= longest; cols += 2 {
			x, rows := Shorts{}.Reset(height, cols), []int32{0, 2, 3, 4, 7, 9, 10}[cols%7:]
			columns, centre, factor := make([][]float64, cols), fenced(t, rng, cols), fenced(t, rng, cols)
			for j := range columns {
				columns[j] = fenced(t, rng, height)
			}
			largest, wantLargest := make([]float64, height), make([]float64, height)
			x.SetColumns(largest[:1], 0, columns, centre, factor, gain)
			x.SetColumns(largest[1:], 1, columns, centre, factor, gain)
			for j, column := range columns {
				for i, v := range column {
					wantLargest[i] = max(wantLargest[i], math.Abs((v-centre[j])*factor[j]))
				}
			}
			require.Equal(t, wantLargest, largest)

			v, g, u := make([]float32, x.Width), make([]float32, x.Width), fenced(t, rng, height)
			wantZ, wantG, gotZ, gotG := make([]float64, height), make([]float64, cols), make([]float64, height), make([]float64, cols)
			for j := range cols {
				v[j] = float32(rng.NormFloat64())
				for _, i := range rows {
					entry := math.Round((columns[j][i] - centre[j]) * factor[j] * gain)
					wantZ[i] += entry * float64(v[j]) / gain
					wantG[j] += entry * u[i] / gain
				}
			}
			x.Dot(gotZ, rows, v)
			x.AddTo(g, rows, u)
			for j := range gotG {
				gotG[j] = float64(g[j]) / gain
			}
			Scale(gotZ, 1.0/gain, gotZ)
			requireNear(t, wantZ, gotZ, 1e-5)
			requireNear(t, wantG, gotG, 1e-5)
		}
	})
}

func BenchmarkShorts(b *testing.B) {
	const height, cols = 32, 2048
	x, rows, v, z := Shorts{}.Reset(height, cols), make([]int32, height), make([]float32, cols), make([]float64, height)
	clear(x.data)
	for i := range rows {
		rows[i] = int32(i)
	}
	rate(b, "Dot", 2*height*cols, "FLOP", func() { x.Dot(z, rows, v) })
	rate(b, "AddTo", 2*height*cols, "FLOP", func() { x.AddTo(v, rows, z) })
}
