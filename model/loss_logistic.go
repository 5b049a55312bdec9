package model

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
	return Traits{Name: "logistic", Family: "logistic", Classifies: true, Probabilistic: true, MaxCurvature: 0.25}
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

// Slack implements [Loss]. ℓ* is the negative entropy of q = −s·u, so the slack is the
// relative entropy of q to the probability that the model gives the wrong class.
func (Logistic) Slack(value []float64, u, z Scores, y []float64) {
	kernel.StandardizeBy(value, y, 0.5, -2, z.Row(0))
	kernel.Sigmoid(value, value)
	for i, wrong := range value {
		q := (1 - 2*y[i]) * u.Data[i]
		right := 1 - wrong
		if right < 1e-4 { // too few digits are left
			right = 1 / (1 + math.Exp((1-2*y[i])*z.Data[i]))
		}
		value[i] = divergence(q, wrong) + divergence(1-q, right)
	}
}

// Predict implements [Loss].
func (Logistic) Predict(z Scores) { kernel.Sigmoid(z.Row(0), z.Row(0)) }

// divergence returns q·ln(q/p) − q + p, which is +Inf for a negative q.
func divergence(q, p float64) float64 {
	change := (q - p) / p
	switch {
	case q == 0:
		return p
	case q < 0 || p == 0:
		return math.Inf(1)
	case math.Abs(change) < 1e-3: // the series, whose next term is below rounding
		return p * change * change * (1.0/2 - change*(1.0/6-change*(1.0/12-change*(1.0/20-change/30))))
	}
	return q*math.Log(q/p) - q + p
}
