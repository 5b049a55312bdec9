package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// conjugateGradients sets step to −H⁻¹·grad, where times applies H and precondition an
// estimate of its inverse. It reports whether the squared residual fell to the share
// accuracy within the iterations. If not, the step still leads downhill.
func conjugateGradients(step, grad []float64, times, precondition optimizers.Operator, iterations int, accuracy float64) (bool, error) {
	n := len(step)
	residual, solved, direction, product := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	kernel.Scale(residual, -1, grad)
	clear(step)
	first, last := 0.0, math.Inf(1)
	for range iterations {
		if err := precondition(solved, residual); err != nil {
			return false, err
		}
		size := kernel.Dot(residual, solved)
		if first = max(first, size); size <= accuracy*first {
			return true, nil
		}
		kernel.Scale(direction, size/last, direction)
		kernel.Axpy(direction, 1, solved)
		if err := times(product, direction); err != nil {
			return false, err
		}
		bent := kernel.Dot(direction, product)
		if !(bent > 0) {
			break
		}
		kernel.Axpy(step, size/bent, direction)
		kernel.Axpy(residual, -size/bent, product)
		last = size
	}
	return false, nil
}
