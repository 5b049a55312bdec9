package optimizers

import (
	"errors"
	"fmt"
)

// Result is the best point of a run, and how the run ended.
type Result struct {
	X        []float64
	F        float64   // F(X), with the penalty
	Grad     []float64 // ∇f(X), or nil if it is not known
	Residual float64   // what is held to Options.Tol; NaN if it is not known
	Gap      float64   // Problem.Gap at X, or +Inf

	// Violation is the most by which X fails one of Problem.Constraints.
	Violation float64
	// Multipliers has the Lagrange multiplier of each of Problem.Constraints, so
	// that ∇f + Σ multiplier·∇c is zero. For [Inside] it is a length.
	Multipliers []float64

	Status Status
	Reason string // one line, with the numbers

	Iterations  int
	Evaluations int // calls of Func or Eval, differences included
	Gradients   int // gradients of the whole objective, however they were found
}

// Status says how a run ended.
type Status int

// Minimize returns a nil error with Converged and Completed only.
const (
	Failed         Status = iota // bad settings, a bad start, or an error from a callback
	Converged                    // a tolerance was met
	Completed                    // the epochs were used, or the observer asked to stop
	IterationLimit               // MaxIter came first
	Stalled                      // no step makes progress, yet no tolerance is met
	Diverged                     // F falls without end, or the steps blow up
	Infeasible                   // the constraints cannot all hold
	Interrupted                  // the context ended
)

var statusNames = [...]string{
	"failed", "converged", "completed", "iteration-limit", "stalled", "diverged", "infeasible", "interrupted",
}

// String returns the status in lower case, such as "iteration-limit".
func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		return fmt.Sprintf("Status(%d)", int(s))
	}
	return statusNames[s]
}

// Minimize wraps these errors for the statuses of the same names. A [Stepper]
// or a callback ends a run with such a status by returning one, wrapped or not.
var (
	ErrIterationLimit = errors.New("iteration limit")
	ErrStalled        = errors.New("stalled")
	ErrDiverged       = errors.New("diverged")
	ErrInfeasible     = errors.New("infeasible")
)

// ErrStop is what an observer returns to end a run as Completed.
var ErrStop = errors.New("stopped on request")
