// Package family holds the losses that models are trained on, one to a file. It links no Gorgonia.
package family

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Scores is a row-major matrix with a row for each of a model's outputs and a column
// for each example. Its fields are Data, Rows, Cols and Stride, and Row(k) returns row k.
type Scores = kernel.Matrix

// A Loss is a convex function ℓ(z, y) of an example's scores z and target y, with
// all that training needs to know of it. Its methods work on many examples at once.
//
// For classification y is the class's number. Two classes share one score, which
// speaks for the second; more classes have a score each.
type Loss interface {
	// Traits describes the loss.
	Traits() Traits

	// Evaluate sets value to ℓ and slope to its derivative in z, or to a subgradient.
	Evaluate(value []float64, slope, z Scores, y []float64)

	// Curvature sets d to the second derivative. An example with several scores has
	// the Hessian diag(d) − d·dᵀ if the loss is Coupled.
	Curvature(d, z Scores, y []float64)

	// Predict turns scores into predictions in place: the expected target, or each
	// score's probability if the loss is Probabilistic.
	Predict(z Scores)
}

// Traits are the facts about a Loss by which methods and metrics are chosen.
type Traits struct {
	// Name and Parameter identify the loss to [NewLoss].
	Name      string
	Parameter float64
	// Model is the one that the loss makes of a linear score, as --model names it.
	Model string

	Classifies    bool
	Probabilistic bool
	Coupled       bool // the scores of an example do not count separately
	Kinked        bool // the slope jumps
	Quadratic     bool // summaries may speak of the fit as least squares
	Asymptotic    bool // the loss can fall for ever, so that a fit may have no minimum; see [Asymptote]
	LogLink       bool // the prediction is exp(z)
	LogitLink     bool // the prediction is a number, 1/(1+exp(−z))

	// MaxCurvature bounds the Hessian's largest eigenvalue. It is +Inf if nothing does.
	MaxCurvature float64
}

// InTargetUnits reports whether the score has the target's units.
func (t Traits) InTargetUnits() bool { return t.Model == "linear" }

// Asymptote returns +1 if the loss for the target y falls for ever as the score rises,
// without reaching its infimum, −1 if it does so as the score falls, and otherwise 0.
// A loss says so with a method Asymptote(y float64) int.
func Asymptote(loss Loss, y float64) int {
	if l, ok := loss.(interface{ Asymptote(y float64) int }); ok {
		return l.Asymptote(y)
	}
	return 0
}

// classOf returns the class that score k speaks for.
func classOf(z Scores, k int) float64 {
	if z.Rows == 1 {
		return 1
	}
	return float64(k)
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Row returns values as the scores of a model with one output.
func Row(values []float64) Scores {
	return Scores{Data: values, Rows: 1, Cols: len(values), Stride: len(values)}
}

// TypicalCurvature estimates a loss's second derivative, to size a step by, from the target's
// mean and deviation and the natural size of a score. A bounded slope counts as turning over
// within a quarter of that size.
func TypicalCurvature(loss Loss, mean, deviation, unit float64) float64 {
	traits := loss.Traits()
	form, piecewise := PiecewiseOf(loss)
	switch {
	case traits.Kinked:
		return 4 / unit
	case piecewise:
		return min(traits.MaxCurvature, 4*form.High/unit)
	case traits.LogLink:
		mean = cmp.Or(mean, 1)
		atMean := Row([]float64{0})
		loss.Curvature(atMean, Row([]float64{math.Log(mean)}), []float64{mean})
		return 2 * atMean.Data[0] * (1 + deviation*deviation/(mean*mean)) // large targets curve the most
	case math.IsInf(traits.MaxCurvature, 0):
		return 1
	}
	return traits.MaxCurvature
}
