package distribution

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLocatorAgreesWithASearch(t *testing.T) {
	for _, breaks := range [][]float64{nil, {3}, {-math.MaxFloat64, 0, math.MaxFloat64}, {0, 0.1, 0.2, 0.30000000000000004, 1e-3 + 1, 7}} {
		x := []float64{math.NaN(), math.Copysign(0, -1)}
		for i := range 900 {
			x = append(x, float64(i-100)/100)
		}
		for _, at := range breaks {
			x = append(x, at, math.Nextafter(at, 9), math.Nextafter(at, -9))
		}
		pieces := make([]int32, len(x))
		Locator(breaks)(pieces, x)
		for i, v := range x {
			assert.Equal(t, Piece(breaks, v), pieces[i], v)
		}
	}
}

func TestKnotsPassOverAHeavyTie(t *testing.T) {
	values := make([]float64, 2000)
	for i := range 100 {
		values[i] = float64(1 + i)
	}
	knots := New(values, slices.Repeat([]float64{1}, len(values))).Knots(11)
	assert.InDeltaSlice(t, []float64{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100}, knots, 10)
}
