package optimizers

import (
	"cmp"
	"fmt"

	"github.com/descent/descent/internal/kernel"
)

// Backtracking shrinks the step η until the condition of Armijo (1966) holds:
//
//	f(x − η∇f) ≤ f(x) − Decrease·η·|∇f|²
//
// With a penalty or a set, the test on the move d is that of Beck and Teboulle (2009):
//
//	f(x + d) ≤ f(x) + ∇f·d + |d|²/2η
//
// Trial points cost a value only, until f is flat to rounding.
type Backtracking struct {
	// Initial is the step that every iteration starts from. If zero, each
	// starts from the last step divided by Shrink, so that steps can grow.
	Initial float64
	// Shrink multiplies a step that fails. Zero means 0.5.
	Shrink float64
	// Decrease is the share of the predicted fall that is required. Zero means 1e-4.
	Decrease float64
}

// Search implements [Search].
func (b Backtracking) Search(line *Line) error {
	shrink, decrease := cmp.Or(b.Shrink, 0.5), cmp.Or(b.Decrease, defaultDecrease)
	_, err := line.backtrack(cmp.Or(b.Initial, line.Last/shrink, line.Guess), shrink, false, func(t Trial) bool {
		return line.Bent() && t.underModel() || !line.Bent() && t.sufficient(decrease)
	})
	return err
}

func (b Backtracking) check(int) error {
	return cmp.Or(
		checkNonNegative("Backtracking.Initial", b.Initial),
		checkFraction("Backtracking.Shrink", b.Shrink),
		checkFraction("Backtracking.Decrease", b.Decrease),
	)
}

const defaultDecrease = 1e-4

// sufficient is the Armijo condition.
func (t Trial) sufficient(decrease float64) bool {
	return t.Change <= decrease*t.Linear && kernel.Finite(t.Change)
}

// underModel reports whether f lies under the quadratic with curvature 1/Step.
func (t Trial) underModel() bool {
	return t.Change-t.Linear <= t.Squared/(2*t.Step) && kernel.Finite(t.Change)
}

// checkNonNegative vets a setting for which zero stands for the default.
func checkNonNegative(name string, v float64) error {
	if v >= 0 && kernel.Finite(v) {
		return nil
	}
	return fmt.Errorf("optimizers: %s is %v; it must be finite and not negative", name, v)
}

func checkFraction(name string, v float64) error {
	if v >= 0 && v < 1 {
		return nil
	}
	return fmt.Errorf("optimizers: %s is %v; it must be at least 0 and below 1", name, v)
}
