package glm

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/certify"
	"github.com/descent/descent/train/internal/hessian"
)

// solveExactly solves the normal equations of least squares or ridge regression. The graph's
// gradient there gives the proof, and any further Newton step only refines away rounding.
func (s *solver) solveExactly(run optimizers.Options) (solution Solution, err error) {
	factor, start, err := s.NormalEquations()
	if err == nil {
		_, err = s.nullModel()
	}
	if err == nil && s.Keeper != nil {
		err = s.Keeper.Keep(&run, slices.Clone(start), false)
	}
	if err != nil {
		return solution, err
	}
	s.test.restart(s, run.Tol)
	steps := &exactSteps{stoppingTest: &s.test, factor: factor, step: make([]float64, len(start))}
	run.Method = steps
	problem := optimizers.Problem{Eval: s.eval, Residual: steps.residualAt, Gap: func(_, _ []float64, _ float64) (float64, error) { return s.test.gap, nil }}
	if solution.Result, err = optimizers.Minimize(s.X.Rows().Context, problem, start, run); solution.Status == optimizers.Failed {
		return Solution{}, err
	}
	s.test.settleStall(&solution.Result)
	solution.Algorithm, solution.Dependences, solution.Coefficients = Exact, factor.Dependences(), s.inFileUnits(solution.X)
	if solution.Status != optimizers.Converged {
		return solution, nil
	}
	solution.Optimum = &hessian.Optimum{Model: s.Model, Theta: solution.X, Whole: factor}
	const wellConditioned = 1e-6
	if s.small() || factor.SmallestPivot() < wellConditioned {
		return solution, s.refine(solution.Coefficients, factor, kernel.MaxAbs(solution.X))
	}
	return solution, nil
}

// exactSteps takes whole Newton steps for as long as they shrink.
type exactSteps struct {
	*stoppingTest
	factor   *hessian.Factor
	step     []float64
	decrease float64
}

func (e *exactSteps) residualAt(theta, grad []float64, f float64) (float64, error) {
	kernel.Scale(e.step, -1, grad)
	e.factor.Solve(e.step)
	e.decrease = math.Abs(kernel.Dot(e.step, grad))
	// F is its own quadratic model, so the gap is half the decrease. The margin covers the factor's rounding.
	e.accept(theta, f, certify.Proof{Gap: min(0.51*e.decrease, f)})
	return e.residual(e.relative(e.step, theta), e.allowed(theta, f)), nil
}

func (e *exactSteps) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	last := math.Inf(1)
	return optimizers.StepFunc(func(at *optimizers.Point) (float64, error) {
		if !(e.decrease < last/2) {
			return 0, fmt.Errorf("%w: rounding decides the steps", optimizers.ErrStalled)
		}
		last = e.decrease
		kernel.Axpy(at.X, 1, e.step)
		return 1, run.Evaluate(at)
	}), nil
}
