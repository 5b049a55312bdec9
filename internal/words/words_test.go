package words

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAPrintedBoundIsStillABound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := math.Pow(10, rapid.Float64Range(-300, 300).Draw(t, "power"))
		printed, err := strconv.ParseFloat(Bound(v), 64)
		require.NoError(t, err)
		assert.True(t, v <= printed && printed <= 2*v, "%g printed as %g", v, printed)
	})
}

func TestSignificant(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 1000: "1000", -0.012345: "-0.0123", 123456.7: "123457", 2e-7: "2.00e-07", math.Inf(1): "-"} {
		assert.Equal(t, want, Significant(v, 3))
	}
}

func TestCount(t *testing.T) {
	for n, want := range map[int]string{0: "0 rows", 1: "1 row", 999: "999 rows", 1000: "1,000 rows", 12345678: "12,345,678 rows"} {
		assert.Equal(t, want, Count(n, "row"))
	}
}
