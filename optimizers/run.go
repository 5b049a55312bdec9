package optimizers

import (
	"context"
	"errors"
	"math"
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
}

// F returns the whole objective.
func (p *Point) F() float64 { return p.Smooth + p.Penalty }

func (p *Point) finite() bool { return finite(p.F()) && allFinite(p.Grad) }

func (p *Point) set(q *Point) {
	copy(p.X, q.X)
	copy(p.Grad, q.Grad)
	p.Smooth, p.Penalty = q.Smooth, q.Penalty
}

// A Run is a method's way to the problem. It counts evaluations, and refuses
// them once the context has ended.
type Run struct {
	ctx     context.Context
	problem Problem
	options Options
	dim     int

	iteration, evaluations, gradients int

	startF  float64
	shifted []float64 // scratch for finite differences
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
func (r *Run) NewPoint() *Point { return &Point{X: r.vector(), Grad: r.vector()} }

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
	return math.NaN(), errors.New("optimizers: set Problem.Func or Problem.Eval, or use a stochastic method with Options.BatchLossOnly")
}

// addGradient completes a point whose value is known.
func (r *Run) addGradient(p *Point) error {
	switch {
	case !finite(p.Smooth):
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
	if r.shifted == nil {
		r.shifted = r.vector()
	}
	copy(r.shifted, p.X)
	return differences(p.Grad, r.shifted, func(x []float64) (float64, error) { return r.call(nil, x) })
}

// Prox replaces x by the point z of Problem.Set that minimises
// step·Problem.Prox(z) + |z−x|²/2. With neither, it does nothing.
func (r *Run) Prox(x []float64, step float64) error {
	if r.problem.Prox != nil {
		r.problem.Prox.Prox(x, step)
	}
	if r.problem.Set != nil {
		return r.problem.Set.Project(x)
	}
	return nil
}
