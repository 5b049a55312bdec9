package model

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

func init() {
	losses["huber"] = func(delta float64) (Loss, error) {
		if !(delta > 0) || math.IsInf(delta, 0) {
			return nil, fmt.Errorf("the Huber loss needs a positive delta, not %g", delta)
		}
		return Huber{Delta: delta}, nil
	}
}

// Traits implements [Loss].
func (h Huber) Traits() Traits {
	return Traits{Name: "huber", Parameter: h.Delta, Family: "linear", MaxCurvature: 1}
}

// Evaluate implements [Loss].
func (h Huber) Evaluate(value []float64, slope, z Scores, y []float64) {
	for i := range value {
		r := z.Data[i] - y[i]
		s := min(max(r, -h.Delta), h.Delta)
		value[i], slope.Data[i] = s*(r-s/2), s
	}
}

// Curvature implements [Loss].
func (h Huber) Curvature(d, z Scores, y []float64) {
	for i := range y {
		d.Data[i] = indicator(math.Abs(z.Data[i]-y[i]) <= h.Delta)
	}
}

// Slack implements [Loss]: ℓ*(u) = u²/2 + u·y for |u| ≤ Delta.
func (h Huber) Slack(value []float64, u, z Scores, y []float64) {
	for i := range value {
		value[i] = clampedSlack(u.Data[i], z.Data[i]-y[i], -h.Delta, h.Delta)
	}
}

// clampedSlack is the slack at u of the loss max(s·r − s²/2) over s from low to high.
func clampedSlack(u, r, low, high float64) float64 {
	if u < low || u > high {
		return math.Inf(1)
	}
	s := min(max(r, low), high)
	return (s - u) * (r - (s+u)/2)
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
