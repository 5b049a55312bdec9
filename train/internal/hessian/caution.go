package hessian

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// adaptCaution takes the share of the last step that was taken. A lasso has no ridge to hold a rare
// input back, so once a step has proved too long the next few are cautious.
func (e *Estimator) adaptCaution(step float64) {
	const most, least = 0.4, 0.01
	traits := e.Loss.Traits()
	switch {
	case step < 1 && e.Penalty.HasL1() && (traits.Probabilistic || traits.LogLink):
		e.caution = most
	case e.caution > least:
		e.caution /= 2
	default:
		e.caution = 0
	}
}

// cautiousAt adds curvature to the rows that are predicted worst. Where scores are logarithms, those
// are steep but all but straight, and would ask for a step without limit. It is then about 1/caution at most.
func (m *Model) cautiousAt(theta []float64, caution float64) rowCurvature {
	if caution == 0 {
		return m.at(theta)
	}
	return func(t *design.Tile) kernel.Matrix {
		z := m.Scores(t, theta)
		d, u := m.curvatureAt(t, z), m.Slopes(t, z)
		if m.Outputs == 1 {
			for i, slope := range u.Row(0) {
				d.Data[i] = max(d.Data[i], caution*math.Abs(slope))
			}
			return d
		}
		for k := range d.Rows { // the probabilities move towards the target
			kernel.Axpy(d.Row(k), -caution, u.Row(k))
		}
		return d
	}
}
