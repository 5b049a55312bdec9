package optimizers

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// denseSolver factors the Hessian.
type denseSolver struct {
	run          *Run
	hess, factor kernel.Matrix
	weight       []float64 // |diag H|, with no zeros
}

func newDenseSolver(r *Run) *denseSolver {
	return &denseSolver{run: r, weight: r.vector(), hess: kernel.NewMatrix(r.dim, r.dim), factor: kernel.NewMatrix(r.dim, r.dim)}
}

func (s *denseSolver) solve(dir []float64, at *Point) error {
	if err := s.run.hessian(s.hess, at, forward); err != nil {
		return err
	}
	clear(dir)
	if factor, _ := s.positiveFactor(); factor != nil {
		factor.Solve(dir, at.Grad)
		kernel.Scale(dir, -1, dir)
	}
	return nil
}

// positiveFactor factors H + τ·|diag H| for the first τ of a rising series that
// makes it positive definite. Unlike τ·I, this ignores the units of x.
func (s *denseSolver) positiveFactor() (factor *linalg.Cholesky, tau float64) {
	largest := kernel.MaxAbs(s.hess.Data)
	for ; tau < 1e20 && largest > 0 && kernel.Finite(largest); tau = max(4*tau, 1e-12) {
		copy(s.factor.Data, s.hess.Data)
		for i := range s.factor.Rows {
			s.weight[i] = cmp.Or(math.Abs(s.hess.Row(i)[i]), largest)
			s.factor.Row(i)[i] += tau * s.weight[i]
		}
		if factor := linalg.Factor(nil, s.factor, 1e-14); len(factor.Dependent()) == 0 {
			return factor, tau
		}
	}
	return nil, tau
}

// leastCurved stores the direction of least curvature in dir. The factor's shift is
// close to that curvature, so inverse iteration finds it quickly.
func (s *denseSolver) leastCurved(dir []float64, factor *linalg.Cholesky) {
	for i := range dir {
		dir[i] = math.Sin(float64(i+1)) / math.Sqrt(s.weight[i])
	}
	for range 50 {
		kernel.Mul(dir, s.weight, dir)
		factor.Solve(dir, dir)
		kernel.Scale(dir, 1/norm2(dir), dir)
	}
}
