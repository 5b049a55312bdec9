package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/optimizers"
)

// compositeStart returns a point to start proximal Newton steps from. A weak lasso on a wide
// table all but interpolates the rows, and is far sooner reached through stronger ones.
func (o *objective) compositeStart() ([]float64, error) {
	const direct, fall, most = 60, 0.85, 60 // as multiples of the penalty, and in steps
	start := o.warmStart
	if o.constant() {
		start = o.coldStart // one model serves any distance
	}
	if !o.sparse() || o.X.DenseInputs() < max(smallModel, o.X.Count/2) {
		return start()
	}
	top, err := o.zeroingL1()
	if err != nil || top < direct {
		return start()
	}
	var penalties []Penalty
	for multiple := top / 10; multiple > 1 && len(penalties) < most; multiple *= fall {
		penalties = append(penalties, Penalty{multiple, 1})
	}
	var last []float64
	err = Path(o.Problem, penalties, func(_ int, theta []float64) error {
		last = theta
		return nil
	})
	return last, err
}

func (o *objective) coldStart() ([]float64, error) {
	theta, _, err := o.nullModel()
	return theta, err
}

// ZeroingL1 returns the smallest multiple of p.L1 that keeps every input under it at zero.
func ZeroingL1(p Problem) (float64, error) {
	if p.Outputs > 1 && !p.Loss.Traits().Coupled {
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

func (p Problem) largestByClass(measure func(Problem) (float64, error)) (largest float64, err error) {
	for class := range p.Outputs {
		one, err := p.againstRest(class)
		if err != nil {
			return 0, err
		}
		value, err := measure(one)
		if err != nil {
			return 0, err
		}
		largest = max(largest, value)
	}
	return largest, nil
}
