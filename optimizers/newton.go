package optimizers

import (
	"cmp"
	"errors"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// Newton is Newton's method with a line search.
//
// Given Problem.Hess it factors the Hessian, raising the diagonal if that is
// needed to make it positive definite. Given only Problem.HessAt it runs
// conjugate gradients, with Problem.Precondition if there is one. Given neither,
// it differences gradients, and factors up to 100 variables.
type Newton struct{}

// Start implements [Method].
func (Newton) Start(r *Run) (Stepper, error) {
	if r.problem.composite() {
		return nil, errors.New("optimizers: Newton cannot honor Problem.Prox or Problem.Set; use Nesterov or GradientDescent")
	}
	n := &newton{run: r, line: newLine(r)}
	if r.problem.Hess != nil || r.problem.HessAt == nil && r.dim <= 100 {
		n.solver = newDenseSolver(r)
	} else {
		n.solver = newConjugateSolver(r)
	}
	return n, nil
}

// A newtonSolver stores a descent direction close to −H⁻¹∇f in dir.
type newtonSolver interface {
	solve(dir []float64, at *Point) error
}

type newton struct {
	run    *Run
	line   *Line
	solver newtonSolver
}

func (n *newton) Step(at *Point) (float64, error) {
	line := n.line
	if err := n.solver.solve(line.dir, at); err != nil {
		return 0, err
	}
	line.Guess = 1
	err := errNoStep
	if slope := kernel.Dot(line.dir, at.Grad); slope < 0 && finite(slope) {
		err = line.follow(at, Wolfe{})
	}
	if errors.Is(err, errNoStep) {
		kernel.Scale(line.dir, -1, at.Grad)
		line.Guess = firstStep(at, line.dir)
		err = line.follow(at, Wolfe{})
	}
	if err != nil {
		return 0, err
	}
	line.commit(at)
	return line.Last, nil
}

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
	if err := s.run.hessian(s.hess.Data, at); err != nil {
		return err
	}
	fill(dir, 0)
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
	for ; tau < 1e20 && largest > 0 && finite(largest); tau = max(4*tau, 1e-12) {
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
	fill(dir, 0)
	fill(s.search, 0)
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
