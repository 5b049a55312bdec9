// Package kernel holds the inner loops of training.
package kernel

import "math"

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) (s float64) {
	for i := range x {
		s += x[i] * y[i]
	}
	return s
}

// Sum returns Σ x[i].
func Sum(x []float64) (s float64) {
	for _, v := range x {
		s += v
	}
	return s
}

// Axpy adds a·x to y.
func Axpy(y []float64, a float64, x []float64) {
	for i := range y {
		y[i] += a * x[i]
	}
}

// Scale sets dst to a·x.
func Scale(dst []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] = a * x[i]
	}
}

// Mul sets dst[i] to x[i]·y[i].
func Mul(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// Sub sets dst to x − y.
func Sub(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

// Max sets dst[i] to the larger of x[i] and y[i].
func Max(dst, x, y []float64) {
	for i := range dst {
		dst[i] = max(x[i], y[i])
	}
}

// MaxAbs returns the largest |x[i]|, or NaN if there is one.
func MaxAbs(x []float64) (m float64) {
	for _, v := range x {
		m = max(m, math.Abs(v))
	}
	return m
}

// Standardize sets dst to (x − centre)·scale.
func Standardize(dst, x []float64, centre, scale float64) {
	for i := range dst {
		dst[i] = (x[i] - centre) * scale
	}
}

// StandardizeBy sets dst[i] to (x[i] − centre)·scale·r[i].
func StandardizeBy(dst, x []float64, centre, scale float64, r []float64) {
	for i := range dst {
		dst[i] = (x[i] - centre) * scale * r[i]
	}
}

// StandardizeBy32 is StandardizeBy rounded to float32.
func StandardizeBy32(dst []float32, x []float64, centre, scale float64, r []float64) {
	for i := range dst {
		dst[i] = float32((x[i] - centre) * scale * r[i])
	}
}

// FillGaps writes fill and 1 where x is NaN, and x and 0 elsewhere.
func FillGaps(filled, indicator, x []float64, fill float64) {
	for i, v := range x {
		if math.IsNaN(v) {
			filled[i], indicator[i] = fill, 1
		} else {
			filled[i], indicator[i] = v, 0
		}
	}
}

// Moments returns Σw, Σw(x−shift), Σw(x−shift)², min x and max x over the cells that are not NaN
// and have a positive weight. With no such cell, low is +Inf and high is −Inf.
func Moments(x, weight []float64, shift float64) (total, sum, squares, low, high float64) {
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
	return
}

// AddColumns adds Σ_j w[j]·(columns[j][i] − centre[j]) to z[i].
func AddColumns(z []float64, columns [][]float64, centre, w []float64) {
	for j, c := range columns {
		for i := range z {
			z[i] += w[j] * (c[i] - centre[j])
		}
	}
}

// DotColumns sets g[j] to Σ_i u[i]·(columns[j][i] − centre[j]), and meanwhile prefetches ahead.
func DotColumns(g []float64, columns [][]float64, centre, u, ahead []float64) {
	for j, c := range columns {
		s := 0.0
		for i := range u {
			s += u[i] * (c[i] - centre[j])
		}
		g[j] = s
	}
}

// Exp sets dst to eˣ.
func Exp(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(x[i])
	}
}

// Log sets dst to log x.
func Log(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log(x[i])
	}
}

// Tanh sets dst to tanh x.
func Tanh(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

// Sigmoid sets dst to 1/(1+e⁻ˣ).
func Sigmoid(dst, x []float64) {
	for i := range dst {
		dst[i] = 1 / (1 + math.Exp(-x[i]))
	}
}

// Softplus sets value to log(1+eˣ) and sigmoid to its derivative.
func Softplus(value, sigmoid, x []float64) {
	for i, v := range x {
		value[i], sigmoid[i] = max(v, 0)+math.Log1p(math.Exp(-math.Abs(v))), 1/(1+math.Exp(-v))
	}
}

// Relu sets dst to max(x, 0).
func Relu(dst, x []float64) {
	for i := range dst {
		dst[i] = max(x[i], 0)
	}
}

// ReluBack sets dst to grad where the output a is positive, and to 0 elsewhere.
func ReluBack(dst, grad, a []float64) {
	for i := range dst {
		if a[i] > 0 {
			dst[i] = grad[i]
		} else {
			dst[i] = 0
		}
	}
}

// TanhBack sets dst to grad·(1 − a²).
func TanhBack(dst, grad, a []float64) {
	for i := range dst {
		dst[i] = grad[i] * (1 - a[i]*a[i])
	}
}

// SigmoidBack sets dst to grad·a·(1 − a).
func SigmoidBack(dst, grad, a []float64) {
	for i := range dst {
		dst[i] = grad[i] * a[i] * (1 - a[i])
	}
}

// Adam updates the running means m and v, then subtracts step·m/(√v+ε) from x.
func Adam(x, m, v, grad []float64, step, beta1, beta2, epsilon float64) {
	for i, g := range grad {
		m[i] = beta1*m[i] + (1-beta1)*g
		v[i] = beta2*v[i] + (1-beta2)*g*g
		x[i] -= step * m[i] / (math.Sqrt(v[i]) + epsilon)
	}
}

// AddSparse adds row_i·w to z[i]. Row i is entries start[i] to start[i+1] of index and value.
func AddSparse(z []float64, start, index []int32, value, w []float64) {
	for i := range z {
		for k := start[i]; k < start[i+1]; k++ {
			z[i] += value[k] * w[index[k]]
		}
	}
}

// ScatterSparse adds Σ u[i]·row_i to g.
func ScatterSparse(g []float64, start, index []int32, value, u []float64) {
	for i := range u {
		for k := start[i]; k < start[i+1]; k++ {
			g[index[k]] += value[k] * u[i]
		}
	}
}

// Matrix is a row-major view: entry (i, j) is Data[i*Stride+j].
type Matrix struct {
	Data               []float64
	Rows, Cols, Stride int
}

// Matrix32 is a Matrix of float32.
type Matrix32 struct {
	Data               []float32
	Rows, Cols, Stride int
}

// NewMatrix allocates a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return Matrix{make([]float64, rows*cols), rows, cols, cols} }

// Row returns row i.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// Row returns row i.
func (m Matrix32) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Slice returns the view of rows r0 to r1 and columns c0 to c1, ends excluded.
func (m Matrix) Slice(r0, r1, c0, c1 int) Matrix {
	return Matrix{m.Data[min(r0*m.Stride+c0, len(m.Data)):], r1 - r0, c1 - c0, m.Stride}
}

// Slice returns the view of rows r0 to r1 and columns c0 to c1, ends excluded.
func (m Matrix32) Slice(r0, r1, c0, c1 int) Matrix32 {
	return Matrix32{m.Data[min(r0*m.Stride+c0, len(m.Data)):], r1 - r0, c1 - c0, m.Stride}
}

// AddMul adds A·B to C.
func AddMul(c, a, b Matrix) {
	for i := range c.Rows {
		for k, v := range a.Row(i) {
			Axpy(c.Row(i), v, b.Row(k))
		}
	}
}

// SetMul sets C to A·B.
func SetMul(c, a, b Matrix) {
	for i := range c.Rows {
		clear(c.Row(i))
	}
	AddMul(c, a, b)
}

// AddTMul adds Aᵀ·B to C.
func AddTMul(c, a, b Matrix) {
	for k := range a.Rows {
		for i, v := range a.Row(k) {
			Axpy(c.Row(i), v, b.Row(k))
		}
	}
}

// SetTMul sets C to Aᵀ·B with bias[i] added to row i (bias may be nil), then applies relu if asked.
func SetTMul(c, a, b Matrix, bias []float64, relu bool) {
	for i := range c.Rows {
		row := c.Row(i)
		clear(row)
		if bias != nil {
			for j := range row {
				row[j] = bias[i]
			}
		}
	}
	AddTMul(c, a, b)
	if relu {
		for i := range c.Rows {
			Relu(c.Row(i), c.Row(i))
		}
	}
}

// AddMulT adds A·Bᵀ to C.
func AddMulT(c, a, b Matrix) {
	for i := range c.Rows {
		for j := range c.Cols {
			c.Row(i)[j] += Dot(a.Row(i), b.Row(j))
		}
	}
}

// AddGram adds A·Aᵀ to the lower triangle of C, and may scribble above the diagonal.
func AddGram(c, a Matrix) {
	for i := range c.Rows {
		for j := range i + 1 {
			c.Row(i)[j] += Dot(a.Row(i), a.Row(j))
		}
	}
}

// AddGram32 is AddGram with the products summed in float32, then added to C in float64.
func AddGram32(c Matrix, a Matrix32) {
	for i := range c.Rows {
		for j := range i + 1 {
			var s float32
			y := a.Row(j)
			for k, v := range a.Row(i) {
				s += v * y[k]
			}
			c.Row(i)[j] += float64(s)
		}
	}
}
