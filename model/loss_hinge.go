package model

import (
	"iter"
	"math"
)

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
	for m := range margins(z, y) {
		value[m.example] += max(0, m.short)
		*m.in(&slope) = -m.sign * indicator(m.short > 0)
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
	for m := range margins(z, y) {
		value[m.example] += kinkSlack(-m.sign*m.of(&u), m.short, 0, 1)
	}
}

// Traits implements [Loss].
func (SquaredHinge) Traits() Traits {
	return Traits{Name: "squared-hinge", Family: "svm", Classifies: true, MaxCurvature: 2}
}

// Evaluate implements [Loss].
func (SquaredHinge) Evaluate(value []float64, slope, z Scores, y []float64) {
	clear(value)
	for m := range margins(z, y) {
		short := max(0, m.short)
		value[m.example] += short * short
		*m.in(&slope) = -2 * m.sign * short
	}
}

// Curvature implements [Loss].
func (SquaredHinge) Curvature(d, z Scores, y []float64) {
	for m := range margins(z, y) {
		*m.in(&d) = 2 * indicator(m.short > 0)
	}
}

// Slack implements [Loss]: ℓ*(u) = s·u + u²/4 for s·u ≤ 0.
func (SquaredHinge) Slack(value []float64, u, z Scores, y []float64) {
	clear(value)
	for m := range margins(z, y) {
		value[m.example] += 2 * clampedSlack(-m.sign*m.of(&u)/2, m.short, 0, math.Inf(1))
	}
}

// A margin is how one score stands against its example's class.
type margin struct {
	score, example int
	sign, short    float64 // s, and 1 − s·z
}

// in returns the score's place in another matrix.
func (m margin) in(other *Scores) *float64 { return &other.Data[m.score*other.Stride+m.example] }

func (m margin) of(other *Scores) float64 { return *m.in(other) }

func margins(z Scores, y []float64) iter.Seq[margin] {
	return func(yield func(margin) bool) {
		for k := range z.Rows {
			class := classOf(z, k)
			for i, score := range z.Row(k) {
				if s := 2*indicator(y[i] == class) - 1; !yield(margin{k, i, s, 1 - s*score}) {
					return
				}
			}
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
