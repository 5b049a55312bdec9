package inference

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// With one degree of freedom Student's t is Cauchy's distribution, whose tails are known exactly.
func TestWaldMatchesClosedForms(t *testing.T) {
	cauchy := wald([]float64{6}, []float64{1}, 4, 1)
	assert.Equal(t, 2.0, cauchy.Errors[0])
	assert.InDelta(t, 1-2*math.Atan(3)/math.Pi, cauchy.P[0], 1e-14)
	assert.InDelta(t, 6+2*math.Tan(0.475*math.Pi), cauchy.High[0], 1e-10)

	normal := wald([]float64{1.959963984540054}, []float64{1}, 1, math.Inf(1))
	assert.InDelta(t, 0.05, normal.P[0], 1e-14)
	assert.InDelta(t, 0, normal.Low[0], 1e-14)
}
