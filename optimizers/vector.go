package optimizers

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// nonzero returns v, or 1 where there is no scale to go by.
func nonzero(v float64) float64 {
	if v == 0 {
		return 1
	}
	return v
}

// norm2 returns the length of v, even where its square would overflow or underflow.
func norm2(v []float64) float64 {
	if sum := kernel.Dot(v, v); sum > 1e-280 && sum < 1e280 {
		return math.Sqrt(sum)
	}
	length := 0.0
	for _, x := range v {
		length = math.Hypot(length, x)
	}
	return length
}

func distanceInf(a, b []float64) float64 {
	top := 0.0
	for i := range a {
		top = max(top, math.Abs(a[i]-b[i]))
	}
	return top
}

// addScaled stores x + a·v in dst, which may be x or v.
func addScaled(dst, x []float64, a float64, v []float64) {
	x, v = x[:len(dst)], v[:len(dst)]
	for i := range dst {
		dst[i] = x[i] + a*v[i]
	}
}

func fill(v []float64, value float64) {
	for i := range v {
		v[i] = value
	}
}
