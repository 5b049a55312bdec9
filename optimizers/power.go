package optimizers

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/kernel"
)

// PowerMethod returns the eigenvalue of largest magnitude of a symmetric n×n
// operator, and its unit eigenvector. It starts from the same vector every time
// and stops when the estimate moves by less than a relative 1e-10, or after 1000
// products. The magnitude is approached from below.
func PowerMethod(ctx context.Context, a Operator, n int) (value float64, vector []float64, err error) {
	return powerMethod(ctx, a, n, 1e-10)
}

func powerMethod(ctx context.Context, a Operator, n int, tol float64) (float64, []float64, error) {
	v, av := make([]float64, n), make([]float64, n)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range av {
		av[i] = rng.NormFloat64()
	}
	length := norm2(av)
	for i := range 1000 {
		kernel.Scale(v, 1/length, av)
		if err := cmp.Or(ctx.Err(), a(av, v)); err != nil {
			return math.NaN(), nil, err
		}
		last := length
		length = norm2(av)
		if !kernel.Finite(length) {
			return math.NaN(), nil, errors.New("optimizers: the power method met a product that is not finite")
		}
		if length == 0 || i > 0 && math.Abs(length-last) <= tol*length {
			break
		}
	}
	return math.Copysign(length, kernel.Dot(v, av)), v, nil
}

// Smoothness returns β at x: the largest curvature of f, of either sign. For a
// quadratic it is the Lipschitz constant of the gradient. It uses Problem.HessAt
// or Problem.Hess, or else differences of gradients.
func Smoothness(ctx context.Context, p Problem, x []float64) (float64, error) {
	r, at, err := inspect(ctx, p, x)
	if err != nil {
		return math.NaN(), err
	}
	return r.smoothness(at)
}

func (r *Run) smoothness(at *Point) (float64, error) {
	hessian, err := r.hessianAt(at)
	if err != nil {
		return math.NaN(), err
	}
	beta, _, err := powerMethod(r.ctx, hessian, r.dim, 1e-7)
	return math.Abs(beta), err
}
