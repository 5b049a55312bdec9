package family

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Poisson is the loss exp(z) − y·z for counts, whose expected value is exp(z).
type Poisson struct{ logLink }

func init() { register(Poisson{}) }

// Traits implements [Loss].
func (Poisson) Traits() Traits {
	return Traits{Name: "poisson", Model: "poisson", Asymptotic: true, LogLink: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (Poisson) Describe() Description {
	return Description{
		Title: "Poisson regression", Scale: "the log of the expected count",
		Usual: true, Ridge: 1, LeadsWithDeviance: true,
		Likelihood: &Likelihood{RowTerm: func(y, weight float64) float64 { return -weight * logFactorial(y) }},
		CheckTarget: func(y float64) error {
			if y < 0 {
				return fmt.Errorf("%g is negative, so it is not a count; use --model linear", y)
			}
			return nil
		},
	}
}

// Evaluate implements [Loss].
func (Poisson) Evaluate(value []float64, slope, z Scores, y []float64) {
	mean := slope.Row(0)
	kernel.Exp(mean, z.Row(0))
	kernel.Mul(value, y, z.Row(0))
	kernel.Sub(value, mean, value)
	kernel.Sub(mean, mean, y)
}

// Curvature implements [Loss].
func (Poisson) Curvature(d, z Scores, _ []float64) { kernel.Exp(d.Row(0), z.Row(0)) }

// FenchelYoung serves [FenchelYoung]: ℓ*(u) = q·ln q − q with q = y+u.
func (Poisson) FenchelYoung(value []float64, u, z Scores, y []float64) {
	kernel.Exp(value, z.Row(0))
	for i, mean := range value {
		value[i] = divergence(y[i]+u.Data[i], mean, u.Data[i]-(mean-y[i]), z.Data[i])
	}
}

// Asymptote serves [Asymptote]: a count of zero is fitted ever better as the score falls.
func (Poisson) Asymptote(y float64) int { return -int(indicator(y == 0)) }
