package kernel

import "math"

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 {
	need(len(x), len(y))
	return dot(x, y)
}

func dotGo(x, y []float64) float64 { return inner(x, y) }

// inner keeps four sums in flight, since each addition has to wait for the last.
func inner[T Float](x, y []T) T {
	var s0, s1, s2, s3 T
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// Sum returns Σ x[i].
func Sum(x []float64) float64 { return sum(x) }

func sumGo(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

// MaxAbs returns the largest |x[i]|, or NaN if there is one.
func MaxAbs(x []float64) float64 {
	largest, total := magnitudes(x)
	if math.IsNaN(total) {
		return total
	}
	return largest
}

func magnitudesGo(x []float64) (largest, total float64) {
	for _, v := range x {
		size := math.Abs(v)
		total += size
		if size > largest {
			largest = size
		}
	}
	return largest, total
}

// Moments returns Σw, Σw(x−shift), Σw(x−shift)², min x and max x over the cells that are not NaN
// and have a positive weight. With no such cell, low is +Inf and high is −Inf.
func Moments(x, weight []float64, shift float64) (total, sum, squares, low, high float64) {
	need(len(x), len(weight))
	return moments(x, weight, shift)
}

func momentsGo(x, weight []float64, shift float64) (total, sum, squares, low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for i, v := range x {
		if w := weight[i]; w > 0 && !math.IsNaN(v) {
			d := v - shift
			total += w
			sum += w * d
			squares += w * d * d
			low, high = min(low, v), max(high, v)
		}
	}
	return total, sum, squares, low, high
}

// Rounding returns how far the few sums and products that made a number may have put it off. A column
// such as a total of shares, 1 here and 0.9999999999999999 there, varies by less.
func Rounding(v float64) float64 { return 0x1p-49 * math.Abs(v) }

// Finite reports whether v is neither infinite nor NaN.
func Finite(v float64) bool { return v-v == 0 }

// AllFinite is Finite for every element. The sum of squares is quicker, but can overflow.
func AllFinite(x []float64) bool { return Finite(Dot(x, x)) || Finite(MaxAbs(x)) }
