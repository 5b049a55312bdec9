package optimizers_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	opt "github.com/descent/descent/optimizers"
)

type methods map[string]opt.Method

// proximal methods search for their steps and take any penalty or set.
var proximal = methods{
	"default":      nil,
	"backtracking": opt.GradientDescent{},
	"1/beta":       opt.GradientDescent{Search: opt.InverseSmoothness{}},
	"wolfe":        opt.GradientDescent{Search: opt.Wolfe{}},
	"bb":           opt.GradientDescent{Search: opt.BarzilaiBorwein{}},
	"nesterov":     opt.Nesterov{},
}

var searching = proximal.with(methods{"lbfgs": opt.LBFGS{}, "newton": opt.Newton{}})

var stochastic = methods{
	"sgd":      opt.SGD{},
	"momentum": opt.SGD{Momentum: 0.9},
	"adam":     opt.Adam{Step: 0.05},
	"adagrad":  opt.AdaGrad{},
}

var everyMethod = searching.with(stochastic).with(methods{
	"fixed":       opt.GradientDescent{Search: opt.Fixed(0.01)},
	"scheduled":   opt.GradientDescent{Search: opt.Scheduled{Step: 0.01, Schedule: opt.InverseSqrt}},
	"fista":       opt.Nesterov{NoRestart: true},
	"subgradient": opt.Subgradient{},
})

func (m methods) with(more methods) methods {
	all := maps.Clone(m)
	maps.Copy(all, more)
	return all
}

func (m methods) each(t *testing.T, test func(t *testing.T, m opt.Method)) {
	for name, method := range m {
		t.Run(name, func(t *testing.T) { test(t, method) })
	}
}

func solve(t *testing.T, p opt.Problem, x0 []float64, o opt.Options) opt.Result {
	t.Helper()
	res, err := opt.Minimize(t.Context(), p, x0, o)
	require.NoError(t, err, "at %v", res.X)
	return res
}

// iterates returns the records of a run, however it ends.
func iterates(t *testing.T, p opt.Problem, x0 []float64, o opt.Options) (all []opt.Record) {
	o.Observer = func(r opt.Record) error {
		r.X = slices.Clone(r.X)
		all = append(all, r)
		return nil
	}
	res, _ := opt.Minimize(t.Context(), p, x0, o)
	require.NotEqual(t, opt.Failed, res.Status, res.Reason)
	return all
}

func scalar(f, slope func(float64) float64) opt.Problem {
	return opt.Problem{
		Func: func(x []float64) float64 { return f(x[0]) },
		Grad: func(g, x []float64) { g[0] = slope(x[0]) },
	}
}

var rosenbrock = opt.Problem{
	Func: func(x []float64) float64 { return 100*square(x[1]-x[0]*x[0]) + square(1-x[0]) },
	Grad: func(g, x []float64) {
		g[0], g[1] = -400*x[0]*(x[1]-x[0]*x[0])-2*(1-x[0]), 200*(x[1]-x[0]*x[0])
	},
}

// inUnlikeUnits is Rosenbrock's function with its minimum at (1e-9, 1e7).
func inUnlikeUnits(x []float64) float64 { return rosenbrock.Func([]float64{x[0] / 1e-9, x[1] / 1e7}) }

func linear(c ...float64) opt.Problem {
	return opt.Problem{Func: func(x []float64) float64 { return dot(c, x) }, Grad: func(g, _ []float64) { copy(g, c) }}
}

// distanceTo is |x − c|²/2.
func distanceTo(c ...float64) opt.Problem {
	return opt.Problem{
		Func: func(x []float64) float64 { return square(distance(x, c)) / 2 },
		Grad: func(g, x []float64) { copy(g, minus(x, c)) },
	}
}

// transformed is scale·f + offset.
func transformed(p opt.Problem, scale, offset float64) opt.Problem {
	q := p
	q.Func = func(x []float64) float64 { return scale*p.Func(x) + offset }
	q.Grad = func(g, x []float64) {
		p.Grad(g, x)
		copy(g, times(scale, g))
	}
	return q
}

func gradientOf(p opt.Problem, x []float64) []float64 {
	g := make([]float64, len(x))
	p.Grad(g, x)
	return g
}

// A bowl is a seeded quadratic with minimum 0 at centre, and curvatures from mu to beta.
type bowl struct {
	axes              [][]float64
	curvature, centre []float64
}

func newBowl(seed uint64, n int, mu, beta float64) bowl {
	rng := seeded(seed)
	b := bowl{centre: gaussian(rng, n)}
	for i := range n {
		axis := gaussian(rng, n)
		for _, other := range b.axes {
			axis = minus(axis, times(dot(axis, other), other))
		}
		b.axes = append(b.axes, times(1/norm(axis), axis))
		b.curvature = append(b.curvature, mu*math.Pow(beta/mu, float64(i)/float64(n-1)))
	}
	return b
}

// apply multiplies v by the Hessian raised to a power.
func (b bowl) apply(power float64, v []float64) []float64 {
	sum := make([]float64, len(v))
	for i, axis := range b.axes {
		c := math.Pow(b.curvature[i], power) * dot(axis, v)
		for j, a := range axis {
			sum[j] += c * a
		}
	}
	return sum
}

func (b bowl) operator(power float64) opt.Operator {
	return func(dst, v []float64) error {
		copy(dst, b.apply(power, v))
		return nil
	}
}

func (b bowl) problem() opt.Problem {
	return opt.Problem{
		Func: func(x []float64) float64 { return dot(minus(x, b.centre), b.apply(1, minus(x, b.centre))) / 2 },
		Grad: func(g, x []float64) { copy(g, b.apply(1, minus(x, b.centre))) },
	}
}

// regression is seeded least squares on 64 rows in 8 minibatches, and the
// coefficients that made it.
func regression(seed uint64, n int, noise float64) (opt.Problem, []float64) {
	rng := seeded(seed)
	truth := gaussian(rng, n)
	var rows [][]float64
	var targets []float64
	for range 64 {
		row := gaussian(rng, n)
		rows, targets = append(rows, row), append(targets, dot(row, truth)+noise*rng.NormFloat64())
	}
	mean := func(grad, x []float64, from, to int) (loss float64, _ error) {
		clear(grad)
		for i := from; i < to; i++ {
			r := dot(rows[i], x) - targets[i]
			loss += r * r / 2 / float64(to-from)
			for j := range grad {
				grad[j] += r * rows[i][j] / float64(to-from)
			}
		}
		return loss, nil
	}
	return opt.Problem{
		Eval: func(grad, x []float64) (float64, error) { return mean(grad, x, 0, 64) },
		Batches: opt.Batches{PerEpoch: 8, Eval: func(grad, x []float64, epoch, batch int) (float64, error) {
			from := 8 * ((3*batch + epoch) % 8)
			return mean(grad, x, from, from+8)
		}},
	}, truth
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

func gaussian(rng *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	return v
}

func zeros(n int) []float64 { return make([]float64, n) }

func repeat(n int, v float64) []float64 { return slices.Repeat([]float64{v}, n) }

func square(v float64) float64 { return v * v }

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func norm(v []float64) float64 { return math.Sqrt(dot(v, v)) }

func distance(a, b []float64) float64 { return norm(minus(a, b)) }

func minus(a, b []float64) []float64 {
	d := slices.Clone(a)
	for i := range d {
		d[i] -= b[i]
	}
	return d
}

func times(a float64, v []float64) []float64 {
	d := slices.Clone(v)
	for i := range d {
		d[i] *= a
	}
	return d
}
