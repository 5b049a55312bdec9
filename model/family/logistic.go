package family

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Logistic is the loss ln(1+exp(−s·z)) for two classes, where s is −1 for the first
// and +1 for the second.
type Logistic struct{}

func init() { register(Logistic{}) }

// Traits implements [Loss].
func (Logistic) Traits() Traits {
	return Traits{Name: "logistic", Model: "logistic", Classifies: true, Probabilistic: true, Asymptotic: true, MaxCurvature: 0.25}
}

// Describe implements [Family].
func (Logistic) Describe() Description {
	return Description{Title: "Logistic regression", Scale: "the log odds", Usual: true, Ridge: 1, Likelihood: &Likelihood{}}
}

// Evaluate implements [Loss]. With −s = −2(y−½), the slope is −s·σ(−s·z), which keeps
// its digits however sure the model is.
func (Logistic) Evaluate(value []float64, slope, z Scores, y []float64) {
	wrong := slope.Row(0)
	kernel.StandardizeBy(value, y, 0.5, -2, z.Row(0))
	kernel.Softplus(value, wrong, value)
	kernel.StandardizeBy(wrong, y, 0.5, -2, wrong)
}

// Curvature implements [Loss]: σ(z)·σ(−z).
func (Logistic) Curvature(d, z Scores, _ []float64) {
	smaller := d.Row(0)
	for i, score := range z.Row(0) {
		smaller[i] = -math.Abs(score)
	}
	kernel.Sigmoid(smaller, smaller)
	kernel.StandardizeBy(smaller, smaller, 1, -1, smaller)
}

// FenchelYoung serves [FenchelYoung]. ℓ* is the negative entropy of q = −s·u, so the gap
// is the relative entropy of q to the probability that the model gives the wrong class.
func (Logistic) FenchelYoung(value []float64, u, z Scores, y []float64) {
	for i, score := range z.Row(0) {
		value[i] = -math.Abs(score)
	}
	kernel.Sigmoid(value, value)
	for i, p := range value {
		// The two classes enter alike, so take the less likely, whose probability has all its digits.
		q := (1 - 2*y[i]) * u.Data[i]
		rest := 1 - q
		if (1-2*y[i])*z.Data[i] > 0 {
			q, rest = rest, q
		}
		value[i] = divergence(q, p, q-p, -math.Abs(z.Data[i])) + divergence(rest, 1-p, p-q, 0)
	}
}

// Asymptote serves [Asymptote].
func (Logistic) Asymptote(y float64) int { return int(2*y - 1) }

// Predict implements [Loss].
func (Logistic) Predict(z Scores) { kernel.Sigmoid(z.Row(0), z.Row(0)) }

// Link serves [Link]: the log odds.
func (Logistic) Link(mean float64) float64 { return math.Log(mean) - math.Log1p(-mean) }
