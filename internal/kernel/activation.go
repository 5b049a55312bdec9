package kernel

import (
	"cmp"
	"math"
)

// An Activation is a network's elementwise function.
type Activation int

// The activations. ReLU is max(z, 0), and keeps NaN. Logistic is 1/(1+e⁻ᶻ), and SiLU is z times that.
const (
	ReLU Activation = iota
	Logistic
	Tanh
	SiLU
)

// Apply sets a to f(z).
func (f Activation) Apply(a, z []float64) { Activate(f, a, nil, z, nil) }

// Activate sets a to keep·f(z) and slope to keep·f′(z), in float32 to about 1e-6. Without keep the
// factor is 1, and without slope only a is set.
func Activate[T Float](f Activation, a, slope, z, keep []T) {
	for _, optional := range [][]T{slope, keep} {
		need(len(a), min(len(z), cmp.Or(len(optional), len(a))))
	}
	switch f {
	case ReLU:
		relu(a, slope, z, keep)
	case Logistic:
		sigmoid(a, slope, z, keep)
	case Tanh:
		tanh(a, slope, z, keep)
	case SiLU:
		silu(a, slope, z, keep)
	}
}

func reluGo[T Float](a, slope, z, keep []T) {
	activateGo(a, slope, z, keep, func(z float64) (value, slope float64) {
		if z > 0 {
			slope = 1
		}
		return max(z, 0), slope
	})
}

func sigmoidGo[T Float](a, slope, z, keep []T) {
	activateGo(a, slope, z, keep, func(z float64) (value, slope float64) {
		p := logisticIn[T](z)
		return p, p - p*p
	})
}

func tanhGo[T Float](a, slope, z, keep []T) {
	activateGo(a, slope, z, keep, func(z float64) (value, slope float64) {
		t := math.Tanh(z)
		return t, 1 - t*t
	})
}

func siluGo[T Float](a, slope, z, keep []T) {
	activateGo(a, slope, z, keep, func(z float64) (value, slope float64) {
		p := logisticIn[T](z)
		return z * p, p + z*p*(1-p)
	})
}

func activateGo[T Float](a, slope, z, keep []T, f func(z float64) (value, slope float64)) {
	for i := range a {
		value, derivative := f(float64(z[i]))
		factor := T(1)
		if len(keep) > 0 {
			factor = keep[i]
		}
		a[i] = factor * T(value)
		if len(slope) > 0 {
			slope[i] = factor * T(derivative)
		}
	}
}

// logisticIn stays far from T's subnormal numbers.
func logisticIn[T Float](z float64) float64 {
	if IsSingle[T]() {
		z = max(z, -30)
	}
	p, _ := logistic(z)
	return p
}
