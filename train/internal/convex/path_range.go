package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
)

// ZeroingL1 returns the smallest multiple of p.L1 that keeps every input under it at zero.
func ZeroingL1(p Problem) (float64, error) {
	if p.byClass() {
		return p.largestByClass(ZeroingL1)
	}
	o, err := newObjective(p)
	if err != nil {
		return 0, err
	}
	return o.zeroingL1()
}

func (o *objective) zeroingL1() (float64, error) {
	theta, err := o.fitUnpenalised()
	if err != nil {
		return 0, err
	}
	grad, multiple := make([]float64, len(theta)), 0.0
	_, err = o.eval(grad, theta)
	for i, slope := range grad {
		if l1 := o.L1[i/o.Outputs]; l1 > 0 {
			multiple = max(multiple, math.Abs(slope)/l1)
		}
	}
	return multiple, err
}

// fitUnpenalised returns the best model of only the inputs that have no L1 penalty.
func (o *objective) fitUnpenalised() ([]float64, error) {
	const tol, forbidding = 1e-8, 1e100
	theta, _, err := o.nullModel()
	alone := o.X.Intercept() && !slices.Contains(o.L1[1:], 0) && o.X.Rows().Offset == nil
	if err != nil || !slices.Contains(o.L1, 0) || alone && (o.constant() || o.Loss.Traits().Probabilistic) {
		return theta, err
	}
	rest := o.scaled(Penalty{forbidding, 1})
	rest.Limits = nil
	result, _ := choose(o.on(rest), tol).minimize(theta, optimizers.Options{Tol: tol, MaxIter: 30})
	return result.X, o.X.Rows().Context.Err()
}

// RidgeScale returns the multiple of p.L2 that suits inputs which explain half the target:
// the loss's total curvature at the null model, over the total weight.
func RidgeScale(p Problem) (float64, error) {
	theta, _, err := p.nullModel()
	if err != nil {
		return 0, err
	}
	if traits := p.Loss.Traits(); !traits.Probabilistic && traits.Family != "poisson" {
		p.Loss, p.Outputs = model.Squared{}, 1 // which curves everywhere
	}
	diagonal, total := make([]float64, p.size()), 0.0
	err = p.lossDiagonal(diagonal, theta[:p.size()])
	for i, curvature := range diagonal {
		if l2 := p.L2[i/p.Outputs]; l2 > 0 {
			total += curvature / l2 / float64(p.Outputs)
		}
	}
	return total / p.X.Weight, err
}
