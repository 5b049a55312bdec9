package optimizers_test

import (
	"context"
	"fmt"
	"math"

	"github.com/descent/descent/optimizers"
)

// Cone is the set of points whose last coordinate is at least the length of the others.
type Cone struct{}

func (Cone) Project(x []float64) error {
	rest, height := x[:len(x)-1], &x[len(x)-1]
	length := 0.0
	for _, v := range rest {
		length = math.Hypot(length, v)
	}
	switch {
	case length <= *height: // inside already
	case length <= -*height:
		clear(x)
	default:
		*height = (*height + length) / 2
		for i := range rest {
			rest[i] *= *height / length
		}
	}
	return nil
}

// A new set is only its projection.
func ExampleSet() {
	f := func(x []float64) float64 { return x[2]*x[2]/2 - 3*x[0] - 4*x[1] }
	res, _ := optimizers.Minimize(context.Background(), optimizers.Problem{Func: f, Set: Cone{}}, []float64{0, 0, 1}, optimizers.Options{})
	fmt.Printf("%.5f %v\n", res.X, res.Status)
	// Output: [3.00000 4.00000 5.00000] converged
}
