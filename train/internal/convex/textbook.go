package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// textbook plans a method that was asked for. The guide only judges it.
func textbook(o *objective, g guide, run optimizers.Options) (plan, error) {
	p := newPlan(o, g, run.Tol)
	p.method = run.Method
	if g, ok := g.(*proximal); ok {
		g.aloof = 10 * run.Tol
	}
	if o.Loss.Traits().Kinked {
		p.judgeByFloor()
	}
	if o.size() <= o.X.Squarable(maxFactored) {
		p.problem.Hess = o.hessian
	} else {
		p.problem.HessAt = o.hessianAt
	}
	if p.method == (optimizers.GradientDescent{Search: optimizers.InverseSmoothness{}}) && !math.IsInf(o.Loss.Traits().MaxCurvature, 1) {
		beta, err := o.smoothness()
		p.method = optimizers.GradientDescent{Search: optimizers.Fixed(1 / cmp.Or(beta, 1))}
		return p, err
	}
	return p, nil
}

// hessian stores both triangles of the Hessian of the smooth part of F.
func (p *Problem) hessian(dst, theta []float64) (err error) {
	size := p.size()
	q := quadratic{Problem: p, head: p.allInputs()}
	q.matrix, err = p.lossHessian(p.X, q.head, theta, kernel.Matrix{Data: dst, Rows: size, Cols: size, Stride: size})
	q.addPenalty()
	mirror(q.matrix)
	return err
}

func (p *Problem) hessianAt(theta []float64) (optimizers.Operator, error) {
	at := slices.Clone(theta)
	return func(dst, v []float64) error { return p.hessianTimes(dst, p.X, at, v) }, nil
}

// smoothness returns β, which bounds the Hessian everywhere: the top eigenvalue of XᵀX at the
// loss's greatest curvature, plus the ridge. The curvature at the start may be far lower.
func (p *Problem) smoothness() (float64, error) {
	most := p.Loss.Traits().MaxCurvature
	gram, err := gramOperator(p.X, p.X.Inputs() <= p.X.Squarable(maxFactored))
	if err != nil {
		return 0, err
	}
	top, _, err := optimizers.PowerMethod(p.X.Rows().Context, func(dst, v []float64) error {
		err := gram(dst, v)
		for j, l2 := range p.L2 {
			dst[j] = most*dst[j] + l2*v[j]
		}
		return err
	}, p.X.Inputs())
	return top, err
}
