package optimizers

import (
	"cmp"
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// L1 is the [Penalty] Lambda·Σ wᵢ|xᵢ|. It makes small coordinates exactly zero.
type L1 struct {
	Lambda float64
	// Weights are the wᵢ. Nil means all 1, and 0 leaves a coordinate free.
	Weights []float64
}

// Value implements [Penalty].
func (p L1) Value(x []float64) float64 { return p.net().Value(x) }

// Prox implements [Penalty] by soft thresholding.
func (p L1) Prox(x []float64, step float64) { p.net().Prox(x, step) }

func (p L1) net() ElasticNet { return ElasticNet{L1: p.Lambda, Weights: p.Weights} }

func (p L1) check(n int) error {
	return cmp.Or(checkNonNegative("L1.Lambda", p.Lambda), checkWeights("L1.Weights", p.Weights, n))
}

// ElasticNet is the [Penalty] Σ wᵢ·(L1·|xᵢ| + L2·xᵢ²/2).
type ElasticNet struct {
	L1, L2 float64
	// Weights are the wᵢ. Nil means all 1, and 0 leaves a coordinate free.
	Weights []float64
}

// elastic is a penalty that is an [ElasticNet] in form.
type elastic interface{ net() ElasticNet }

func (p ElasticNet) net() ElasticNet { return p }

// Value implements [Penalty].
func (p ElasticNet) Value(x []float64) float64 {
	sum := 0.0
	for i, v := range x {
		sum += weightAt(p.Weights, i) * math.Abs(v) * (p.L1 + p.L2*math.Abs(v)/2)
	}
	return sum
}

// Prox implements [Penalty].
func (p ElasticNet) Prox(x []float64, step float64) {
	for i, v := range x {
		x[i] = p.shrink(i, v, step)
	}
}

func (p ElasticNet) shrink(i int, v, step float64) float64 {
	step *= weightAt(p.Weights, i)
	return soft(v, step*p.L1) / (1 + step*p.L2)
}

func (p ElasticNet) check(n int) error {
	return cmp.Or(checkNonNegative("ElasticNet.L1", p.L1), checkNonNegative("ElasticNet.L2", p.L2),
		checkWeights("ElasticNet.Weights", p.Weights, n))
}

// soft moves v towards zero by threshold, and stops there.
func soft(v, threshold float64) float64 { return v - min(max(v, -threshold), threshold) }

func weightAt(weights []float64, i int) float64 { return entryOr(weights, i, 1) }

func entryOr(v []float64, i int, fallback float64) float64 {
	if v == nil {
		return fallback
	}
	return v[i]
}

func checkWeights(name string, weights []float64, n int) error {
	for _, w := range weights {
		if !(w >= 0 && kernel.Finite(w)) {
			return fmt.Errorf("optimizers: %s holds %v; weights must be finite and not negative", name, w)
		}
	}
	return checkLength(name, weights, n)
}

// checkLength vets a vector that may be left out.
func checkLength(name string, v []float64, n int) error {
	if v != nil && len(v) != n {
		return fmt.Errorf("optimizers: %s has length %d, but x has length %d", name, len(v), n)
	}
	return nil
}
