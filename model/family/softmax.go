package family

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// Softmax is the loss ln(Σ exp z_k) − z_y, for any number of classes.
type Softmax struct{}

func init() { register(Softmax{}) }

// ForClasses returns the form of a classifier's loss that suits so many classes.
func ForClasses(loss Loss, classes int) Loss {
	switch loss.(type) {
	case Logistic, Softmax:
		if classes == 2 {
			return Logistic{}
		}
		return Softmax{}
	}
	return loss
}

// Traits implements [Loss].
func (Softmax) Traits() Traits {
	return Traits{Name: "softmax", Model: "logistic", Classifies: true, Probabilistic: true, Coupled: true, Asymptotic: true, MaxCurvature: 0.5}
}

// Describe implements [Family].
func (Softmax) Describe() Description {
	return Description{Title: "Softmax regression", Ridge: 1, Likelihood: &Likelihood{}}
}

// Evaluate implements [Loss]. The slope is each class's probability, less 1 for class y.
func (Softmax) Evaluate(value []float64, slope, z Scores, y []float64) {
	for from := 0; from < z.Cols; from += softmaxRun {
		to := min(from+softmaxRun, z.Cols)
		var top, total [softmaxRun]float64
		softmax(slope.Slice(0, z.Rows, from, to), z.Slice(0, z.Rows, from, to), top[:to-from], total[:to-from])
		kernel.Log(value[from:to], total[:to-from])
		for i := from; i < to; i++ {
			class := int(y[i])
			value[i] += top[i-from] - z.Data[class*z.Stride+i]
			own := &slope.Data[class*slope.Stride+i]
			if *own--; *own > -1e-2 { // too few digits are left, so the other classes are added up
				*own = 0
				rest := 0.0
				for k := range z.Rows {
					rest += slope.Data[k*slope.Stride+i]
				}
				value[i], *own = -math.Log1p(-rest), -rest
			}
		}
	}
}

// Curvature implements [Loss]: d holds the probabilities.
func (Softmax) Curvature(d, z Scores, _ []float64) {
	for from := 0; from < z.Cols; from += softmaxRun {
		to := min(from+softmaxRun, z.Cols)
		var top, total [softmaxRun]float64
		softmax(d.Slice(0, z.Rows, from, to), z.Slice(0, z.Rows, from, to), top[:to-from], total[:to-from])
	}
}

// FenchelYoung serves [FenchelYoung]. ℓ* is the negative entropy of q, which is u plus 1 for
// class y, so the gap is the relative entropy of q to the probabilities. An example's u must
// sum to zero, up to rounding.
func (Softmax) FenchelYoung(value []float64, u, z Scores, y []float64) {
	const rounding = 1e-9
	p := kernel.NewMatrix(z.Rows, z.Cols)
	top, total, sum := make([]float64, z.Cols), make([]float64, z.Cols), make([]float64, z.Cols)
	for from := 0; from < z.Cols; from += softmaxRun {
		to := min(from+softmaxRun, z.Cols)
		softmax(p.Slice(0, z.Rows, from, to), z.Slice(0, z.Rows, from, to), top[from:to], total[from:to])
	}
	kernel.Log(total, total)
	clear(value)
	for k := range z.Rows {
		dual, score := u.Row(k), z.Row(k)
		for i, probability := range p.Row(k) {
			own := indicator(int(y[i]) == k)
			value[i] += divergence(dual[i]+own, probability, dual[i]-(probability-own), score[i]-top[i]-total[i])
			sum[i] += dual[i]
		}
	}
	for i := range value {
		if math.Abs(sum[i]) > rounding {
			value[i] = math.Inf(1)
		}
	}
}

// Link serves [Link]: scores that are the logarithms of the classes' shares predict those shares.
func (Softmax) Link(mean float64) float64 { return math.Log(mean) }

// Predict implements [Loss].
func (s Softmax) Predict(z Scores) {
	if z.Stride > 1 {
		s.Curvature(z, z, nil)
		return
	}
	// A lone example's scores are side by side, so one call exponentiates them all.
	p := z.Data[:z.Rows]
	kernel.Standardize(p, p, slices.Max(p), 1)
	kernel.Exp(p, p)
	kernel.Scale(p, 1/kernel.Sum(p), p)
}

// softmaxRun is how many examples are normalised at once, in scratch space on the stack.
const softmaxRun = 128

// softmax sets p to the probabilities of z, top to each example's largest score, and
// total to its Σ exp(z − top), which cannot overflow.
func softmax(p, z Scores, top, total []float64) {
	copy(top, z.Row(0))
	for k := 1; k < z.Rows; k++ {
		kernel.Max(top, top, z.Row(k))
	}
	for k := range z.Rows {
		row := p.Row(k)
		kernel.Sub(row, z.Row(k), top)
		kernel.Exp(row, row)
		kernel.Axpy(total, 1, row)
	}
	var inverse [softmaxRun]float64
	for i, sum := range total {
		inverse[i] = 1 / sum
	}
	for k := range z.Rows {
		kernel.Mul(p.Row(k), p.Row(k), inverse[:len(total)])
	}
}
