package main

import (
	"context"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/descent/descent/optimizers"
)

const maxIter = 10_000

// An objective is all that a solver sees of a problem. grad is nil when
// gradients are withheld.
type objective struct {
	f    func(x []float64) float64
	grad func(grad, x []float64)
}

// A solver returns its answer and whether it claims success.
type solver struct {
	name  string
	solve func(o objective, x0 []float64) (x []float64, success bool, err error)
}

func descent(name string, method optimizers.Method) solver {
	return solver{"descent " + name, func(o objective, x0 []float64) ([]float64, bool, error) {
		res, _ := optimizers.Minimize(context.Background(), optimizers.Problem{Func: o.f, Grad: o.grad}, x0, optimizers.Options{Method: method})
		return res.X, res.Status == optimizers.Converged, nil
	}}
}

// gonum runs a method at its defaults or, if tight, until it can go no further.
func gonum(name string, tight bool, method func() optimize.Method) solver {
	return solver{"gonum " + name + tightness(tight), func(o objective, x0 []float64) ([]float64, bool, error) {
		p := optimize.Problem{Func: o.f, Grad: o.grad}
		if p.Grad == nil {
			p.Grad = func(grad, x []float64) { fd.Gradient(grad, o.f, x, &fd.Settings{Formula: fd.Central}) }
		}
		p.Hess = func(hess *mat.SymDense, x []float64) {
			jacobian := mat.NewDense(len(x), len(x), nil)
			fd.Jacobian(jacobian, p.Grad, x, nil)
			hess.CopySym(mat.NewSymDense(len(x), jacobian.RawMatrix().Data))
		}
		settings := &optimize.Settings{MajorIterations: maxIter, FuncEvaluations: 100 * maxIter}
		if tight {
			settings.Converger = &optimize.FunctionConverge{Relative: 1e-14, Iterations: 200}
		}
		res, err := optimize.Minimize(p, x0, settings, method())
		if res == nil {
			return x0, false, nil
		}
		return res.X, err == nil && !res.Status.Early(), nil
	}}
}

func tightness(tight bool) string {
	if tight {
		return ", tight"
	}
	return ""
}

func goSolvers() []solver {
	all := []solver{descent("default", nil), descent("LBFGS", optimizers.LBFGS{}), descent("Newton", optimizers.Newton{})}
	for _, tight := range []bool{false, true} {
		all = append(all,
			gonum("BFGS", tight, func() optimize.Method { return &optimize.BFGS{} }),
			gonum("LBFGS", tight, func() optimize.Method { return &optimize.LBFGS{} }),
			gonum("Newton", tight, func() optimize.Method { return &optimize.Newton{} }),
			gonum("NelderMead", tight, func() optimize.Method { return &optimize.NelderMead{} }),
		)
	}
	return all
}
