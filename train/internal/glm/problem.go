// Package glm fits a linear model: it states the model as an optimizers.Problem, chooses a start
// and a method, and stops once the gap is proven. docs/algorithms.md explains the whole.
//
// Values and gradients come from the model's graph, curvature from package hessian, and proofs
// from package certify. [Solve] is where to begin reading.
package glm

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/hessian"
)

const epsilon = 0x1p-52

// A Problem is to minimise a model's objective within constraints.
type Problem struct {
	hessian.Model
	Constraints *Constraints // may be nil
	// Unit is the natural size of a score, which makes the tolerances free of scale.
	Unit float64

	// Algorithm is one of this package's, or empty for the fastest. A run's Method overrides it.
	Algorithm Algorithm
	// Start is a point near the optimum, if one is known. A run's Method ignores it.
	Start       []float64
	Minibatches Minibatches
	Keeper      Keeper // may be nil

	unsmoothed bool // a piecewise loss is taken as it is, which allows no proof
}

// ByClass reports whether F is a sum of separate problems, each of one class against the rest.
func (p *Problem) ByClass() bool { return p.Outputs > 1 && !p.Loss.Traits().Coupled }

// Smooth reports whether F has neither an L1 penalty nor constraints.
func (p *Problem) Smooth() bool { return !p.Penalty.HasL1() && p.Constraints == nil }

// perParameter repeats each input's value for each output.
func (p *Problem) perParameter(perInput func(j int) float64) []float64 {
	values := make([]float64, p.Size())
	for i := range values {
		values[i] = perInput(i / p.Outputs)
	}
	return values
}

// isSlope reports whether a parameter is no intercept.
func (p *Problem) isSlope(parameter int) bool { return parameter >= p.Outputs || !p.X.Intercept() }

// shiftsWithTarget reports whether adding to the target only adds as much to the best intercept.
func (p *Problem) shiftsWithTarget() bool {
	form, piecewise := family.PiecewiseOf(p.Loss)
	return p.X.Intercept() && (p.Constant() || piecewise && !form.Margin)
}

// relative returns the size of a step beside the largest coefficient, less what is rounding.
func (p *Problem) relative(step, theta []float64) float64 {
	moved := 0.0
	for i, d := range step {
		if d = (math.Abs(d) - 4*epsilon*math.Abs(theta[i])) * p.SpreadOf(i); !(d <= moved) {
			moved = d
		}
	}
	return moved / p.largest(theta)
}

// largest returns the greatest part that one coefficient has in a typical score. The floor is
// for data without any signal. Unit would be a poor one alone, as one outlier can make it huge.
func (p *Problem) largest(theta []float64) float64 {
	size := max(min(1e-8*p.Unit, math.Abs(theta[0])), 1e-14*p.Unit)
	for i, v := range theta {
		if v = math.Abs(v) * p.SpreadOf(i); v > size && p.isSlope(i) {
			size = v
		}
	}
	return size
}

// scoreRounding returns about the most that rounding changes a typical score by.
func (p *Problem) scoreRounding(theta []float64) (rounding float64) {
	for i, v := range theta {
		rounding += epsilon * math.Abs(v) * p.SpreadOf(i)
	}
	return rounding
}

// centringRounding returns what a score gains in rounding once its inputs are no longer centred.
func (p *Problem) centringRounding(theta []float64) (rounding float64) {
	for i, v := range theta[:p.X.DenseInputs()*p.Outputs] {
		centre, factor := p.X.Transform(i / p.Outputs)
		rounding += epsilon / 4 * math.Abs(v*centre*factor)
	}
	return rounding
}

// small reports whether a pass over the table is so quick that a few more do not matter.
func (p *Problem) small() bool { return float64(p.X.Count)*p.X.Entries <= smallTable }

// inFileUnits undoes the centring and scaling of the inputs and the target.
func (p *Problem) inFileUnits(theta []float64) []float64 {
	beta, shifts := make([]float64, len(theta)), make([]double, p.Outputs)
	for j := range p.X.Inputs() {
		centre, factor := p.X.Transform(j)
		coefficients := beta[j*p.Outputs:][:p.Outputs]
		kernel.Scale(coefficients, factor, theta[j*p.Outputs:])
		for k := 0; k < p.Outputs && centre != 0; k++ {
			shifts[k] = shifts[k].plusProduct(double{high: -centre}, coefficients[k])
		}
	}
	shifts[0] = shifts[0].plus(p.X.Rows().TargetCentre)
	for k, shift := range shifts {
		shift = shift.plus(beta[k])
		beta[k] = shift.high + shift.low
	}
	return beta
}
