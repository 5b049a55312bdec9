package family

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
	return Traits{Name: "hinge", Model: "svm", Classifies: true, Kinked: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (Hinge) Describe() Description {
	return Description{Title: "Support vector model (hinge loss)", Usual: true, Ridge: 1}
}

// Evaluate implements [Loss].
func (h Hinge) Evaluate(value []float64, slope, z Scores, y []float64) {
	h.Piecewise().evaluate(value, slope, z, y)
}

// Curvature implements [Loss].
func (h Hinge) Curvature(d, z Scores, y []float64) { h.Piecewise().curvature(d, z, y) }

// Piecewise serves [PiecewiseOf].
func (h Hinge) Piecewise() Piecewise { return Piecewise{High: 1, Margin: true} }

// Traits implements [Loss].
func (SquaredHinge) Traits() Traits {
	return Traits{Name: "squared-hinge", Model: "svm", Classifies: true, MaxCurvature: 2}
}

// Describe implements [Family].
func (SquaredHinge) Describe() Description {
	return Description{Title: "Support vector model (squared-hinge loss)", Ridge: 1}
}

// Evaluate implements [Loss].
func (h SquaredHinge) Evaluate(value []float64, slope, z Scores, y []float64) {
	h.Piecewise().evaluate(value, slope, z, y)
}

// Curvature implements [Loss].
func (h SquaredHinge) Curvature(d, z Scores, y []float64) { h.Piecewise().curvature(d, z, y) }

// Piecewise serves [PiecewiseOf].
func (h SquaredHinge) Piecewise() Piecewise {
	return Piecewise{High: math.Inf(1), Softness: 0.5, Margin: true}
}
