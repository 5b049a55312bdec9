package kernel

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMatchBytesAndPositions(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for alphabet := 1; alphabet <= 256; alphabet *= 2 {
			text, want := make([]byte, 64*rng.IntN(20)), []int32{}
			a, b := byte(rng.IntN(alphabet)), byte(rng.IntN(alphabet))
			for i := range text {
				if text[i] = byte(rng.IntN(alphabet)); text[i] == a || text[i] == b {
					want = append(want, int32(100+i))
				}
			}
			masks, count := make([]uint64, len(text)/64), 0
			MatchBytes(masks, text, a, b)
			for _, mask := range masks {
				count += bits.OnesCount64(mask)
			}
			all := make([]int32, count+PositionsSlack+8)
			Positions(all[:count:count+PositionsSlack], masks, 100)
			require.Equal(t, want, all[:count])
			require.Equal(t, make([]int32, 8), all[count+PositionsSlack:])
		}
	})
}

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// requireDecimals checks that Decimals agrees with strconv, and stops where it should.
func requireDecimals(t *testing.T, cells ...string) {
	text, marks, rows := []byte(strings.Repeat("7", 64)), []int32{63}, []int32{}
	var want []uint64
	for i, cell := range cells {
		text = append(append(text, cell...), '7')
		marks, rows = append(marks, int32(len(text)-1)), append(rows, int32(i))
		if v, err := strconv.ParseFloat(cell, 64); err == nil && plainNumber.MatchString(cell) && len(want) == i {
			want = append(want, math.Float64bits(v))
		}
	}
	got := make([]float64, len(cells))
	require.Equal(t, len(want), Decimals(got, text, marks, rows, '.'), "%q", cells)
	for i := range want {
		if want[i] != math.Float64bits(got[i]) {
			require.Failf(t, "wrong value", "%s gave %v", cells[i], got[i])
		}
	}
}

// halfway returns the first digits of the point midway between two neighbouring float64s.
func halfway(rng *rand.Rand) string {
	v := math.Ldexp(1+rng.Float64(), rng.IntN(90)-30)
	mid := new(big.Float).SetPrec(100).Add(big.NewFloat(v), big.NewFloat(math.Nextafter(v, inf)))
	s := mid.Quo(mid, big.NewFloat(2)).Text('f', 40)
	return s[:min(len(s), 17+rng.IntN(14))]
}

func TestDecimalsEqualStrconv(t *testing.T) {
	onEachPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 20_000 {
			v := rng.NormFloat64() * math.Pow10(rng.IntN(24)-10)
			requireDecimals(t, strconv.FormatFloat(v, 'f', rng.IntN(12), 64), halfway(rng),
				strconv.FormatFloat(v, 'f', -1, 64), strconv.FormatUint(rng.Uint64()>>rng.IntN(64), 10),
				strconv.FormatFloat(v, 'e', rng.IntN(20), 64))
		}
		for _, cell := range oddCells {
			requireDecimals(t, cell, "1")
			requireDecimals(t, "0.12345678901234567", cell, "1")
		}
	})
}

var oddCells = []string{
	"", ".", "-", "-.", "1.", ".5", "-.5", "-0", "-0.000000000000000000", "+1", "1.2.3", "1-2", "--1", "1e", "1e+", "1e400", "1e-400",
	"9007199254740993", "9007199254740992.5", "9999999999999999999", "99999999999999999999", "0x10", "1_000", "nan", "inf", "1/2", "1:2",
	"0.000000000000000000000000001", "0.0000000000000000000000000001", ".0000000000000000000000000000001",
	"00000000000000000000000000000001", "1e00000000000000000001", "1e18446744073709551617", "4.9e-324", "1.2345678901234567.8",
}

func FuzzDecimals(f *testing.F) {
	for _, cell := range oddCells {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if strings.ContainsAny(cell, `" `) {
			return
		}
		defer func(widest path) { active = widest }(active)
		for active = range widestPath() + 1 {
			requireDecimals(t, cell)
			requireDecimals(t, "0.12345678901234567", cell)
		}
	})
}
