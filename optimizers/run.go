package optimizers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A Method is an algorithm's settings. It is never changed, so one value can
// serve many runs at once.
type Method interface {
	// Start returns the state of one run, or says why the method cannot solve
	// the run's problem. It is called before anything is evaluated.
	Start(run *Run) (Stepper, error)
}

// A Stepper is one run of a method. If it carries anything from one step to the
// next it should also be [Stateful].
type Stepper interface {
	// Step moves at to the next iterate and returns the step size. The point
	// arrives evaluated and must leave so: change at.X and call [Run.Evaluate],
	// or swap *at with a point that is evaluated already. After an error the
	// point is ignored; [ErrStalled] says that no step helps.
	//
	// A step honors Problem.Prox and Problem.Set by ending with [Run.Prox].
	Step(at *Point) (size float64, err error)
}

// StepFunc makes a function a [Stepper].
type StepFunc func(at *Point) (size float64, err error)

// Step calls f.
func (f StepFunc) Step(at *Point) (float64, error) { return f(at) }

// A Point is a position and what [Run.Evaluate] found there.
type Point struct {
	X       []float64
	Grad    []float64 // ∇f(X)
	Smooth  float64   // f(X)
	Penalty float64   // Problem.Prox at X

	gradError []float64 // the rounding error in Grad, if it comes from differences
}

// F returns the whole objective.
func (p *Point) F() float64 { return p.Smooth + p.Penalty }

func (p *Point) finite() bool { return kernel.Finite(p.F()) && kernel.AllFinite(p.Grad) }

// flaw names what keeps a point from being finite.
func (p *Point) flaw() string {
	if i := slices.IndexFunc(p.Grad, func(g float64) bool { return !kernel.Finite(g) }); i >= 0 && kernel.Finite(p.F()) {
		return fmt.Sprintf("gradient[%d] is %v", i, p.Grad[i])
	}
	return fmt.Sprintf("F is %v", p.F())
}

func (p *Point) set(q *Point) {
	copy(p.X, q.X)
	copy(p.Grad, q.Grad)
	copy(p.gradError, q.gradError)
	p.Smooth, p.Penalty = q.Smooth, q.Penalty
}

// A Run is a method's way to the problem. It counts evaluations, and refuses
// them once the context has ended.
type Run struct {
	ctx     context.Context
	problem Problem
	options Options
	dim     int
	named   Method // Options.Method as it was given, which may be nil

	separable   *separable        // Prox and Set, if they act on each coordinate alone
	differencer *differencer      // nil if the problem has a gradient
	secondOrder *secondOrderCheck // nil unless the variables are few
	typical     scales
	tol         float64 // on the residual

	iteration, evaluations, gradients int
	guarded                           bool // steps are checked against f, so they cannot be too large
	startF, startSlope                float64
}

func newRun(ctx context.Context, p Problem, x0 []float64, opts Options) *Run {
	r := &Run{ctx: ctx, problem: p, options: opts, dim: len(x0), named: opts.Method}
	r.separable, r.typical = separableTerms(&p), typicalSizes(x0)
	if p.Func != nil && p.Grad == nil {
		r.differencer = newDifferencer(r.value, r.typical, r.box())
	}
	return r
}

// box returns Problem.Set if it is a box, or else no bounds.
func (r *Run) box() Box {
	if set, ok := r.problem.Set.(boxed); ok {
		return set.box()
	}
	return Box{}
}

// Context returns the context that was given to Minimize.
func (r *Run) Context() context.Context { return r.ctx }

// Problem returns the problem that is being solved.
func (r *Run) Problem() Problem { return r.problem }

// Dim returns the number of variables.
func (r *Run) Dim() int { return r.dim }

// Iteration returns the number of steps completed.
func (r *Run) Iteration() int { return r.iteration }

// NewPoint allocates a point at the origin, not yet evaluated.
func (r *Run) NewPoint() *Point {
	p := &Point{X: r.vector()}
	r.addGradientRoom(p)
	return p
}

func (r *Run) addGradientRoom(p *Point) {
	p.Grad = r.vector()
	if r.differencer != nil {
		p.gradError = r.vector()
	}
}

func (r *Run) pointAt(x []float64) (*Point, error) {
	p := r.NewPoint()
	copy(p.X, x)
	return p, r.Evaluate(p)
}

func (r *Run) vector() []float64 { return make([]float64, r.dim) }

// Evaluate fills in the value and gradient at p.X. They may be NaN or infinite.
func (r *Run) Evaluate(p *Point) error {
	if r.problem.Eval != nil {
		r.gradients++
		return r.fill(p, p.Grad)
	}
	if err := r.fill(p, nil); err != nil {
		return err
	}
	return r.addGradient(p)
}

// EvaluateValue is like Evaluate but leaves p.Grad alone.
func (r *Run) EvaluateValue(p *Point) error { return r.fill(p, nil) }

func (r *Run) fill(p *Point, grad []float64) (err error) {
	p.Smooth, err = r.call(grad, p.X)
	p.Penalty = r.penalty(p.X)
	return err
}

func (r *Run) penalty(x []float64) float64 {
	if r.problem.Prox == nil {
		return 0
	}
	return r.problem.Prox.Value(x)
}

func (r *Run) value(x []float64) (float64, error) { return r.call(nil, x) }

// call is the one place where the whole objective is called.
func (r *Run) call(grad, x []float64) (float64, error) {
	if err := r.ctx.Err(); err != nil {
		return math.NaN(), err
	}
	r.evaluations++
	switch {
	case r.problem.Eval != nil:
		return r.problem.Eval(grad, x)
	case r.problem.Func != nil:
		return r.problem.Func(x), nil
	}
	return math.NaN(), errors.New("optimizers: set Problem.Func or Problem.Eval; with Problem.Batches alone, only Adam, SGD and AdaGrad can run")
}

// addGradient completes a point whose value is known.
func (r *Run) addGradient(p *Point) error {
	switch {
	case !kernel.Finite(p.Smooth):
		fill(p.Grad, math.NaN())
		return nil
	case r.problem.Eval != nil:
		return r.Evaluate(p)
	}
	r.gradients++
	if r.problem.Grad != nil {
		r.problem.Grad(p.Grad, p.X)
		return nil
	}
	return r.differencer.gradient(p.Grad, p.gradError, p.X, p.Smooth)
}
