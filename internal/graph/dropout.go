package graph

import (
	"math/rand/v2"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A dropout drops some of a layer's values, and scales the others up to keep their mean (Srivastava et al. 2014).
// Each run of values reads its factors from a random place in one list, which costs next to nothing.
type dropout[T kernel.Float] struct {
	layer   uint64
	factors []T
}

const dropoutRun, dropoutPlaces = 1 << 9, 1 << 12

// newDropout returns nil for a probability of 0.
func newDropout[T kernel.Float](probability float64, layer uint64) *dropout[T] {
	if probability == 0 {
		return nil
	}
	factors := make([]T, dropoutPlaces+dropoutRun)
	for i := int(probability * float64(len(factors))); i < len(factors); i++ {
		factors[i] = T(1 / (1 - probability))
	}
	rand.New(rand.NewPCG(layer, 0)).Shuffle(len(factors), func(i, j int) { factors[i], factors[j] = factors[j], factors[i] })
	return &dropout[T]{layer, factors}
}

// activate overwrites z with f(z), and sets its slopes. The key chooses what is dropped, and 0 drops nothing.
func (d *dropout[T]) activate(f kernel.Activation, z, slopes []T, key uint64) {
	if d == nil || key == 0 {
		kernel.Activate(f, z, slopes, z, nil)
		return
	}
	key = design.Mix(key + d.layer)
	for from := 0; from < len(z); from += dropoutRun {
		run := z[from:min(from+dropoutRun, len(z))]
		kernel.Activate(f, run, slopes[from:], run, d.factors[design.Mix(key+uint64(from))%dropoutPlaces:])
	}
}
