package kernel

import "math"

// The functions here are right to a few units in the last place. Subnormal numbers slow
// everything that touches them, so an exponential too small to be normal is 0.

const smallestNormal = 0x1p-1022

// Exp sets dst to eˣ.
func Exp(dst, x []float64) {
	need(len(dst), len(x))
	exp(dst, x)
}

func expGo(dst, x []float64) {
	for i := range dst {
		if v := x[i]; v > 709 {
			root := math.Exp(v / 2) // math.Exp overflows a little early on amd64
			dst[i] = root * root
		} else {
			dst[i] = flush(math.Exp(v), smallestNormal)
		}
	}
}

// Log sets dst to log x.
func Log(dst, x []float64) {
	need(len(dst), len(x))
	log(dst, x)
}

func logGo(dst, x []float64) {
	for i := range dst {
		if v := x[i]; v < smallestNormal {
			dst[i] = math.Log(v*0x1p52) - 52*math.Ln2 // math.Log misreads subnormals on amd64
		} else {
			dst[i] = math.Log(v)
		}
	}
}

// Sigmoid sets dst to 1/(1+e⁻ˣ).
func Sigmoid(dst, x []float64) {
	need(len(dst), len(x))
	sigmoid64(dst, nil, x, nil)
}

// logistic returns 1/(1+e⁻ˣ) and e^−|x|.
func logistic(x float64) (p, decay float64) {
	decay = flush(math.Exp(-math.Abs(x)), smallestNormal)
	if x < 0 {
		return decay / (1 + decay), decay
	}
	return 1 / (1 + decay), decay
}

// Softplus sets value to log(1+eˣ) and sigmoid to its derivative.
func Softplus(value, sigmoid, x []float64) {
	need(len(value), min(len(sigmoid), len(x)))
	softplus(value, sigmoid, x[:len(value)])
}

func softplusGo(value, slope, x []float64) {
	for i, v := range x {
		p, decay := logistic(v)
		value[i], slope[i] = max(v, 0)+math.Log1p(decay), p
	}
}
