package family

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Gamma is the loss y/μ + z for a positive amount, whose deviation is in proportion to its mean μ = exp(z).
type Gamma struct{ logLink }

func init() { register(Gamma{}) }

// Traits implements [Loss].
func (Gamma) Traits() Traits {
	return Traits{Name: "gamma", Model: "gamma", LogLink: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (Gamma) Describe() Description {
	return Description{
		Title: "Gamma regression", Scale: "the log of the expected amount",
		Usual: true, Ridge: 1, LeadsWithDeviance: true,
		CheckTarget: func(y float64) error {
			if y == 0 {
				return errors.New("a gamma model needs amounts above 0; --model tweedie allows zeros")
			}
			return checkAmount(y)
		},
		Likelihood: &Likelihood{
			FreeDispersion: true,
			Information:    func(d, z Scores) { Squared{}.Curvature(d, z, z.Row(0)) },
			RowTerm:        func(y, weight float64) float64 { return weight * math.Log(y) },
			Log: func(t Totals) float64 {
				shape := t.Weight / (2 * (t.Loss - t.RowTerms - t.Weight)) // one over the mean deviance, as in R
				return t.Weight*(shape*math.Log(shape)-logGamma(shape)) - shape*t.Loss + (shape-1)*t.RowTerms
			},
		},
	}
}

func checkAmount(y float64) error {
	if y < 0 {
		return fmt.Errorf("%g is negative, so it is not an amount; use --model linear", y)
	}
	return nil
}

// Evaluate implements [Loss].
func (g Gamma) Evaluate(value []float64, slope, z Scores, y []float64) {
	g.Curvature(Row(value), z, y)
	kernel.Standardize(slope.Row(0), value, 1, -1)
	kernel.Axpy(value, 1, z.Row(0))
}

// Curvature implements [Loss]: y/μ.
func (Gamma) Curvature(d, z Scores, y []float64) {
	ratio := d.Row(0)
	kernel.Scale(ratio, -1, z.Row(0))
	kernel.Exp(ratio, ratio)
	kernel.Mul(ratio, ratio, y)
}

// FenchelYoung serves [FenchelYoung]: ℓ*(u) = q·ln(q/y) − q with q = 1−u.
func (g Gamma) FenchelYoung(value []float64, u, z Scores, y []float64) {
	g.Curvature(Row(value), z, y)
	for i, ratio := range value {
		lnRatio := 0.0
		if ratio < underflow {
			lnRatio = math.Log(y[i]) - z.Data[i]
		}
		value[i] = divergence(1-u.Data[i], ratio, (1-ratio)-u.Data[i], lnRatio)
	}
}
