// Package testproblem serves tests: it draws small problems, and evaluates and solves them by
// plain formulas that share no code with the solvers.
package testproblem

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/hessian"
)

// Losses are those that a Problem can have.
var Losses = []family.Loss{
	family.Squared{}, family.Logistic{}, family.Poisson{}, family.Huber{Delta: 0.5},
	family.SquaredHinge{}, family.Hinge{}, family.Quantile{Q: 0.8},
}

// A Problem is the weighted mean of Loss(X·θ, Y), plus Σ L1[j]·|θ_j| + L2[j]/2·θ_j².
type Problem struct {
	X         [][]float64 // each row starts with the intercept's 1
	Y, Weight []float64
	Loss      family.Loss
	L1, L2    []float64
}

// Draw returns a problem with correlated inputs of about unit size, the first being the intercept.
func Draw(rng *rand.Rand, loss family.Loss, rows, inputs int, l1, l2 float64) Problem {
	p := Problem{Loss: loss, L1: make([]float64, inputs), L2: make([]float64, inputs)}
	floats.AddConst(l1, p.L1[1:])
	floats.AddConst(l2, p.L2[1:])
	for i := range rows {
		row, x, y := []float64{1}, 0.0, rng.NormFloat64()
		for j := 1; j < inputs; j++ {
			x = 0.6*x + 0.8*rng.NormFloat64()
			row, y = append(row, x), y+x*math.Cos(float64(j))/float64(j)
		}
		switch traits := loss.Traits(); {
		case traits.Classifies && i < 2:
			y = float64(i)
		case traits.Classifies:
			y = max(0, math.Copysign(1, y))
		case traits.LogLink:
			y = math.Floor(2 * math.Exp(y/2))
		}
		p.X, p.Y, p.Weight = append(p.X, row), append(p.Y, y), append(p.Weight, float64(1+rng.IntN(3)))
	}
	return p
}

// Table has the columns y, w, x1, x2 and so on.
func (p Problem) Table() (*datasets.Table, error) {
	series := []datasets.Series{datasets.Numbers("y", p.Y), datasets.Numbers("w", p.Weight)}
	for j := 1; j < len(p.L1); j++ {
		series = append(series, datasets.Numbers(fmt.Sprint("x", j), p.Column(j)))
	}
	return datasets.FromColumns(series...)
}

// Column returns a copy of an input's values.
func (p Problem) Column(j int) (values []float64) {
	for _, row := range p.X {
		values = append(values, row[j])
	}
	return values
}

// Model states the problem for the solvers, and panics if it cannot.
func (p Problem) Model() hessian.Model {
	table := must(p.Table())
	columns := table.Columns()
	rows := design.Rows{Context: context.Background(), Table: table, Pool: parallel.New(1), Target: &columns[0], Weight: &columns[1], WeightScale: 1}
	var inputs []terms.Term
	for _, column := range columns[2:] {
		inputs = append(inputs, terms.Number{Column: column.Name})
	}
	x := must(must(terms.Learn(rows, inputs)).Matrix(rows, design.Shape{Intercept: true}))
	return hessian.Model{X: x, Loss: p.Loss, Outputs: 1, Penalty: penalty.New(len(p.L1), penalty.Lasso(p.L1), penalty.Ridge(p.L2))}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Evaluate returns the objective and a subgradient.
func (p Problem) Evaluate(theta []float64) (f float64, subgradient []float64) {
	subgradient, total := make([]float64, len(theta)), floats.Sum(p.Weight)
	for i, x := range p.X {
		value, slope := p.LossAt(floats.Dot(x, theta), p.Y[i])
		f += p.Weight[i] / total * value
		floats.AddScaled(subgradient, p.Weight[i]/total*slope, x)
	}
	for j, v := range theta {
		f += p.L1[j]*math.Abs(v) + p.L2[j]*v*v/2
		subgradient[j] += math.Copysign(p.L1[j], v) + p.L2[j]*v
	}
	return f, subgradient
}

// Rounding returns more than rounding can change the objective by, as the terms of a score cancel.
func (p Problem) Rounding(theta []float64) (sum float64) {
	for i, x := range p.X {
		value, slope := p.LossAt(floats.Dot(x, theta), p.Y[i])
		size := math.Abs(p.Y[i]) + 1
		for j := range x {
			size += math.Abs(x[j] * theta[j])
		}
		sum += math.Abs(value) + size*max(math.Abs(slope), 1)
	}
	return 1e-14 * sum / float64(len(p.X))
}

// LossAt returns a row's loss at the score z, and its slope.
func (p Problem) LossAt(z, y float64) (value, slope float64) {
	sign, r := 2*y-1, z-y
	switch l := p.Loss.(type) {
	case family.Logistic:
		return max(-sign*z, 0) + math.Log1p(math.Exp(-math.Abs(z))), -sign / (1 + math.Exp(sign*z))
	case family.Poisson:
		return math.Exp(min(z, 300)) - y*z, math.Exp(min(z, 300)) - y
	case family.Hinge:
		return max(0, 1-sign*z), -sign * max(0, math.Copysign(1, 1-sign*z))
	case family.SquaredHinge:
		return math.Pow(max(0, 1-sign*z), 2), -2 * sign * max(0, 1-sign*z)
	case family.Quantile:
		return max(-l.Q*r, (1-l.Q)*r), max(0, math.Copysign(1, r)) - l.Q
	case family.Huber:
		if math.Abs(r) > l.Delta {
			return l.Delta * (math.Abs(r) - l.Delta/2), math.Copysign(l.Delta, r)
		}
	}
	return r * r / 2, r
}
