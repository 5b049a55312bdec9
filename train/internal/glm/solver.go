package glm

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
)

// An Algorithm is a method that uses the structure of a linear model.
type Algorithm string

// The algorithms, by the names that a summary gives.
const (
	Exact               Algorithm = "exact"
	ProximalNewton      Algorithm = "proximal-newton"
	PreconditionedLBFGS Algorithm = "preconditioned-lbfgs"
	AugmentedLagrangian Algorithm = "augmented-lagrangian"
)

// A solver runs those algorithms on one problem.
type solver struct {
	*objective
	box       optimizers.Box // the constraints' bounds, and redundant inputs held at zero
	estimator *hessian.Estimator
	smoothing *smoothing // nil unless the loss is piecewise linear-quadratic
	test      stoppingTest
}

// newSolver takes over p.
func newSolver(p *Problem) (*solver, error) {
	o, err := newObjective(p, p.Loss)
	if err != nil {
		return nil, err
	}
	return o.newSolver()
}

func (o *objective) newSolver() (s *solver, err error) {
	s = &solver{objective: o, box: o.Problem.box()}
	if form, ok := family.PiecewiseOf(o.Loss); ok && !o.unsmoothed {
		if s.smoothing, err = newSmoothing(o.Problem, form); err != nil {
			return nil, err
		}
		o.Smoothed = s.smoothing
	}
	s.estimator = hessian.NewEstimator(&o.Model)
	s.estimator.MayShift = func(j int) bool {
		return o.Penalty.L1[j] > 0 && o.Penalty.Groups == nil || o.Constraints.hasBreakpoint(j)
	}
	s.test.polishes = s.small() && (s.Size() <= fewParameters || !s.estimator.FactorTooCostly())
	if s.smoothing != nil {
		s.smoothing.exact = s.test.polishes
	}
	return s, nil
}

// choose returns the problem's algorithm, or else the fastest.
func (s *solver) choose() Algorithm {
	switch {
	case s.newtonAlgorithm() == AugmentedLagrangian:
		return AugmentedLagrangian
	case s.Algorithm == Exact && s.Size() > s.X.Squarable(hessian.MostFactored):
		return ProximalNewton
	case s.Algorithm != "":
		return s.Algorithm
	case s.Smooth() && s.Constant() && s.estimator.WorthFactoring():
		return Exact
	case s.Smooth() && s.WeakestRidge()*s.X.Weight >= ampleRidge && s.estimator.FactorTooCostly() && !s.estimator.Quantises():
		return PreconditionedLBFGS
	}
	return ProximalNewton
}

// newtonAlgorithm returns the simpler of the two that can take the problem's kinks and constraints.
func (s *solver) newtonAlgorithm() Algorithm {
	if s.smoothing != nil || !s.Constraints.OnlyBounds() {
		return AugmentedLagrangian
	}
	return ProximalNewton
}

// minimize runs an algorithm other than Exact from a start within the bounds.
func (s *solver) minimize(algorithm Algorithm, start []float64, run optimizers.Options) (optimizers.Result, error) {
	s.test.restart(s, run.Tol)
	if s.Outputs > 1 && s.Smooth() {
		start = s.centred(start)
	}
	problem := optimizers.Problem{Eval: s.eval, Unit: s.Unit, Prox: s.l1(), Curvature: s.estimator, Certify: s.test.ofNewtonStep}
	if s.box.Lower != nil {
		problem.Set = s.box
	}
	switch algorithm {
	case PreconditionedLBFGS:
		run.Method = optimizers.LBFGS{Memory: s.lbfgsMemory()}
		s.precondition(&problem)
	case AugmentedLagrangian:
		problem.Constraints = s.Constraints.joint(s.Outputs)
		run.Method, run.ConstraintTol = s.augmentedLagrangian(run.Tol)
	default:
		if run.Method == nil {
			run.Method = optimizers.ProximalNewton{}
		}
	}
	if s.smoothing != nil {
		problem.Smoothing, problem.Curvature = s.smoothing, dampedCurvature{s.estimator, s.smoothing}
		if err := s.smoothing.begin(start); err != nil {
			return optimizers.Result{X: start, F: math.NaN(), Gap: math.Inf(1), Status: optimizers.Interrupted, Reason: err.Error()}, err
		}
	}
	return optimizers.Minimize(s.X.Rows().Context, problem, start, run)
}

// augmentedLagrangian returns the method and its tolerance for the constraints. A rough fit needs them
// only roughly, and starts from the multipliers of the fit before it.
func (s *solver) augmentedLagrangian(tol float64) (m optimizers.AugmentedLagrangian, violation float64) {
	if !s.test.rough {
		return m, constraintTol
	}
	if last := s.test.step; last != nil {
		m.Multipliers = last.Multipliers
	}
	return m, tol / 10
}

// centred shifts each penalised input's parameters to a sum of zero. Softmax's loss stays the same and
// its penalty can only fall, and no step would do it, as the Hessian is all but singular that way.
func (s *solver) centred(theta []float64) []float64 {
	theta = slices.Clone(theta)
	for _, j := range s.Inputs(s.Penalty.Covers) {
		own := theta[j*s.Outputs:][:s.Outputs]
		kernel.Standardize(own, own, kernel.Sum(own)/float64(s.Outputs), 1)
	}
	return theta
}

// lbfgsMemory returns how many steps L-BFGS keeps. With very many parameters they would take more
// time and room than the table, and beside a preconditioner a few do nearly as well.
func (p *Problem) lbfgsMemory() int {
	const fewest, most = 2, 10
	return min(max(p.SpareValues()/(2*p.Size()), fewest), most)
}

// precondition gives L-BFGS a preconditioner, which follows the curvature while that changes.
func (s *solver) precondition(problem *optimizers.Problem) {
	const wait, drift = 6, 0.3 // in iterations, and as a share of the coefficients
	var inverse optimizers.Operator
	var takenAt []float64
	step, age := make([]float64, s.Size()), 0
	problem.Certify, problem.Precondition = nil, func(dst, v []float64) error { return inverse(dst, v) }
	problem.Gap = func(_, _ []float64, _ float64) (float64, error) { return s.test.gap, nil }
	problem.Residual = func(theta, grad []float64, f float64) (_ float64, err error) {
		for i := range takenAt {
			step[i] = theta[i] - takenAt[i]
		}
		if age++; inverse == nil || age > wait && !s.Constant() && s.relative(step, theta) > drift {
			if inverse, err = s.estimator.Preconditioner(theta, age); err != nil {
				return 0, err
			}
			takenAt, age = slices.Clone(theta), 0
		}
		if err := inverse(step, grad); err != nil {
			return 0, err
		}
		return s.test.ofGradient(theta, grad, step, f)
	}
}
