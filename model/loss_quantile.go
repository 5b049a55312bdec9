package model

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

func init() {
	losses["quantile"] = func(q float64) (Loss, error) {
		if !(q > 0 && q < 1) {
			return nil, fmt.Errorf("the quantile must be between 0 and 1, not %g", q)
		}
		return Quantile{Q: q}, nil
	}
}

// Traits implements [Loss].
func (q Quantile) Traits() Traits {
	return Traits{Name: "quantile", Parameter: q.Q, Family: "linear", Kinked: true, MaxCurvature: math.Inf(1)}
}

// Evaluate implements [Loss].
func (q Quantile) Evaluate(value []float64, slope, z Scores, y []float64) {
	for i := range value {
		r := z.Data[i] - y[i]
		s := indicator(r > 0) - q.Q
		value[i], slope.Data[i] = s*r, s
	}
}

// Curvature implements [Loss].
func (Quantile) Curvature(d, _ Scores, _ []float64) { clear(d.Row(0)) }

// Slack implements [Loss]: ℓ*(u) = u·y for u from −Q to 1−Q.
func (q Quantile) Slack(value []float64, u, z Scores, y []float64) {
	for i := range value {
		value[i] = kinkSlack(u.Data[i], z.Data[i]-y[i], -q.Q, 1-q.Q)
	}
}

// kinkSlack is the slack at u of the loss max(low·r, high·r).
func kinkSlack(u, r, low, high float64) float64 {
	if u < low || u > high {
		return math.Inf(1)
	}
	return max((low-u)*r, (high-u)*r)
}
