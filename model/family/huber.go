package family

import (
	"fmt"
	"math"
)

// Huber is the loss r²/2 for a residual r = z−y within Delta of zero, and
// Delta·(|r| − Delta/2) beyond, so that outliers pull with a bounded force.
// With a Delta of zero, training chooses one from a robust scale of the residuals.
type Huber struct {
	identityLink
	Delta float64
}

func init() { register(Huber{}) }

func newHuber(delta float64) (Loss, error) {
	if !(delta > 0) || math.IsInf(delta, 0) {
		return nil, fmt.Errorf("the Huber loss needs a positive delta, not %g", delta)
	}
	return Huber{Delta: delta}, nil
}

// Traits implements [Loss].
func (h Huber) Traits() Traits {
	return Traits{Name: "huber", Parameter: h.Delta, Model: "linear", MaxCurvature: 1}
}

// Describe implements [Family].
func (h Huber) Describe() Description {
	return Description{
		Title: fmt.Sprintf("Huber regression (delta %.4g)", h.Delta),
		Parameter: &Parameter{
			Flag: "delta", Placeholder: "X", New: newHuber,
			Help: "Residual at which the huber loss turns linear (default: from the data).",
		},
		Rescaled:          func(unit float64) Loss { return Huber{Delta: h.Delta / unit} },
		LeadsWithDeviance: true,
	}
}

// Evaluate implements [Loss].
func (h Huber) Evaluate(value []float64, slope, z Scores, y []float64) {
	h.Piecewise().evaluate(value, slope, z, y)
}

// Curvature implements [Loss].
func (h Huber) Curvature(d, z Scores, y []float64) { h.Piecewise().curvature(d, z, y) }

// Piecewise serves [PiecewiseOf].
func (h Huber) Piecewise() Piecewise { return Piecewise{Low: -h.Delta, High: h.Delta, Softness: 1} }
