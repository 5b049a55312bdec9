package optimizers_test

import (
	"context"
	"fmt"
	"math"

	"github.com/descent/descent/optimizers"
)

// Goldstein bisects until f falls by between a quarter and three quarters of
// what the gradient predicts.
type Goldstein struct{}

func (Goldstein) Search(line *optimizers.Line) error {
	step, short, long := line.Guess, 0.0, math.Inf(1)
	for range 60 {
		trial, err := line.Try(step)
		switch share := trial.Change / trial.Linear; {
		case err != nil:
			return err
		case share > 0.75:
			short = step
		case share >= 0.25:
			return nil
		default: // NaN comes here too
			long = step
		}
		step = min(2*step, (short+long)/2)
	}
	return optimizers.ErrStalled
}

// A search tries steps, and the last one that it tries is taken.
func ExampleSearch() {
	f := func(x []float64) float64 { return math.Pow(x[0]-1, 2) + 10*math.Pow(x[1]-2, 2) }
	res, _ := optimizers.Minimize(context.Background(), optimizers.Problem{Func: f}, []float64{0, 0},
		optimizers.Options{Method: optimizers.GradientDescent{Search: Goldstein{}}})
	fmt.Printf("%.5f %v\n", res.X, res.Status)
	// Output: [1.00000 2.00000] converged
}
