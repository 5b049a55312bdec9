package penalty

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/descent/descent/internal/kernel"
)

var (
	ridge     = Ridge{0, 0.5, 0, 0, 2, 0}
	roughness = Block{First: 1, Size: 3, Rows: Sparse{Start: []int32{0, 2, 4}, Index: []int32{0, 1, 1, 2}, Value: []float64{1, -1, 1, -1}}}
)

// smoothPart is ridge plus roughness, written out, with input j's parameters at j·outputs.
func smoothPart(theta []float64, outputs int) (f float64) {
	for k := range outputs {
		a, b, c, d := theta[outputs+k], theta[2*outputs+k], theta[3*outputs+k], theta[4*outputs+k]
		f += 0.5*a*a/2 + 2*d*d/2 + (a-b)*(a-b)/2 + (b-c)*(b-c)/2
	}
	return f
}

// secondDifference is exact for a quadratic.
func secondDifference(i, j, outputs int) float64 {
	at := func(di, dj float64) float64 {
		theta := make([]float64, 6*outputs)
		theta[i] += di
		theta[j] += dj
		return smoothPart(theta, outputs)
	}
	return (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4
}

func TestEveryFormOfTheHessianMatchesDifferences(t *testing.T) {
	sum, rng := New(6, ridge, roughness), rand.New(rand.NewPCG(1, 2))
	for _, outputs := range []int{1, 3} {
		v, product := make([]float64, 6*outputs), make([]float64, 6*outputs)
		for i := range v {
			v[i] = rng.NormFloat64()
		}
		sum.AddTimes(product, v)
		for i := range v {
			want := 0.0
			for j := range v {
				want += secondDifference(i, j, outputs) * v[j]
			}
			assert.InDelta(t, want, product[i], 1e-12)
			assert.Equal(t, secondDifference(i, i, outputs), sum.Curvature()[i/outputs])
		}
		inputs := []int{0, 1, 3, 4}
		h := kernel.NewMatrix(4*outputs, 4*outputs)
		sum.AddHessian(h, inputs)
		parameter := func(place int) int { return inputs[place/outputs]*outputs + place%outputs }
		for i := range h.Rows {
			for j := range i + 1 {
				assert.InDelta(t, secondDifference(parameter(i), parameter(j), outputs), h.Row(i)[j], 0)
			}
		}
	}
}

func TestPenaltiesAddUp(t *testing.T) {
	sum := New(6, Lasso{0, 0, 0, 0, 0, 1}, ridge, ridge, roughness)
	scaled := sum.Scaled(3, 0.5)
	assert.Equal(t, []float64{0, 0, 0, 0, 0, 3}, scaled.L1)
	assert.Equal(t, []float64(ridge), scaled.L2)
	assert.Equal(t, 1.0, sum.L1[5], "scaling leaves the original alone")
	for input := range 6 {
		assert.Equal(t, input > 0, sum.Covers(input))
	}
	assert.True(t, sum.HasL1())
	assert.False(t, New(6, ridge).HasL1())
}
