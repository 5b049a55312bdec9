package certify

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/hessian"
)

// Some losses level off without reaching their lowest value. If a direction of unpenalised
// parameters helps some such rows and harms none, F has no minimum (Albert and Anderson 1984).

// A Surrogate of a loss levels off in the same directions, but only as −ln(1 + margin), and is
// otherwise quadratic. Along a direction of separation each Newton step then doubles every margin,
// where on the loss itself the slopes would soon underflow and the steps wander.
type Surrogate struct{ family.Loss }

// Traits implements [family.Loss].
func (s Surrogate) Traits() family.Traits {
	return family.Traits{Coupled: s.Loss.Traits().Coupled, MaxCurvature: 1}
}

// Asymptote is that of the loss.
func (s Surrogate) Asymptote(y float64) int { return family.Asymptote(s.Loss, y) }

// Evaluate implements [family.Loss].
func (s Surrogate) Evaluate(value []float64, slope, z kernel.Matrix, y []float64) {
	s.differentiate(value, slope, kernel.NewMatrix(z.Rows, z.Cols), z, y)
}

// Curvature implements [family.Loss].
func (s Surrogate) Curvature(d, z kernel.Matrix, y []float64) {
	s.differentiate(make([]float64, z.Cols), kernel.NewMatrix(z.Rows, z.Cols), d, z, y)
}

// differentiate gives several scores a margin between the row's class and each other. It scales
// their sum down, so that its Hessian is all but diag(d) − d·dᵀ with that class's d near 1.
func (s Surrogate) differentiate(value []float64, slope, d, z kernel.Matrix, y []float64) {
	for i, target := range y {
		if z.Rows == 1 {
			side := float64(s.Asymptote(target))
			value[i], slope.Data[i], d.Data[i] = z.Data[i]*z.Data[i]/2, z.Data[i], 1
			if side != 0 {
				value[i], slope.Data[i], d.Data[i] = logTail(side * z.Data[i])
				slope.Data[i] *= side
			}
			continue
		}
		class, scale := int(target), 1e-2/float64(z.Rows)
		value[i], slope.Row(class)[i], d.Row(class)[i] = 0, 0, 1
		for k := range z.Rows {
			if k != class {
				v, u, c := logTail(z.Row(class)[i] - z.Row(k)[i])
				slope.Row(k)[i], d.Row(k)[i] = -scale*u, scale*c
				value[i], slope.Row(class)[i], d.Row(class)[i] = value[i]+scale*v, slope.Row(class)[i]+scale*u, d.Row(class)[i]-scale*c
			}
		}
	}
}

func logTail(margin float64) (value, slope, curvature float64) {
	if margin < 0 {
		return margin * (margin/2 - 1), margin - 1, 1
	}
	return -math.Log1p(margin), -1 / (1 + margin), 1 / ((1 + margin) * (1 + margin))
}

// Margins returns how much going along a direction would help the rows, as the root of a sum of
// squared margins, and how much it would harm them, as the root of their mean.
func Margins(m *hessian.Model, direction []float64) (help, harm float64, err error) {
	var sums [2]float64
	err = m.X.Sum(sums[:], m.PassCost(), func(t *design.Tile, sums []float64) {
		z := m.Product(t, direction)
		eachMargin(m.Loss, t, z, func(margin float64) {
			sums[0] += max(margin, 0) * margin
			sums[1] += min(margin, 0) * margin
		})
	})
	return math.Sqrt(sums[0]), math.Sqrt(sums[1] / float64(m.X.Count)), err
}

// eachMargin visits how far each of a tile's scores goes towards where its loss levels off.
// For a row whose loss rises both ways, every move is harm.
func eachMargin(loss family.Loss, t *design.Tile, z kernel.Matrix, visit func(margin float64)) {
	for i, y := range t.Target {
		switch side := family.Asymptote(loss, y); {
		case t.Weight[i] == 0:
		case z.Rows > 1:
			for k := range z.Rows {
				visit(z.Row(int(y))[i] - z.Row(k)[i])
			}
		case side == 0:
			visit(-math.Abs(z.Data[i]))
		default:
			visit(float64(side) * z.Data[i])
		}
	}
}

// OneSided returns the usual such direction, which needs no search: that of the inputs whose rows
// all level off the same way, as those of a rare level do. Negative values may yet spoil it.
func OneSided(m *hessian.Model) ([]float64, error) {
	// For each parameter, the weight of the rows that a rise would harm, and then a fall.
	harmed := kernel.NewMatrix(m.X.Inputs(), 2*m.Outputs)
	err := m.X.Sum(harmed.Data, m.PassCost(), func(t *design.Tile, sums []float64) {
		weights := t.ScratchScores(harmed.Cols)
		for i, y := range t.Target {
			for k := range m.Outputs {
				side := family.Asymptote(m.Loss, y)
				if m.Outputs > 1 && int(y) != k {
					side = -1
				} else if m.Outputs > 1 {
					side = 1
				}
				weights.Row(2 * k)[i], weights.Row(2*k + 1)[i] = t.Weight[i]*float64(1-side), t.Weight[i]*float64(1+side)
			}
		}
		t.AddSquaresByScore(sums, weights)
	})
	direction := make([]float64, m.Size())
	for i := range direction {
		if byRise, byFall := harmed.Data[2*i], harmed.Data[2*i+1]; byRise > 0 && byFall == 0 {
			direction[i] = -1
		} else if byFall > 0 && byRise == 0 {
			direction[i] = 1
		}
	}
	return direction, err
}

// HasFlatRows reports whether some row's slope at theta is too small to show in the gradient or the gap.
// Only such rows can hide separation from a fit that has converged, as F could fall by their whole loss.
func HasFlatRows(m *hessian.Model, theta []float64, gap float64) (bool, error) {
	const visible = 1e-10 // beside the mean weight, as slopes level off to 0 from about 1
	least := m.X.Weight * max(visible/float64(m.X.Count), 2*gap)
	var count [1]float64
	err := m.X.Sum(count[:], m.PassCost(), func(t *design.Tile, sums []float64) {
		u := m.Slopes(t, m.Scores(t, theta))
		for k := range u.Rows {
			for i, slope := range u.Row(k) {
				if w := t.Weight[i]; w > 0 && w*math.Abs(slope) < least && (u.Rows > 1 || family.Asymptote(m.Loss, t.Target[i]) != 0) {
					sums[0]++
				}
			}
		}
	})
	return count[0] > 0, err
}
