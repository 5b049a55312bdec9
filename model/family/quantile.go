package family

import (
	"fmt"
	"math"
)

// Quantile is the loss max(Q·r, (Q−1)·r) with r = y−z. Its minimiser has the share Q
// of the targets below it.
type Quantile struct {
	identityLink
	Q float64
}

func init() { register(Quantile{Q: 0.5}) }

func newQuantile(q float64) (Loss, error) {
	if !(q > 0 && q < 1) {
		return nil, fmt.Errorf("the quantile must be between 0 and 1, not %g", q)
	}
	return Quantile{Q: q}, nil
}

// Traits implements [Loss].
func (q Quantile) Traits() Traits {
	return Traits{Name: "quantile", Parameter: q.Q, Model: "linear", Kinked: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (q Quantile) Describe() Description {
	return Description{
		Title:             fmt.Sprintf("Quantile regression (at %g)", q.Q),
		Parameter:         &Parameter{Flag: "quantile", Placeholder: "Q", Help: "Quantile to predict (default: 0.5).", New: newQuantile},
		Rescaled:          func(float64) Loss { return q },
		LeadsWithDeviance: true,
	}
}

// Evaluate implements [Loss].
func (q Quantile) Evaluate(value []float64, slope, z Scores, y []float64) {
	q.Piecewise().evaluate(value, slope, z, y)
}

// Curvature implements [Loss].
func (q Quantile) Curvature(d, z Scores, y []float64) { q.Piecewise().curvature(d, z, y) }

// Piecewise serves [PiecewiseOf].
func (q Quantile) Piecewise() Piecewise { return Piecewise{Low: -q.Q, High: 1 - q.Q} }
