package family

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Squared is the loss (z−y)²/2 of least squares.
type Squared struct{ identityLink }

func init() { register(Squared{}) }

// Traits implements [Loss].
func (Squared) Traits() Traits {
	return Traits{Name: "squared", Model: "linear", Quadratic: true, MaxCurvature: 1}
}

// Describe implements [Family].
func (s Squared) Describe() Description {
	return Description{
		Title: "Linear regression", Usual: true,
		Rescaled: func(float64) Loss { return s },
		Likelihood: &Likelihood{
			FreeDispersion: true,
			RowTerm:        func(_, weight float64) float64 { return math.Log(weight) / 2 }, // a weight divides the row's variance
			Log:            func(t Totals) float64 { return t.RowTerms - t.Rows/2*(math.Log(4*math.Pi*t.Loss/t.Rows)+1) },
		},
	}
}

// Evaluate implements [Loss].
func (Squared) Evaluate(value []float64, slope, z Scores, y []float64) {
	residual := slope.Row(0)
	kernel.Sub(residual, z.Row(0), y)
	kernel.StandardizeBy(value, residual, 0, 0.5, residual)
}

// Curvature implements [Loss].
func (Squared) Curvature(d, _ Scores, y []float64) {
	for i := range y {
		d.Data[i] = 1
	}
}

// FenchelYoung serves [FenchelYoung]: ℓ*(u) = u²/2 + u·y.
func (Squared) FenchelYoung(value []float64, u, z Scores, y []float64) {
	for i := range value {
		miss := u.Data[i] - (z.Data[i] - y[i])
		value[i] = miss * miss / 2
	}
}
