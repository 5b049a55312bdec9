package optimizers

import (
	"errors"
	"fmt"
	"time"
)

const defaultMaxIter = 10_000

// Options says how to minimise and when to stop. The zero value is a good choice.
type Options struct {
	// Method is the algorithm. If nil, one is chosen to suit the problem.
	Method Method
	// Tol ends the run as Converged once the residual is no larger: the largest
	// gradient entry, the proximal residual, or Problem.Residual. Zero means
	// 1e-8, unless GapTol is set, which then decides alone.
	Tol float64
	// GapTol, if positive, ends the run as Converged once Problem.Gap is no larger.
	GapTol float64
	// MaxIter ends the run as IterationLimit. Zero means 10,000, or no limit
	// when Epochs is set.
	MaxIter int
	// Epochs, if positive, is a budget of iterations that ends as Completed.
	// One iteration of a stochastic method is one epoch.
	Epochs int
	// BatchLossOnly stops a stochastic method from ever evaluating the whole
	// objective. F is then the mean minibatch loss of an epoch, the result is
	// the last iterate, and nothing tests convergence.
	BatchLossOnly bool
	// Observer sees the starting point and every iterate. It returns [ErrStop]
	// to end the run as Completed; any other error ends it as Failed.
	Observer func(Record) error
	// Resume continues from a [Record.Snapshot] of the same problem and method.
	// x0 then gives only the length, and MaxIter and Epochs include the
	// iterations already done.
	Resume []byte
}

// A Record describes one iterate. Numbers that are not known are NaN.
type Record struct {
	Iteration   int       // 0 at the starting point
	X           []float64 // read-only, and valid only until the observer returns
	F           float64
	Residual    float64
	Gap         float64 // +Inf without a bound
	Step        float64 // the step size that led here
	Evaluations int
	Elapsed     time.Duration // since Minimize was called

	driver *driver
}

func (o *Options) check(p *Problem) error {
	switch {
	case !(o.Tol >= 0 && o.GapTol >= 0):
		return fmt.Errorf("optimizers: Tol (%v) and GapTol (%v) must be zero or positive", o.Tol, o.GapTol)
	case o.MaxIter < 0 || o.Epochs < 0:
		return fmt.Errorf("optimizers: MaxIter (%d) and Epochs (%d) must be zero or positive", o.MaxIter, o.Epochs)
	case o.GapTol > 0 && p.Gap == nil:
		return errors.New("optimizers: Options.GapTol needs Problem.Gap")
	}
	return nil
}

func (o Options) withDefaults(p *Problem) Options {
	if o.Method == nil {
		o.Method = defaultMethod(p)
	}
	if o.Tol == 0 && o.GapTol == 0 {
		o.Tol = 1e-8
	}
	if o.MaxIter == 0 {
		o.MaxIter = max(defaultMaxIter, o.Epochs)
	}
	return o
}

func defaultMethod(p *Problem) Method {
	if p.composite() {
		return GradientDescent{}
	}
	return LBFGS{}
}
