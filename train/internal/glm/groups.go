package glm

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// grouped reports whether F has a group lasso. Its loss must then be smooth, with no constraints,
// and its Hessian small enough to factor.
func (p *Problem) grouped() bool { return p.Penalty.Groups != nil && p.Penalty.HasL1() }

func solveGroups(p Problem, run optimizers.Options) (Solution, error) {
	s, err := newSolver(&p)
	if err != nil {
		return Solution{}, err
	}
	start, err := s.nullModel()
	if p.Start != nil {
		start = slices.Clone(p.Start)
	}
	if err == nil && p.Keeper != nil {
		err = p.Keeper.Keep(&run, start, false)
	}
	if err != nil {
		return Solution{}, err
	}
	solution := Solution{Algorithm: ProximalNewton}
	if solution.Result, err = s.minimizeGroups(start, run); solution.Status == optimizers.Failed {
		return Solution{}, err
	}
	s.test.settleStall(&solution.Result)
	solution.Coefficients, solution.Grad = p.inFileUnits(solution.X), s.test.subgradient
	return solution, nil
}

// minimizeGroups runs proximal Newton, whose subproblem is a groupQuadratic.
func (s *solver) minimizeGroups(start []float64, run optimizers.Options) (optimizers.Result, error) {
	s.test.restart(s, run.Tol)
	steps := &groupSteps{solver: s}
	run.Method = steps
	return optimizers.Minimize(s.X.Rows().Context, optimizers.Problem{
		Eval: func(grad, theta []float64) (float64, error) {
			f, err := s.eval(grad, theta)
			return f + s.Penalty.GroupLasso(theta), err
		},
		Residual: steps.residualAt,
		Gap:      func(_, _ []float64, _ float64) (float64, error) { return s.test.gap, nil },
	}, start, run)
}

type groupSteps struct {
	*solver
	hessian  *optimizers.Hessian
	target   []float64 // the subproblem's solution
	decrease float64   // that it predicts
}

func (g *groupSteps) residualAt(theta, grad []float64, f float64) (_ float64, err error) {
	if g.hessian == nil || !g.Constant() {
		if g.hessian, err = g.estimator.Hessian(theta, nil, 0); err != nil {
			return 0, err
		}
	}
	n := len(theta)
	q := groupQuadratic{Problem: g.Problem, h: kernel.Matrix{Data: g.hessian.Matrix, Rows: n, Cols: n, Stride: n}, y: slices.Clone(theta), slope: slices.Clone(grad)}
	g.decrease, g.target = q.minimize(), q.y
	step := &optimizers.NewtonStep{X: theta, Grad: grad, F: f, Step: make([]float64, n), Decrease: g.decrease}
	kernel.Sub(step.Step, g.target, theta)
	t, distance := &g.test, g.relative(step.Step, theta)
	allowed := t.allowed(theta, f)
	if t.step, t.gap = step, math.Inf(1); t.rough || g.decrease > allowed {
		return max(distance, min(1, g.decrease/math.Abs(f))), nil
	}
	err = t.prove(step)
	if g.decrease <= g.rounding(theta, f) {
		distance = 0
	}
	return t.residual(distance, allowed), err
}

// Start implements [optimizers.Method], with Armijo's backtracking.
func (g *groupSteps) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	const armijo, shortest = 1e-4, 1e-10
	return optimizers.StepFunc(func(at *optimizers.Point) (float64, error) {
		from, f := slices.Clone(at.X), at.F()
		for share := 1.0; share > shortest && !slices.Equal(from, g.target); share /= 2 {
			kernel.Scale(at.X, share, g.target)
			kernel.Axpy(at.X, 1-share, from)
			if err := run.Evaluate(at); err != nil || at.F() <= f-armijo*share*g.decrease+g.roundingError(from, f) {
				return share, err
			}
		}
		return 0, fmt.Errorf("%w: rounding decides the steps", optimizers.ErrStalled)
	}), nil
}
