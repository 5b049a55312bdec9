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
					columns[j] = fenced(t, rng, n)
				}
				order := make([]int32, n)
				for r, place := range rng.Perm(n) {
					order[r] = int32(place)
				}
				records, got := fenced(t, rng, n*width), Matrix{fenced(t, rng, n*width), width, n, n}
				PackRows(records, width, columns)
				UnpackRows(got, records, order)
				for j, column := range columns {
					for r, place := range order {
						require.Equal(t, column[place], got.Row(j)[r])
					}
				}
			}
		}
	})
}

func TestAddRowsMatchesItsLoop(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for width := 1; width < 42; width++ {
			for _, entries := range []int{0, 1, 8, 21} {
				dst, src, value := fenced(t, rng, 3*width), fenced(t, rng, 5*width), fenced(t, rng, entries)
				want, to, from := moved(t, rng, dst), make([]int32, entries), make([]int32, entries)
				for e := range entries {
					to[e], from[e] = rng.Int32N(3), rng.Int32N(5)
					for k := range width {
						want[int(to[e])*width+k] += 3 * value[e] * src[int(from[e])*width+k]
					}
				}
				AddRows(dst, src, width, to, from, value, 3)
				requireNear(t, want, dst, 1e-14)
			}
		}
	})
}
