package kernel

import "math"

// Axpy adds a·x to y.
func Axpy(y []float64, a float64, x []float64) {
	need(len(y), len(x))
	axpy(y, a, x)
}

func axpyGo[T Float](y []T, a T, x []T) {
	for i, v := range x[:len(y)] {
		y[i] += a * v
	}
}

// AxpyShort is Axpy for an x that may have so few values that a loop is quicker than the call.
func AxpyShort(y []float64, a float64, x []float64) {
	if y = y[:len(x)]; len(x) > 12 {
		Axpy(y, a, x)
		return
	}
	for j, v := range x {
		y[j] += a * v
	}
}

// Scale sets dst to a·x.
func Scale(dst []float64, a float64, x []float64) { Standardize(dst, x, 0, a) }

// Mul sets dst[i] to x[i]·y[i].
func Mul(dst, x, y []float64) {
	need(len(dst), min(len(x), len(y)))
	mul(dst, x, y)
}

func mulGo[T Float](dst, x, y []T) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// Add sets dst to x + y.
func Add(dst, x, y []float64) {
	need(len(dst), min(len(x), len(y)))
	add(dst, x, y)
}

func addGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

// Sub sets dst to x − y.
func Sub(dst, x, y []float64) {
	need(len(dst), min(len(x), len(y)))
	sub(dst, x, y)
}

func subGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

// Max sets dst[i] to the larger of x[i] and y[i], or to NaN if either is.
func Max(dst, x, y []float64) {
	need(len(dst), min(len(x), len(y)))
	larger(dst, x, y)
}

func largerGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = max(x[i], y[i])
	}
}

// Standardize sets dst to (x − centre)·scale.
func Standardize(dst, x []float64, centre, scale float64) {
	need(len(dst), len(x))
	standardize(dst, x, centre, scale)
}

func standardizeGo(dst, x []float64, centre, scale float64) {
	for i := range dst {
		dst[i] = (x[i] - centre) * scale
	}
}

// StandardizeBy sets dst[i] to (x[i] − centre)·scale·r[i].
func StandardizeBy(dst, x []float64, centre, scale float64, r []float64) {
	need(len(dst), min(len(x), len(r)))
	standardizeBy(dst, x, centre, scale, r)
}

func standardizeByGo(dst, x []float64, centre, scale float64, r []float64) {
	for i := range dst {
		dst[i] = (x[i] - centre) * scale * r[i]
	}
}

// FillGaps writes fill and 1 where x is NaN, and x and 0 elsewhere.
func FillGaps(filled, indicator, x []float64, fill float64) {
	need(len(filled), min(len(indicator), len(x)))
	fillGaps(filled, indicator, x[:len(filled)], fill)
}

func fillGapsGo(filled, indicator, x []float64, fill float64) {
	for i, v := range x {
		if math.IsNaN(v) {
			filled[i], indicator[i] = fill, 1
		} else {
			filled[i], indicator[i] = v, 0
		}
	}
}

// Adam moves m towards grad and v towards grad², keeping beta1 and beta2 of them, then sets x to
// kept·x − step·m/(√v+ε). So that a dead unit's averages never decay into slow subnormals,
// a gradient or m below 1e-100 in size counts as 0, and so does a v below 1e-250.
func Adam(x, m, v, grad []float64, kept, step, beta1, beta2, epsilon float64) {
	need(len(x), min(len(m), len(v), len(grad)))
	adam(x, m, v, grad, kept, step, beta1, beta2, epsilon)
}

func adamGo(x, m, v, grad []float64, kept, step, beta1, beta2, epsilon float64) {
	for i := range x {
		g := flush(grad[i], 1e-100)
		m[i] = flush(beta1*m[i]+(1-beta1)*g, 1e-100)
		v[i] = flush(beta2*v[i]+(1-beta2)*g*g, 1e-250)
		x[i] = kept*x[i] - step*(m[i]/(math.Sqrt(v[i])+epsilon))
	}
}

// AdaGrad adds grad² to squares, then subtracts step·grad/(√squares+ε) from x.
func AdaGrad(x, squares, grad []float64, step, epsilon float64) {
	need(len(x), min(len(squares), len(grad)))
	adaGrad(x, squares, grad, step, epsilon)
}

func adaGradGo(x, squares, grad []float64, step, epsilon float64) {
	for i := range x {
		squares[i] += grad[i] * grad[i]
		x[i] -= step * (grad[i] / (math.Sqrt(squares[i]) + epsilon))
	}
}

func flush(x, tiny float64) float64 {
	if math.Abs(x) < tiny {
		return 0
	}
	return x
}
