package glm

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// fromDual starts a piecewise linear-quadratic loss with a ridge Λ from its dual, which on a wide
// table is the smaller problem. That is a quadratic program in a box, with a variable v for each
// row: its weighted slope. It sets the multipliers, and returns θ = −Λ⁻¹·Xᵀ·v. The intercept has
// a weak ridge here, so a few steps remain. If the dual does not suit, it returns start.
func (s *solver) fromDual(start []float64) ([]float64, error) {
	const rounds = 4
	gram, inverseRidge, err := s.estimator.RowGram()
	if gram.Data == nil || err != nil {
		return start, err
	}
	form, rows := s.smoothing, gram.Rows
	box := optimizers.Box{Lower: make([]float64, rows), Upper: make([]float64, rows)}
	linear, scales := make([]float64, rows), make([]float64, rows) // v = scale × u
	intercept := make([]float64, 1)
	if s.X.Intercept() {
		intercept[0] = start[0]
	}
	err = form.bare.Each(20, func(t *design.Tile) {
		scale, residuals := scales[t.First:][:t.Rows], t.Scratch()
		kernel.Scale(scale, 1/s.X.Weight, t.Weight)
		form.orient(scale, t)
		form.residuals(residuals, s.Scores(t, intercept).Row(0), t)
		for i, w := range t.Weight {
			if row := t.First + i; w > 0 {
				box.Lower[row], box.Upper[row] = min(scale[i]*form.Low, scale[i]*form.High), max(scale[i]*form.Low, scale[i]*form.High)
				linear[row] = -residuals[i] * math.Copysign(1, scale[i])
				gram.Row(row)[row] += form.Softness / math.Abs(scale[i])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	problem := optimizers.Problem{Set: box, Eval: func(grad, v []float64) (float64, error) {
		value := 0.0
		for i := range v {
			product := kernel.Dot(gram.Row(i), v)
			if value += v[i] * (linear[i] + product/2); grad != nil {
				grad[i] = linear[i] + product
			}
		}
		return value, nil
	}}
	exact := &optimizers.Hessian{Matrix: gram.Data, Cost: math.Inf(1), Threads: s.X.Workers()}
	dual := optimizers.Result{X: make([]float64, rows)}
	for round := range rounds {
		if round > 0 && s.X.Intercept() {
			move := -inverseRidge[0] * kernel.Sum(dual.X)
			intercept[0] += move
			kernel.Standardize(linear, linear, move, 1)
		}
		dual, _ = optimizers.Minimize(s.X.Rows().Context, problem, dual.X, optimizers.Options{Method: optimizers.ProximalNewton{Hessian: exact}, Epochs: 1, Tol: math.SmallestNonzeroFloat64})
	}

	theta := make([]float64, s.Size())
	err = s.X.Sum(theta, s.PassCost(), func(t *design.Tile, sums []float64) {
		v := dual.X[t.First:][:t.Rows]
		t.AddMulT(sums, kernel.Matrix{Data: v, Rows: 1, Cols: t.Rows, Stride: t.Rows})
		for i, scale := range scales[t.First:][:t.Rows] {
			if scale != 0 {
				form.rows(t).estimate[i] = form.clamp(v[i] / scale)
			}
		}
	})
	kernel.StandardizeBy(theta, theta, 0, -1, inverseRidge)
	theta[0] += intercept[0]
	form.warm = true
	return theta, err
}
