package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/certify"
	"github.com/descent/descent/train/internal/hessian"
)

// A Solution is an optimizer's result. Its Gap is a proven bound or +Inf, and its Grad the
// Lagrangian's minimum-norm subgradient.
type Solution struct {
	optimizers.Result
	// Algorithm is the one that ran, unless the run had a Method.
	Algorithm Algorithm
	// Coefficients are X in the file's units, with more digits than converting it would give.
	Coefficients []float64
	// Separating lists the inputs along which F falls for ever, if it has no minimum.
	Separating  []int
	Dependences []hessian.Dependence
	// Optimum is nil unless a smooth fit converged.
	Optimum *hessian.Optimum
}

// A Keeper saves runs as they go, and carries on from saved ones.
type Keeper interface {
	// Keep is called before each run. If the run is exact, the optimizer's snapshot is its
	// whole state; otherwise it can only start again from a saved point, put in start.
	Keep(run *optimizers.Options, start []float64, exact bool) error
}

// Solve minimises p with run.Method from zero or, if that is nil, with p.Algorithm. run.Tol is
// the relative accuracy wanted of the coefficients. An unfinished run is no error: the solution's
// status says how it ended. Constraints that contradict each other give optimizers.ErrInfeasible.
func Solve(p Problem, run optimizers.Options) (s Solution, err error) {
	switch err = p.checkFeasible(); {
	case err != nil:
		return s, err
	case p.ByClass():
		return solveEachClass(p, run)
	case p.grouped():
		s, err = solveGroups(p, run)
	case run.Method != nil:
		s, err = solveByMethod(p, run)
	default:
		s, err = solveByAlgorithm(p, run)
	}
	if p.X.Rows().Context.Err() != nil && s.X != nil {
		err = nil // the result stands, and the caller sees the interruption
	}
	if s.Status == optimizers.Converged {
		s.Reason = convergedReason(&s.Result)
	}
	return s, err
}

func solveByAlgorithm(p Problem, run optimizers.Options) (Solution, error) {
	s, err := newSolver(&p)
	if err != nil {
		return Solution{}, err
	}
	algorithm := s.choose()
	if algorithm == Exact {
		return s.solveExactly(run)
	}
	origin, err := p.recentre()
	if origin.moved() && err == nil {
		s, err = newSolver(&p)
	}
	if err != nil {
		return Solution{}, err
	}
	solution := Solution{Algorithm: algorithm}
	if solution.Dependences, err = s.holdRedundant(); err != nil {
		return Solution{}, err
	}
	start, err := s.start(origin, &run)
	if err != nil {
		return Solution{}, err
	}
	separation := p.watchSeparation(&run)
	capped := algorithm == PreconditionedLBFGS && p.Algorithm == "" && run.MaxIter == 0
	if capped {
		run.MaxIter = lbfgsIterations
	}
	if solution.Result, err = s.minimize(algorithm, start, run); solution.Status == optimizers.Failed {
		return Solution{}, err
	}
	if capped && solution.Status == optimizers.IterationLimit {
		solution.Status = optimizers.Stalled // so that Newton's method finishes it
	}
	if solution.Separating, err = separation.finish(&solution.Result); solution.Separating == nil && err == nil {
		err = s.conclude(&solution)
	}
	solution.Coefficients = p.inFileUnits(solution.X)
	if theta := solution.X; solution.Status == optimizers.Converged && p.Smooth() && s.smoothing == nil {
		solution.Optimum = &hessian.Optimum{Model: p.Model, Theta: theta}
	}
	solution.X = origin.restore(solution.X)
	return solution, err
}

// conclude makes the last point of a run feasible and bounds its gap. If the run ended without
// a proof, Newton's method carries on in an auxiliary solve: the dual point at the optimum bounds min F from
// below, however far away the run ended. A run that had stalled takes that better point too.
func (s *solver) conclude(r *Solution) (err error) {
	if r.Status == optimizers.Interrupted {
		r.X, err = s.nearest(r.X)
		return err
	}
	if r.Status != optimizers.Converged {
		if err := s.finish(r); err != nil {
			return err
		}
	}
	if s.Loss.Traits().Kinked && r.Status == optimizers.Converged {
		r.Grad = s.test.subgradient
	} else if r.Grad != nil {
		r.Grad = s.subgradient(&r.Result)
	}
	return nil
}

func (s *solver) finish(r *Solution) (err error) {
	tol, algorithm := s.test.tol, s.newtonAlgorithm()
	s.test.eager = true
	best, _ := s.minimize(algorithm, r.X, optimizers.Options{Tol: min(tol, finishingTol), MaxIter: finishingIterations})
	s.test.tol = tol
	if r.Status == optimizers.Stalled || r.Status == optimizers.Infeasible { // which checkFeasible has ruled out
		best.Iterations, best.Evaluations = best.Iterations+r.Iterations, best.Evaluations+r.Evaluations
		if best.Status != optimizers.Converged && best.Status != optimizers.Interrupted {
			best.Status, best.Reason = optimizers.Stalled, fmt.Sprintf("stalled: rounding decides the steps, after %d iterations", best.Iterations)
		}
		if r.Result, r.Algorithm = best, algorithm; best.Status == optimizers.Converged {
			return nil
		}
	}
	if r.X, err = s.nearest(r.X); err != nil {
		return err
	}
	r.Grad = make([]float64, len(r.X))
	if r.F, err = s.value(r.Grad, r.X); err != nil {
		return err
	}
	r.Gap = s.test.bound(r.X, r.F)
	s.test.settleStall(&r.Result)
	return nil
}

// subgradient returns the Lagrangian's minimum-norm subgradient at a result, with the last step's multipliers.
func (s *solver) subgradient(r *optimizers.Result) []float64 {
	at := *cmp.Or(s.test.step, new(optimizers.NewtonStep))
	at.X, at.Grad = r.X, r.Grad
	return certify.Subgradient(&s.Model, s.box, &at)
}

// holdRedundant keeps at zero each unpenalised input that is a combination of those before it.
func (s *solver) holdRedundant() ([]hessian.Dependence, error) {
	if !s.Smooth() || s.WeakestRidge() > 0 {
		return nil, nil
	}
	dependences, err := s.Dependences()
	if dependences != nil {
		s.box.Upper = slices.Repeat([]float64{math.Inf(1)}, s.Size())
		s.box.Lower = slices.Repeat([]float64{math.Inf(-1)}, s.Size())
	}
	for _, d := range dependences {
		clear(s.box.Lower[d.Redundant*s.Outputs:][:s.Outputs])
		clear(s.box.Upper[d.Redundant*s.Outputs:][:s.Outputs])
	}
	return dependences, err
}

func convergedReason(r *optimizers.Result) string {
	if math.IsInf(r.Gap, 0) {
		return "converged: a Newton step would hardly move the coefficients, but this loss allows no bound to be proven"
	}
	return fmt.Sprintf("converged: within %.1g of the best possible", roundUp(r.Gap))
}

// roundUp returns x rounded up to one digit, so that a printed bound is still a bound.
func roundUp(x float64) float64 {
	if x == 0 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	return math.Ceil(x/unit) * unit
}
