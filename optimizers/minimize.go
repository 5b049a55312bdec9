// Package optimizers minimises functions of many variables.
//
// [Minimize] needs only a function and a starting point. A [Problem] can also
// give gradients, curvature, minibatches, penalties and constraints, and
// [Options] can name a [Method]. The result says honestly how the run ended.
package optimizers

import (
	"context"
	"errors"
	"fmt"
	"math"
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
	}
	return d.result(err)
}

// The two good endings travel as errors until the result is made.
var (
	errConverged = errors.New("converged")
	errCompleted = errors.New("completed")
)

// An iterate is a point and the driver's verdict on it.
type iterate struct {
	Point
	residual, gap float64
}

func (it *iterate) set(other *iterate) {
	it.Point.set(&other.Point)
	it.residual, it.gap = other.residual, other.gap
}

// driver owns the loop of one run.
type driver struct {
	Run
	stepper  Stepper
	at, best iterate
	progress progress
	slope    []float64 // scratch for the proximal residual
	began    time.Time
}

func newDriver(ctx context.Context, p Problem, x0 []float64, opts Options) *driver {
	d := &driver{Run: Run{ctx: ctx, problem: p, options: opts.withDefaults(&p), dim: len(x0)}, began: time.Now()}
	for _, it := range []*iterate{&d.at, &d.best} {
		*it = iterate{Point: *d.NewPoint(), residual: math.NaN(), gap: math.Inf(1)}
		it.Smooth = math.NaN()
		copy(it.X, x0)
	}
	if p.composite() {
		d.slope = d.vector()
	}
	return d
}

func (d *driver) start() (err error) {
	if err := errors.Join(d.problem.check(d.at.X), d.options.check(&d.problem)); err != nil {
		return err
	}
	if d.stepper, err = d.options.Method.Start(&d.Run); err != nil {
		return err
	}
	if d.options.Resume != nil {
		return d.restore(d.options.Resume)
	}
	if d.problem.Set != nil {
		if err := d.problem.Set.Project(d.at.X); err != nil {
			return err
		}
	}
	if err := d.evaluateStart(); err != nil {
		return err
	}
	d.startF = d.at.F()
	d.progress.begin(&d.at)
	d.best.set(&d.at)
	return d.observe(0)
}

func (d *driver) evaluateStart() error {
	if d.blind() {
		return nil
	}
	if err := d.Evaluate(&d.at.Point); err != nil {
		return err
	}
	if !d.at.finite() {
		return fmt.Errorf("optimizers: at the starting point F is %v and the largest gradient entry is %v; start where both are finite",
			d.at.F(), kernel.MaxAbs(d.at.Grad))
	}
	return d.measure(&d.at)
}

// blind reports whether the run sees minibatch losses only.
func (d *driver) blind() bool {
	return false
}

func (d *driver) step() error {
	size, err := d.stepper.Step(&d.at.Point)
	if err != nil {
		return err
	}
	d.iteration++
	if !d.at.finite() || !allFinite(d.at.X) {
		return fmt.Errorf("%w: a step of size %.3g left the finite numbers (F is %.3g)", ErrDiverged, size, d.at.F())
	}
	if !d.blind() {
		if err := d.measure(&d.at); err != nil {
			return err
		}
	}
	d.progress.note(&d.at)
	if d.blind() || d.converged(&d.at) || d.at.betterThan(&d.best) {
		d.best.set(&d.at)
	}
	return d.observe(size)
}

func (d *driver) observe(size float64) error {
	if d.options.Observer == nil {
		return nil
	}
	return d.options.Observer(Record{
		Iteration: d.iteration, X: d.at.X, F: d.at.F(), Residual: d.at.residual, Gap: d.at.gap,
		Step: size, Evaluations: d.evaluations, Elapsed: time.Since(d.began), driver: d,
	})
}

// ending returns the reason to stop before the next step, if there is one.
func (d *driver) ending() error {
	switch {
	case d.converged(&d.best):
		return errConverged
	case d.progress.bottomless(d.at.F()):
		return fmt.Errorf("%w: F falls without end, from %.3g to %.3g", ErrDiverged, d.startF, d.at.F())
	case d.options.Epochs > 0 && d.iteration >= d.options.Epochs:
		return errCompleted
	case d.iteration >= d.options.MaxIter:
		return ErrIterationLimit
	case d.ctx.Err() != nil:
		return d.ctx.Err()
	}
	if _, ok := d.stepper.(Noisy); ok {
		return nil
	}
	return d.stuck()
}

func (d *driver) result(err error) (Result, error) {
	res := Result{
		X: d.best.X, F: d.best.F(), Residual: d.best.residual, Gap: d.best.gap, Status: d.status(err),
		Iterations: d.iteration, Evaluations: d.evaluations, Gradients: d.gradients,
	}
	if !math.IsNaN(res.Residual) {
		res.Grad = d.best.Grad
	}
	if res.Status != Failed {
		err = fmt.Errorf("%w: %s after %s", err, d.standing(), count(d.iteration, "iteration"))
	}
	res.Reason = err.Error()
	if res.Status == Converged || res.Status == Completed {
		return res, nil
	}
	return res, err
}

func (d *driver) status(err error) Status {
	switch {
	case err == errConverged:
		return Converged
	case err == errCompleted, errors.Is(err, ErrStop):
		return Completed
	case errors.Is(err, ErrIterationLimit):
		return IterationLimit
	case errors.Is(err, ErrStalled):
		return Stalled
	case errors.Is(err, ErrDiverged):
		return Diverged
	case errors.Is(err, ErrInfeasible):
		return Infeasible
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return Interrupted
	}
	return Failed
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
