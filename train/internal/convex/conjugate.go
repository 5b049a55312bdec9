package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// A conjugate is a run of conjugate gradients on H·step = −grad. In each iteration its user
// calls aim, sets product to H·direction, and calls move; when to stop is the user's to say.
type conjugate struct {
	step, residual, solved, direction, product []float64
	// size is the residual's squared length as preconditioned, most the largest that it has been,
	// and turn the share of the last direction in this one.
	size, most, turn float64
}

// newConjugate starts from a step of zero.
func newConjugate(step, grad []float64) *conjugate {
	vector := func() []float64 { return make([]float64, len(step)) }
	c := &conjugate{step: step, residual: vector(), solved: vector(), direction: vector(), product: vector(), size: math.Inf(1)}
	kernel.Scale(c.residual, -1, grad)
	clear(step)
	return c
}

// aim finds the next direction, given the preconditioned residual.
func (c *conjugate) aim(solved []float64) {
	size := kernel.Dot(c.residual, solved)
	c.size, c.most, c.turn = size, max(c.most, size), size/c.size
	kernel.Scale(c.direction, c.turn, c.direction)
	kernel.Axpy(c.direction, 1, solved)
}

// within reports whether the squared residual has fallen to the given share.
func (c *conjugate) within(share float64) bool { return c.size <= share*c.most }

// curvature returns that along the direction. The lowest point is size/curvature along it.
func (c *conjugate) curvature() float64 { return kernel.Dot(c.direction, c.product) }

func (c *conjugate) move(length float64) {
	kernel.Axpy(c.step, length, c.direction)
	kernel.Axpy(c.residual, -length, c.product)
}

// conjugateGradients sets step to −H⁻¹·grad, where times applies H and precondition an
// estimate of its inverse. It reports whether the squared residual fell to the share
// accuracy within the iterations. If not, the step still leads downhill.
func conjugateGradients(step, grad []float64, times, precondition optimizers.Operator, iterations int, accuracy float64) (bool, error) {
	c := newConjugate(step, grad)
	for range iterations {
		if err := precondition(c.solved, c.residual); err != nil {
			return false, err
		}
		if c.aim(c.solved); c.within(accuracy) {
			return true, nil
		}
		if err := times(c.product, c.direction); err != nil {
			return false, err
		}
		curvature := c.curvature()
		if !(curvature > 0) {
			break
		}
		c.move(c.size / curvature)
	}
	return false, nil
}
