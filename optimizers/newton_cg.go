package optimizers

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// conjugateSolver runs conjugate gradients until the residual has shrunk enough,
// or the curvature turns negative.
type conjugateSolver struct {
	run                          *Run
	residual, z, search, product []float64
}

func newConjugateSolver(r *Run) *conjugateSolver {
	return &conjugateSolver{run: r, residual: r.vector(), z: r.vector(), search: r.vector(), product: r.vector()}
}

func (s *conjugateSolver) solve(dir []float64, at *Point) error {
	if _, err := s.run.refresh(at); err != nil {
		return err
	}
	hessian, err := s.run.hessianAt(at)
	if err != nil {
		return err
	}
	// Solving more exactly as the gradient falls makes convergence superlinear.
	share := min(0.1, math.Sqrt(kernel.MaxAbs(at.Grad)/s.run.startSlope))
	clear(dir)
	clear(s.search)
	kernel.Scale(s.residual, -1, at.Grad)
	var first, last float64
	for i := range 2*len(dir) + 10 {
		rz, err := s.precondition()
		if i == 0 {
			first, last = rz, rz
		}
		if err != nil || rz <= share*share*first {
			return err
		}
		addScaled(s.search, s.z, rz/last, s.search)
		if err := cmp.Or(s.run.ctx.Err(), hessian(s.product, s.search)); err != nil {
			return err
		}
		curvature := kernel.Dot(s.search, s.product)
		if curvature < 0 {
			kernel.Axpy(dir, -rz/curvature, s.search)
		}
		if !(curvature > 0) {
			break
		}
		kernel.Axpy(dir, rz/curvature, s.search)
		kernel.Axpy(s.residual, -rz/curvature, s.product)
		last = rz
	}
	return nil
}

// precondition sets z from the residual and returns their product.
func (s *conjugateSolver) precondition() (rz float64, err error) {
	if apply := s.run.problem.Precondition; apply != nil {
		err = apply(s.z, s.residual)
	} else {
		copy(s.z, s.residual)
	}
	return kernel.Dot(s.residual, s.z), err
}
