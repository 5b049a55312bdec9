package optimizers_test

import (
	"context"
	"fmt"
	"math"

	"github.com/descent/descent/optimizers"
)

func ExampleMinimize() {
	f := func(x []float64) float64 { return 3*x[0]*x[0] + 4*x[0] - 2 }
	res, err := optimizers.Minimize(context.Background(), optimizers.Problem{Func: f}, []float64{5}, optimizers.Options{})
	fmt.Printf("%.6f %.6f %v %v\n", res.X, res.F, res.Status, err)
	// Output: [-0.666667] -3.333333 converged <nil>
}

func ExampleGradientDescent() {
	p := optimizers.Problem{
		Func: func(x []float64) float64 { return x[0] * x[0] },
		Grad: func(grad, x []float64) { grad[0] = 2 * x[0] },
	}
	for _, search := range []optimizers.Search{optimizers.Fixed(0.1), optimizers.Fixed(1.1), optimizers.Backtracking{Initial: 1.1}} {
		res, _ := optimizers.Minimize(context.Background(), p, []float64{1}, optimizers.Options{
			Method: optimizers.GradientDescent{Search: search},
			Tol:    1e-6,
		})
		fmt.Println(res.Reason)
	}
	// Output:
	// converged: residual 8.0e-07 is within tolerance 1.0e-06 after 66 iterations
	// diverged: F rose from 1 to 1.47e+03, so the step is too large, after 20 iterations
	// converged: residual 2.0e-07 is within tolerance 1.0e-06 after 7 iterations
}

func ExampleL1() {
	p := optimizers.Problem{
		Func: func(x []float64) float64 { return (math.Pow(x[0]-3, 2) + math.Pow(x[1]-0.5, 2)) / 2 },
		Prox: optimizers.L1{Lambda: 1},
	}
	res, _ := optimizers.Minimize(context.Background(), p, []float64{1, 1}, optimizers.Options{})
	fmt.Printf("%.6g\n", res.X)
	// Output: [2 0]
}

func ExamplePolytope() {
	p := optimizers.Problem{
		Func: func(x []float64) float64 { return -3*x[0] - 5*x[1] },
		Set:  optimizers.Polytope{A: [][]float64{{1, 0}, {0, 2}, {3, 2}}, B: []float64{4, 12, 18}},
	}
	res, _ := optimizers.Minimize(context.Background(), p, []float64{0, 0}, optimizers.Options{})
	fmt.Printf("%.6g %v\n", res.X, res.Status)
	// Output: [2 6] converged
}

func ExampleSimplex() {
	x := []float64{0.9, 0.6, -1}
	err := optimizers.Simplex{}.Project(x)
	fmt.Printf("%.2f %v\n", x, err)
	// Output: [0.65 0.35 0.00] <nil>
}

func ExampleEquality() {
	circle := optimizers.Equality{Func: func(x []float64) float64 { return x[0]*x[0] + x[1]*x[1] - 25 }}
	p := optimizers.Problem{
		Func:        func(x []float64) float64 { return -3*x[0] - 4*x[1] },
		Constraints: []optimizers.Constraint{circle},
	}
	res, _ := optimizers.Minimize(context.Background(), p, []float64{0, 0}, optimizers.Options{})
	fmt.Printf("%.4f %.4f\n", res.X, res.Multipliers)
	// Output: [3.0000 4.0000] [0.5000]
}

// Each minibatch is one observation, and the loss is least at their mean.
func ExampleBatches() {
	data := []float64{2, 4, 9}
	p := optimizers.Problem{Batches: optimizers.Batches{
		PerEpoch: len(data),
		Eval: func(grad, x []float64, epoch, batch int) (float64, error) {
			grad[0] = x[0] - data[batch]
			return grad[0] * grad[0] / 2, nil
		},
	}}
	res, _ := optimizers.Minimize(context.Background(), p, []float64{0}, optimizers.Options{
		Method: optimizers.Adam{Step: 0.1, Schedule: optimizers.CosineDecay},
		Epochs: 500,
	})
	fmt.Printf("%.1f %v\n", res.X, res.Status)
	// Output: [5.0] completed
}

func ExampleCheckGradient() {
	check, _ := optimizers.CheckGradient(context.Background(), optimizers.Problem{
		Func: func(x []float64) float64 { return x[0] * x[1] * x[1] },
		Grad: func(grad, x []float64) { grad[0], grad[1] = x[1]*x[1], x[0]*x[1] },
	}, []float64{2, 3})
	fmt.Println(check)
	// Output: gradient[1] is 6 and differences give 12: relative error 5.0e-01
}
