package glm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
	"github.com/descent/descent/train/internal/minibatch"
)

// Minibatches says how a run's Method may sample the rows.
type Minibatches struct {
	Size int
	Seed uint64
	// FromMean starts from the best fit of the intercept alone, and not from zero.
	FromMean bool
	// Untested runs the whole budget without the cost of testing for convergence. The
	// gap is still bounded at the end.
	Untested bool
}

// A reference is the optimum as Newton's method finds it in an auxiliary solve. A method that has no
// curvature of its own is measured against that.
type reference struct {
	*solver
	optimum []float64 // nil until it is needed
	// Once the gap is small the optimum is sought again from the method's point, since there may
	// be many. These count the points that have been tested, and when that is next due.
	tested, due int
}

// solveByMethod runs a method that was asked for.
func solveByMethod(p Problem, run optimizers.Options) (Solution, error) {
	s, err := newSolver(&p)
	if err != nil {
		return Solution{}, err
	}
	ref := &reference{solver: s}
	s.test.restart(s, run.Tol)
	problem, err := ref.problem(&run)
	if err != nil {
		return Solution{}, err
	}
	start, err := s.methodStart()
	if err == nil && p.Keeper != nil {
		err = p.Keeper.Keep(&run, start, true)
	}
	if err != nil {
		return Solution{}, err
	}
	separation := p.watchSeparation(&run)
	var solution Solution
	if solution.Result, err = optimizers.Minimize(p.X.Rows().Context, problem, start, run); solution.Status == optimizers.Failed {
		return Solution{}, err
	}
	solution.Coefficients = p.inFileUnits(solution.X)
	if solution.Separating, err = separation.finish(&solution.Result); solution.Separating != nil || err != nil {
		return solution, err
	}
	return solution, ref.conclude(&solution)
}

func (s *solver) methodStart() (start []float64, err error) {
	if start, err = s.nullModel(); err != nil {
		return nil, err
	}
	if !s.Minibatches.FromMean {
		clear(start)
	}
	if start, err = s.nearest(start); err != nil || s.Constraints == nil || !s.Loss.Traits().LogLink {
		return start, err
	}
	means, err := s.predictionMeans(start)
	if means.overflowing > 0 {
		return nil, ErrOverflow
	}
	return start, err
}

// problem offers the method all that it may use.
func (r *reference) problem(run *optimizers.Options) (optimizers.Problem, error) {
	plain, gap := r.Model, math.Inf(1)
	plain.Smoothed = nil
	problem := optimizers.Problem{
		Eval: r.eval, Unit: r.Unit, Prox: r.l1(),
		Batches: minibatch.Offer(r.risk, r.X.Batches(r.Minibatches.Size, r.Minibatches.Seed), r.setPenalty),
		Gap:     func(_, _ []float64, _ float64) (float64, error) { return gap, nil },
		Residual: func(theta, _ []float64, f float64) (residual float64, err error) {
			residual, gap, err = r.measure(theta, f)
			return residual, err
		},
		HessAt: func(theta []float64) (optimizers.Operator, error) {
			theta = slices.Clone(theta)
			return func(dst, v []float64) error { return plain.Times(dst, theta, v) }, nil
		},
	}
	if r.Size() <= r.X.Squarable(hessian.MostFactored/2) {
		problem.Hess, problem.HessAt = plain.Matrix, nil
	}
	if r.Minibatches.Untested {
		run.Tol, problem.Gap = math.SmallestNonzeroFloat64, nil
		problem.Residual = func(_, slope []float64, _ float64) (float64, error) {
			return max(kernel.MaxAbs(slope), 2*math.SmallestNonzeroFloat64), nil
		}
	}
	r.confine(&problem)
	if run.Method != (optimizers.GradientDescent{Search: optimizers.InverseSmoothness{}}) || math.IsInf(r.Loss.Traits().MaxCurvature, 1) {
		return problem, nil
	}
	beta, err := r.smoothness()
	run.Method = optimizers.GradientDescent{Search: optimizers.Fixed(1 / cmp.Or(beta, 1))}
	return problem, err
}

// smoothness returns β, which bounds the Hessian everywhere: the top eigenvalue of XᵀX at the
// loss's greatest curvature, plus the penalty's. The curvature at the start may be far lower.
func (p *Problem) smoothness() (float64, error) {
	squares := hessian.NewEstimator(&hessian.Model{X: p.X, Loss: family.Squared{}, Outputs: 1})
	gram, err := squares.LossOperator(p.X.Inputs() <= p.X.Squarable(hessian.MostFactored/2))
	if err != nil {
		return 0, err
	}
	top, _, err := optimizers.PowerMethod(p.X.Rows().Context, func(dst, v []float64) error {
		err := gram(dst, v)
		kernel.Scale(dst, p.Loss.Traits().MaxCurvature, dst)
		p.Penalty.AddTimes(dst, v)
		return err
	}, p.X.Inputs())
	return top, err
}

// seek finds an optimum from a point, or from the null model if that is nil. A user's loss with a
// kink has no Newton's method, and so no reference.
func (r *reference) seek(from []float64) (err error) {
	if r.Loss.Traits().Kinked && r.smoothing == nil {
		r.optimum = make([]float64, r.Size())
		return nil
	}
	if from == nil {
		if from, _, err = r.NullModel(); err == nil {
			from, err = r.withinBounds(from, r.box)
		}
		if err != nil {
			return err
		}
	}
	before := r.test
	r.test.eager = true
	result, _ := r.minimize(r.newtonAlgorithm(), from, optimizers.Options{Tol: min(before.tol/100, finishingTol), MaxIter: finishingIterations})
	if r.optimum, r.test.tol = result.X, before.tol; before.lowerBound > r.test.lowerBound {
		r.test.lowerBound, r.test.lowerBoundError = before.lowerBound, before.lowerBoundError
	}
	return r.X.Rows().Context.Err()
}

// proveAt returns the gap at a point near the optimum. Where rounding blurs the difference of
// their values, a proof from the point's own Newton step is the sharper.
func (r *reference) proveAt(theta []float64, f float64) float64 {
	before, bound := r.test, r.test.bound(theta, f)
	if f-before.lowerBound > bound/2+before.allowed(theta, f) || r.newtonAlgorithm() != ProximalNewton {
		return bound
	}
	r.test.eager = true
	stop := func(optimizers.Record) error { return optimizers.ErrStop }
	result, _ := r.minimize(ProximalNewton, theta, optimizers.Options{Tol: before.tol, Observer: stop})
	r.test = before
	return min(bound, result.Gap)
}

// measure returns the residual and the gap of a method's point.
func (r *reference) measure(theta []float64, f float64) (residual, gap float64, err error) {
	if r.optimum == nil {
		if err := r.seek(nil); err != nil {
			return 0, 0, err
		}
	}
	distance := func() float64 {
		step := make([]float64, len(theta))
		kernel.Sub(step, r.optimum, theta)
		return r.relative(step, theta)
	}
	t := &r.test
	allowed := t.allowed(theta, f)
	near := t.bound(theta, f) <= allowed
	if r.tested++; near && r.tested >= r.due && distance() > 1e3*t.tol {
		r.due, err = 2*r.tested, r.seek(theta)
	}
	if t.gap = t.bound(theta, f); t.gap > allowed && err == nil && distance() <= t.tol {
		t.gap = r.proveAt(theta, f)
	}
	switch {
	case r.Loss.Traits().Kinked: // the optimum is seldom one point
		return t.residual(0, allowed), t.gap, err
	case t.unprovable():
		return distance(), t.gap, err
	}
	return t.residual(distance(), allowed), t.gap, err
}

func (r *reference) conclude(s *Solution) (err error) {
	if s.Status == optimizers.Interrupted {
		return nil
	}
	if r.optimum == nil {
		if err := r.seek(nil); err != nil {
			return err
		}
	}
	if s.Gap = min(s.Gap, r.test.bound(s.X, s.F)); s.Status == optimizers.Stalled {
		s.Gap = r.proveAt(s.X, s.F)
	}
	r.test.settleStall(&s.Result)
	if r.Minibatches.Untested && s.Iterations > 0 && (s.Status == optimizers.Completed || s.Status == optimizers.Stalled) {
		s.Status, s.Reason = optimizers.Completed, fmt.Sprintf("completed after iteration %d", s.Iterations)
	}
	if s.Grad != nil {
		s.Grad = r.subgradient(&s.Result)
	}
	if !r.Smooth() || r.WeakestRidge() > 0 || r.smoothing != nil {
		return nil
	}
	if s.Status == optimizers.Converged {
		s.Optimum = &hessian.Optimum{Model: r.Model, Theta: s.X}
	}
	s.Dependences, err = r.Dependences()
	return err
}
