package optimizers_test

import (
	"context"
	"fmt"
	"math"

	"github.com/descent/descent/optimizers"
)

// HeavyBall is Polyak's momentum method.
type HeavyBall struct{ Step, Momentum float64 }

func (m HeavyBall) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	lastMove, before := make([]float64, run.Dim()), make([]float64, run.Dim())
	return optimizers.StepFunc(func(at *optimizers.Point) (float64, error) {
		copy(before, at.X)
		for i, g := range at.Grad {
			at.X[i] += m.Momentum*lastMove[i] - m.Step*g
		}
		if err := run.Prox(at.X, m.Step); err != nil { // applies any penalty and set
			return 0, err
		}
		for i, x := range at.X {
			lastMove[i] = x - before[i]
		}
		return m.Step, run.Evaluate(at)
	}), nil
}

// A new method is only its step. Stopping, counting, the observer and
// cancellation come from Minimize.
func ExampleMethod() {
	f := func(x []float64) float64 { return math.Pow(x[0]-1, 2) + 10*math.Pow(x[1]-2, 2) }
	res, _ := optimizers.Minimize(context.Background(), optimizers.Problem{Func: f}, []float64{0, 0},
		optimizers.Options{Method: HeavyBall{Step: 0.1, Momentum: 0.3}})
	fmt.Printf("%.5f %v\n", res.X, res.Status)
	// Output: [1.00000 2.00000] converged
}
