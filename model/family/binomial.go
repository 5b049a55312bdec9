package family

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Binomial is the loss y·ln(1+exp(−z)) + (1−y)·ln(1+exp(z)) for a proportion y. A row's weight
// is its number of trials.
type Binomial struct{}

func init() { register(Binomial{}) }

// Traits implements [Loss].
func (Binomial) Traits() Traits {
	return Traits{Name: "binomial", Model: "logistic", Asymptotic: true, LogitLink: true, MaxCurvature: 0.25}
}

// Describe implements [Family].
func (Binomial) Describe() Description {
	return Description{
		Title: "Binomial regression", Scale: "the log odds", Ridge: 1, LeadsWithDeviance: true,
		CheckTarget: func(y float64) error {
			if y < 0 || y > 1 {
				return fmt.Errorf("%g is not a proportion; divide it by the trials, and give those as --weights", y)
			}
			return nil
		},
		Likelihood: &Likelihood{RowTerm: func(y, trials float64) float64 {
			const rounding = 0.00501 // of a proportion that was written with two decimals
			successes := math.Round(y * trials)
			switch {
			case y == 0 || y == 1:
				return 0
			case math.Abs(successes/trials-y) > rounding:
				return math.NaN()
			}
			return logFactorial(trials) - logFactorial(successes) - logFactorial(trials-successes)
		}},
	}
}

// Evaluate implements [Loss].
func (Binomial) Evaluate(value []float64, slope, z Scores, y []float64) {
	evaluateTrials(value, slope.Row(0), z, 0, y, 1, -1)
}

// Curvature implements [Loss].
func (Binomial) Curvature(d, z Scores, y []float64) { Logistic{}.Curvature(d, z, y) }

// FenchelYoung serves [FenchelYoung].
func (Binomial) FenchelYoung(value []float64, u, z Scores, y []float64) {
	trialsGap(value, u, z, 0, y, 1, -1)
}

// Asymptote serves [Asymptote].
func (Binomial) Asymptote(y float64) int { return int(indicator(y == 1) - indicator(y == 0)) }

// Predict implements [Loss].
func (Binomial) Predict(z Scores) { Logistic{}.Predict(z) }

// Link serves [Link].
func (Binomial) Link(mean float64) float64 { return Logistic{}.Link(mean) }

// evaluateTrials gives the loss of y successes and base + rate·y failures at the log odds
// z − shift. It works from the smaller of the two probabilities, which has all its digits.
func evaluateTrials(value, slope []float64, z Scores, shift float64, y []float64, base, rate float64) {
	for i, score := range z.Row(0) {
		value[i] = -math.Abs(score - shift)
	}
	kernel.Softplus(value, slope, value)
	for i, score := range z.Row(0) {
		odds, likely, unlikely, sign := score-shift, base+rate*y[i], y[i], 1.0
		if odds > 0 {
			likely, unlikely, sign = unlikely, likely, -1
		}
		value[i] = (likely+unlikely)*value[i] - sign*unlikely*odds
		slope[i] = sign * (likely*slope[i] - unlikely*(1-slope[i]))
	}
}

// trialsGap is the Fenchel-Young gap of that loss: the divergence of the successes plus u, and of
// the failures less u, from their expected numbers.
func trialsGap(value []float64, u, z Scores, shift float64, y []float64, base, rate float64) {
	for i, score := range z.Row(0) {
		value[i] = -math.Abs(score - shift)
	}
	kernel.Sigmoid(value, value)
	for i, p := range value {
		odds, likely, unlikely, dual := z.Data[i]-shift, base+rate*y[i], y[i], u.Data[i]
		if odds > 0 {
			likely, unlikely, dual = unlikely, likely, -dual
		}
		trials, excess, lnExpected := likely+unlikely, dual-(likely*p-unlikely*(1-p)), 0.0
		if trials*p < underflow {
			lnExpected = math.Log(trials) - math.Abs(odds)
		}
		value[i] = divergence(unlikely+dual, trials*p, excess, lnExpected) + divergence(likely-dual, trials*(1-p), -excess, 0)
	}
}
