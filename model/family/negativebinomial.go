package family

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// NegativeBinomial is the loss θ·ln(1+μ/θ) + y·ln(1+θ/μ) for a count with the mean μ = exp(z) and the
// variance μ + μ²/θ. With a Theta of zero, training finds the likeliest.
type NegativeBinomial struct {
	logLink
	Theta float64
}

func init() { register(NegativeBinomial{}) }

func newNegativeBinomial(theta float64) (Loss, error) {
	if !(theta > 0) || math.IsInf(theta, 0) {
		return nil, fmt.Errorf("the negative binomial needs a positive theta, not %g", theta)
	}
	return NegativeBinomial{Theta: theta}, nil
}

// Traits implements [Loss].
func (n NegativeBinomial) Traits() Traits {
	return Traits{Name: "negative-binomial", Parameter: n.Theta, Model: "negative-binomial", Asymptotic: true, LogLink: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (n NegativeBinomial) Describe() Description {
	d, logGammaTheta := Poisson{}.Describe(), logGamma(n.Theta)
	d.Title = fmt.Sprintf("Negative binomial regression (theta %.4g)", n.Theta)
	d.Parameter = &Parameter{
		Flag: "theta", Placeholder: "X", New: newNegativeBinomial, Score: thetaScore,
		Help:      "Theta in the negative-binomial variance μ + μ²/θ (default: by maximum likelihood).",
		Unbounded: "the counts vary no more than Poisson's; use --model poisson",
	}
	d.Likelihood = &Likelihood{
		Information: func(d, z Scores) { // θ·μ/(θ+μ)
			kernel.Standardize(d.Row(0), z.Row(0), math.Log(n.Theta), 1)
			kernel.Sigmoid(d.Row(0), d.Row(0))
			kernel.Scale(d.Row(0), n.Theta, d.Row(0))
		},
		RowTerm: func(y, weight float64) float64 {
			if y == 0 {
				return 0
			}
			return weight * (logGamma(y+n.Theta) - logGammaTheta - logFactorial(y))
		},
	}
	return d
}

// thetaScore is ψ(y+θ) − ψ(θ) − ln(1+μ/θ) + (μ−y)/(μ+θ).
func thetaScore(theta, y, mean float64) float64 {
	return digammaRise(theta, y) - math.Log1p(mean/theta) + (mean-y)/(mean+theta)
}

// digammaRise returns ψ(x+y) − ψ(x), and keeps its digits however large x is. The recurrence
// ψ(x+1) = ψ(x) + 1/x uses up a small count, or takes x to where the asymptotic series holds.
func digammaRise(x, y float64) (rise float64) {
	const large = 20
	for ; y >= 1 && x < large; x, y = x+1, y-1 {
		rise += 1 / x
	}
	for ; y > 0 && x < large; x++ {
		rise += y / (x * (x + y))
	}
	a, b := 1/x, 1/(x+y)
	tail := func(t float64) float64 { return t * t * (1.0/120 - t*(1.0/252-t/240)) }
	return rise + math.Log1p(y*a) + y*a*b*(0.5+(a+b)/12) - (tail(a*a) - tail(b*b))
}

// Evaluate implements [Loss]. The count is that of successes before θ failures, at the odds μ/θ.
func (n NegativeBinomial) Evaluate(value []float64, slope, z Scores, y []float64) {
	evaluateTrials(value, slope.Row(0), z, math.Log(n.Theta), y, n.Theta, 0)
}

// Curvature implements [Loss].
func (n NegativeBinomial) Curvature(d, z Scores, y []float64) {
	kernel.Standardize(d.Row(0), z.Row(0), math.Log(n.Theta), 1)
	Logistic{}.Curvature(d, d, y)
	kernel.StandardizeBy(d.Row(0), y, -n.Theta, 1, d.Row(0))
}

// FenchelYoung serves [FenchelYoung].
func (n NegativeBinomial) FenchelYoung(value []float64, u, z Scores, y []float64) {
	trialsGap(value, u, z, math.Log(n.Theta), y, n.Theta, 0)
}

// Asymptote serves [Asymptote].
func (NegativeBinomial) Asymptote(y float64) int { return Poisson{}.Asymptote(y) }
