package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPackedRowsUnpackInAnyOrder(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for width := 1; width < 11; width++ {
			for n := range 22 {
				columns := make([][]float64, width)
				for j := range columns {
					columns[j] = fenced(t, rng, 2*n)
				}
				odd, order := make([]int32, n), make([]int32, n)
				for r, place := range rng.Perm(n) {
					odd[r], order[r] = int32(2*r+1), int32(place)
				}
				records, got := fenced(t, rng, n*width), Matrix{fenced(t, rng, n*width), width, n, n}
				PackRows(records, width, columns, odd)
				UnpackRows(got, records, order)
				for j, column := range columns {
					for r, place := range order {
						require.Equal(t, column[odd[place]], got.Row(j)[r])
					}
				}
			}
		}
	})
}
