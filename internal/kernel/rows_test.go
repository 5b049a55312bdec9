package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGatherRowsInAnyOrder(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for width := 1; width < 20; width++ {
			for _, n := range []int{0, 1, 5, 40} {
				order := make([]int32, n)
				for r := range order {
					order[r] = rng.Int32N(7)
				}
				records, got := Packed(fenced(t, rng, 7*width), 7, width), Packed(fenced(t, rng, n*width), n, width)
				GatherRows(got, records.Data, order)
				for r, place := range order {
					require.Equal(t, records.Row(int(place)), got.Row(r))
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
