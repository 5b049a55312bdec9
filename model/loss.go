package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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

	// Slack sets value to ℓ(z) + ℓ*(u) − u·z, where ℓ* is the convex conjugate. It is
	// never negative, zero where u is the slope, and +Inf outside the domain of ℓ*.
	// Proofs of optimality add these up, so it should be written not to cancel.
	Slack(value []float64, u, z Scores, y []float64)

	// Predict turns scores into predictions in place: the expected target, or each
	// score's probability if the loss is Probabilistic.
	Predict(z Scores)
}

// Traits are the facts about a Loss by which methods and metrics are chosen.
type Traits struct {
	// Name and Parameter identify the loss to [NewLoss].
	Name      string
	Parameter float64
	// Family is the model that the loss makes of a linear score: linear, logistic, svm or poisson.
	Family string

	Classifies    bool
	Probabilistic bool
	Coupled       bool // the scores of an example do not count separately
	Kinked        bool // the slope jumps

	// MaxCurvature bounds the Hessian's largest eigenvalue. It is +Inf if nothing does.
	MaxCurvature float64
}

// losses makes each built-in loss from its parameter. Each one's file adds it.
var losses = map[string]func(parameter float64) (Loss, error){}

// register adds a loss that has no parameter.
func register(loss Loss) {
	losses[loss.Traits().Name] = func(float64) (Loss, error) { return loss, nil }
}

// Losses lists the names that [NewLoss] takes.
func Losses() []string { return slices.Sorted(maps.Keys(losses)) }

// NewLoss returns the built-in loss of that name. The parameter is Huber's delta or
// the quantile, and the other losses ignore it.
func NewLoss(name string, parameter float64) (Loss, error) {
	newLoss, ok := losses[name]
	if !ok {
		return nil, fmt.Errorf("unknown loss %q; use one of %s", name, strings.Join(Losses(), ", "))
	}
	return newLoss(parameter)
}

// identityLink is embedded by the losses whose prediction is the score itself.
type identityLink struct{}

func (identityLink) Predict(Scores) {}
