package design

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// ClearWeightless keeps an overflow in a row that does not count from making 0 × ∞ in a
// weighted sum. It changes nothing unless that has happened.
func ClearWeightless(values, weight []float64) {
	if !math.IsNaN(kernel.Dot(values, weight)) {
		return
	}
	for i, w := range weight {
		if w == 0 {
			values[i] = 0
		}
	}
}
