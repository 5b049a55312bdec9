// Package optimizers minimises functions of many variables.
//
// [Minimize] needs only a function and a starting point. Its [Result] says how the run
// ended, and slow progress is never called convergence. [LeastSquares] fits residuals, and
// gives the parameters' standard errors.
//
// # Problems
//
// A [Problem] can also give gradients, curvature and [Batches]; a penalty ([L1],
// [ElasticNet]); a set ([Box], [Ball], [L1Ball], [Simplex], [Halfspace], [Polytope]); and
// constraints ([Inequality], [Equality], [Inside]).
//
// # Methods
//
// [Options] can name a method in place of the one that is chosen: [LBFGS], [Newton],
// [Nesterov], [GradientDescent] with any [Search], [Subgradient], or for minibatches
// [Adam], [SGD] and [AdaGrad].
//
// # Looking at a function
//
// [Gradient], [DirectionalDerivative], [CheckGradient], [CheckConvexity], [Smoothness] and
// [PowerMethod] work outside any run.
//
// # Adding to the package
//
// [Set] and [Penalty] are small interfaces. A [Search] tries steps along a [Line]. A
// [Method] starts a [Stepper], which moves a [Point] and reaches the problem through a [Run].
// Nothing else needs those types.
package optimizers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/descent/descent/internal/kernel"
)

// Minimize searches for a minimum of p from x0, which it does not change.
//
// The error is nil only if the status is Converged or Completed. Whatever the
// error, the result holds the best point that was reached.
func Minimize(ctx context.Context, p Problem, x0 []float64, opts Options) (Result, error) {
	d := newDriver(ctx, p, x0, opts)
	err := d.start()
	for err == nil {
		if err = d.ending(); err == nil {
			err = d.step()
		}
		if errors.Is(err, ErrStalled) {
			err = d.retryStall(err)
		}
	}
	return d.result(err)
}

// The two good endings travel as errors until the result is made.
var (
	errConverged = errors.New("converged")
	errCompleted = errors.New("completed")
)

// An iterate is a point and its measures of optimality.
type iterate struct {
	Point
	residual, gap float64
	shortfall
	multipliers []float64
}

func (it *iterate) set(other *iterate) {
	it.Point.set(&other.Point)
	it.residual, it.gap, it.shortfall = other.residual, other.gap, other.shortfall
	copy(it.multipliers, other.multipliers)
}

// driver owns the loop of one run.
type driver struct {
	*Run
	stepper               Stepper
	multipliers           *multipliers // nil without Problem.Constraints
	at, best              iterate
	progress              progress
	converged             bool      // the best point meets a tolerance
	lowerNearby           bool      // at the last point that looked stationary, F fell nearby
	slope, lagrangianGrad []float64 // scratch for slopeAt
	began                 time.Time
}

func newDriver(ctx context.Context, p Problem, x0 []float64, opts Options) *driver {
	d := &driver{Run: newRun(ctx, p, x0, opts), began: time.Now()}
	d.secondOrder = newSecondOrderCheck(d.Run)
	d.settle()
	d.progress.reference = new(Point)
	for _, it := range []*iterate{&d.at, &d.best} {
		*it = iterate{Point: Point{X: slices.Clone(x0), Smooth: math.NaN()}, residual: math.NaN(), gap: math.Inf(1)}
		if n := len(p.Constraints); n > 0 {
			it.multipliers = make([]float64, n)
		}
	}
	return d
}

// allocate makes room for what it takes to test iterates. A run on minibatch losses alone tests none, and may be large.
func (d *driver) allocate() {
	if d.batchLossOnly() {
		d.typical = nil
		return
	}
	d.progress.reference = d.NewPoint()
	d.addGradientRoom(&d.at.Point)
	d.addGradientRoom(&d.best.Point)
	if d.problem.composite() {
		d.slope = d.vector()
	}
}

func (d *driver) start() error {
	if err := cmp.Or(d.problem.check(d.at.X), d.options.check(&d.problem)); err != nil {
		return err
	}
	if err := d.startStepper(); err != nil {
		return err
	}
	d.allocate()
	if d.options.Resume != nil {
		return d.restore(d.options.Resume)
	}
	if err := d.project(d.at.X); err != nil {
		return err
	}
	copy(d.best.X, d.at.X)
	if err := d.evaluateStart(); err != nil {
		return err
	}
	d.startF, d.startSlope = d.at.F(), kernel.MaxAbs(d.at.Grad)
	d.tol = d.firstTol()
	d.progress.begin(&d.at, d.reach(kernel.MaxAbs(d.at.X)))
	d.best.set(&d.at)
	return d.conclude(0)
}

func (d *driver) startStepper() (err error) {
	if _, takesThem := d.options.Method.(AugmentedLagrangian); takesThem || len(d.problem.Constraints) == 0 {
		d.stepper, err = d.options.Method.Start(d.Run)
		return err
	}
	l, err := startLagrangian(d.Run)
	if err == nil {
		d.stepper, d.multipliers, d.lagrangianGrad = l, l.multipliers, d.vector()
	}
	return err
}

func (d *driver) evaluateStart() error {
	if d.batchLossOnly() {
		return nil
	}
	if err := d.Evaluate(&d.at.Point); err != nil {
		return err
	}
	if !d.at.finite() {
		return fmt.Errorf("optimizers: at the starting point %s; start where F and its gradient are finite", d.at.flaw())
	}
	if err := d.measure(&d.at); err != nil || kernel.Finite(d.at.violation) {
		return err
	}
	return errors.New("optimizers: at the starting point a constraint is not finite; start where it is")
}

// batchLossOnly reports whether the run sees minibatch losses only.
func (d *driver) batchLossOnly() bool {
	_, stochastic := d.stepper.(*epochs)
	return stochastic && d.options.BatchLossOnly
}

func (d *driver) step() error {
	before := d.evaluations
	size, err := d.stepper.Step(&d.at.Point)
	if err != nil {
		return err
	}
	d.iteration++
	if err := d.checkStep(size, d.evaluations > before); err != nil {
		return err
	}
	if !d.batchLossOnly() {
		if err := d.measure(&d.at); err != nil {
			return err
		}
	}
	d.progress.note(&d.at)
	return d.conclude(size)
}

// retryStall gives a run that has stalled on plain differences a second chance on precise ones.
func (d *driver) retryStall(stall error) error {
	if !d.plainDifferences() || d.batchLossOnly() {
		return stall
	}
	d.progress.idle = 0
	d.at.set(&d.best)
	if err := d.refineDifferences(); err != nil || !d.at.finite() {
		return cmp.Or(err, stall)
	}
	d.best.set(&d.at)
	return nil
}

func (r *Run) plainDifferences() bool { return r.differencer != nil && !r.differencer.precise }

// refineDifferences turns to precise differences, from the current point on.
func (d *driver) refineDifferences() error {
	d.differencer.precise = true
	return cmp.Or(d.addGradient(&d.at.Point), d.measure(&d.at))
}

// checkStep vets the point that a stepper has left.
func (d *driver) checkStep(size float64, evaluated bool) error {
	at, start := &d.at, &d.best
	switch {
	case !kernel.AllFinite(at.X):
		return fmt.Errorf("%w: a step of size %.3g took x out of the finite numbers", ErrDiverged, size)
	case !at.finite():
		return cmp.Or(d.checkInSet(at.X), fmt.Errorf("%w: a step of size %.3g led to where %s", ErrDiverged, size, at.flaw()))
	case !evaluated && d.iteration == 1 && at.F() == start.F() && !slices.Equal(at.X, start.X):
		return fmt.Errorf("optimizers: %s moved the point without evaluating it; its steps must call Run.Evaluate", d.methodName())
	}
	return nil
}

// conclude tests a new iterate, keeps it if it is the best, and shows it to the observer.
func (d *driver) conclude(size float64) error {
	converged, err := d.meetsTolerance()
	d.converged = converged
	if converged || d.batchLossOnly() || d.improved() {
		d.best.set(&d.at)
	}
	if err != nil {
		return err
	}
	if err = d.observe(size); converged && errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

func (d *driver) observe(size float64) error {
	if d.options.Observer == nil {
		return nil
	}
	gradientNorm := math.NaN()
	if !math.IsNaN(d.at.residual) {
		gradientNorm = kernel.MaxAbs(d.at.Grad)
	}
	return d.options.Observer(Record{
		Iteration: d.iteration, X: d.at.X, F: d.at.F(), Residual: d.at.residual, Gap: d.at.gap,
		Limit:        min(d.options.MaxIter, cmp.Or(d.options.Epochs, math.MaxInt)),
		GradientNorm: gradientNorm, Step: size, Evaluations: d.evaluations, Elapsed: time.Since(d.began), driver: d,
	})
}

// ending returns the reason to stop before the next step, if there is one.
func (d *driver) ending() error {
	switch {
	case d.converged:
		return errConverged
	case d.progress.unbounded(d.at.F()):
		return fmt.Errorf("%w: F falls without end, from %.3g to %.3g", ErrDiverged, d.startF, d.at.F())
	case d.options.Epochs > 0 && d.iteration >= d.options.Epochs:
		return cmp.Or(d.checkDivergence(), errCompleted)
	case d.iteration >= d.options.MaxIter:
		return cmp.Or(d.checkDivergence(), ErrIterationLimit)
	case d.ctx.Err() != nil:
		return d.ctx.Err()
	}
	if _, ok := d.stepper.(Noisy); ok {
		return nil
	}
	return d.checkProgress()
}
