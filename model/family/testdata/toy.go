package family

import (
	"fmt"
	"math"
)

// Toy is the loss (y/μ)^A / A + ln μ for a positive target, where μ = exp(z).
type Toy struct {
	logLink
	A float64
}

func init() { register(Toy{A: 1}) }

func newToy(a float64) (Loss, error) {
	if !(a > 0 && a < 10) {
		return nil, fmt.Errorf("the steepness must be between 0 and 10, not %g", a)
	}
	return Toy{A: a}, nil
}

// Traits implements [Loss].
func (t Toy) Traits() Traits {
	return Traits{Name: "toy", Parameter: t.A, Model: "toy", LogLink: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (t Toy) Describe() Description {
	return Description{
		Title: fmt.Sprintf("Toy regression (steepness %g)", t.A), Scale: "the log of the size",
		Usual: true, Ridge: 0.5, LeadsWithDeviance: true,
		Parameter: &Parameter{Flag: "steepness", Placeholder: "A", Help: "Steepness of the toy loss (default: 1).", New: newToy},
		CheckTarget: func(y float64) error {
			if y <= 0 {
				return fmt.Errorf("%g is not a size", y)
			}
			return nil
		},
	}
}

// Evaluate implements [Loss].
func (t Toy) Evaluate(value []float64, slope, z Scores, y []float64) {
	for i, score := range z.Row(0) {
		power := math.Pow(y[i]*math.Exp(-score), t.A)
		value[i], slope.Data[i] = power/t.A+score, 1-power
	}
}

// Curvature implements [Loss].
func (t Toy) Curvature(d, z Scores, y []float64) {
	for i, score := range z.Row(0) {
		d.Data[i] = t.A * math.Pow(y[i]*math.Exp(-score), t.A)
	}
}
