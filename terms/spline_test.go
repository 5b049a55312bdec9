package terms

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/descent/descent/internal/kernel"
)

// B-splines are not negative and sum to 1. With their positions as coefficients they give x itself,
// which the second differences do not penalise.
func TestSplinesReproduceStraightLines(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		s := &Spline{Degree: 1 + 2*(trial%2), Quantiles: []float64{1}, Knots: []float64{-1}}
		for range 1 + trial/2 {
			s.Knots = append(s.Knots, s.Knots[len(s.Knots)-1]+math.Exp(3*rng.NormFloat64()))
		}
		last, x := s.Knots[len(s.Knots)-1], append([]float64{-9, 1e300}, s.Knots...)
		for range 100 {
			x = append(x, -1+(last+1)*math.Pow(rng.Float64(), 3))
		}
		positions := make([]float64, s.functions())
		for j := range positions {
			positions[j] = s.position(j)
		}
		at := (&Variable{Spline: s}).At(x)
		assert.Greater(t, slices.Min(at.Value), -1e-12)
		sums, lines := times(at, slices.Repeat([]float64{1}, len(positions))), times(at, positions)
		for i := range x {
			assert.InDelta(t, 1, sums[i], 1e-12)
			assert.InDelta(t, min(max(x[i], -1), last), lines[i], 1e-11*(last+2))
		}
		_, second := s.differences()
		assert.Less(t, kernel.MaxAbs(times(second, positions)), 1e-11*(last+2))
	}
}

func times(s Sparse, v []float64) []float64 {
	product := make([]float64, len(s.Start)-1)
	kernel.AddSparse(product, s.Start, s.Index, s.Value, v)
	return product
}

func TestTheVocabularyKeepsTheCommonest(t *testing.T) {
	counts := []float64{3, 1, 9, 2, 3, 1e9, 3}
	assert.Equal(t, []int32{0, 2, 4, 5}, commonest(counts, 4))
	assert.Equal(t, []int32{0, 2, 3, 4, 5, 6}, commonest(counts, 100))
	assert.Equal(t, "it s 2x état 東 京 👍 ", string(appendWords(nil, " It's 2X—ÉTAT東京👍")))
}
