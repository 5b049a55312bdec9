package model

import "math"

// Hinge is the loss max(0, 1 − s·z) of a support vector machine, where s is +1 if the
// score speaks for the example's class and −1 if not. Several scores add up, each
// class against the rest.
type Hinge struct{ identityLink }

// SquaredHinge is the square of the [Hinge] loss, score by score.
type SquaredHinge struct{ identityLink }

func init() {
	register(Hinge{})
	register(SquaredHinge{})
}

// Traits implements [Loss].
func (Hinge) Traits() Traits {
	return Traits{Name: "hinge", Family: "svm", Classifies: true, Kinked: true, MaxCurvature: math.Inf(1)}
}

// Evaluate implements [Loss].
func (Hinge) Evaluate(value []float64, slope, z Scores, y []float64) {
	clear(value)
	for k := range z.Rows {
		scores, slopes, class := z.Row(k), slope.Row(k), classOf(z, k)
		for i := range value {
			s := sign(y[i], class)
			short := max(0, 1-s*scores[i])
			value[i] += short
			slopes[i] = -s * indicator(short > 0)
		}
	}
}

// Curvature implements [Loss].
func (Hinge) Curvature(d, _ Scores, _ []float64) {
	for k := range d.Rows {
		clear(d.Row(k))
	}
}

// Slack implements [Loss]: ℓ*(u) = s·u for −s·u from 0 to 1.
func (Hinge) Slack(value []float64, u, z Scores, y []float64) {
	clear(value)
	for k := range z.Rows {
		scores, duals, class := z.Row(k), u.Row(k), classOf(z, k)
		for i := range value {
			s := sign(y[i], class)
			value[i] += kinkSlack(-s*duals[i], 1-s*scores[i], 0, 1)
		}
	}
}

// Traits implements [Loss].
func (SquaredHinge) Traits() Traits {
	return Traits{Name: "squared-hinge", Family: "svm", Classifies: true, MaxCurvature: 2}
}

// Evaluate implements [Loss].
func (SquaredHinge) Evaluate(value []float64, slope, z Scores, y []float64) {
	clear(value)
	for k := range z.Rows {
		scores, slopes, class := z.Row(k), slope.Row(k), classOf(z, k)
		for i := range value {
			s := sign(y[i], class)
			short := max(0, 1-s*scores[i])
			value[i] += short * short
			slopes[i] = -2 * s * short
		}
	}
}

// Curvature implements [Loss].
func (SquaredHinge) Curvature(d, z Scores, y []float64) {
	for k := range z.Rows {
		curvature, class := d.Row(k), classOf(z, k)
		for i, score := range z.Row(k) {
			curvature[i] = 2 * indicator(sign(y[i], class)*score < 1)
		}
	}
}

// Slack implements [Loss]: ℓ*(u) = s·u + u²/4 for s·u ≤ 0.
func (SquaredHinge) Slack(value []float64, u, z Scores, y []float64) {
	clear(value)
	for k := range z.Rows {
		scores, duals, class := z.Row(k), u.Row(k), classOf(z, k)
		for i := range value {
			s := sign(y[i], class)
			value[i] += 2 * clampedSlack(-s*duals[i]/2, 1-s*scores[i], 0, math.Inf(1))
		}
	}
}

// classOf returns the class that score k speaks for.
func classOf(z Scores, k int) float64 {
	if z.Rows == 1 {
		return 1
	}
	return float64(k)
}

func sign(y, class float64) float64 { return 2*indicator(y == class) - 1 }
