package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"time"

	"gonum.org/v1/gonum/optimize"

	"github.com/descent/descent/optimizers"
)

// compareSpeed times L-BFGS on a cheap function of many variables: pairs of
// Rosenbrock valleys from unlike starts. Both sides keep 10 pairs and stop at the
// same gradient, and the fastest of five runs counts.
func compareSpeed(w io.Writer, n int) error {
	const memory, tol = 10, 1e-6
	f := func(x []float64) (sum float64) {
		for i := 0; i+1 < len(x); i += 2 {
			a, b := x[i+1]-x[i]*x[i], 1-x[i]
			sum += 100*a*a + b*b
		}
		return sum
	}
	grad := func(g, x []float64) {
		for i := 0; i+1 < len(x); i += 2 {
			a := x[i+1] - x[i]*x[i]
			g[i], g[i+1] = -400*x[i]*a-2*(1-x[i]), 200*a
		}
	}
	x0 := points(n, func(j float64) float64 { return math.Sin(j) / 2 })
	fmt.Fprintf(w, "L-BFGS, %d variables\titerations\tF\tms\tms per iteration\tMB allocated\n", n)
	for _, side := range []struct {
		name string
		run  func() (x []float64, iterations int, err error)
	}{
		{"descent", func() ([]float64, int, error) {
			res, err := optimizers.Minimize(context.Background(), optimizers.Problem{Func: f, Grad: grad}, x0,
				optimizers.Options{Method: optimizers.LBFGS{Memory: memory}, Tol: tol})
			return res.X, res.Iterations, err
		}},
		{"gonum", func() ([]float64, int, error) {
			res, err := optimize.Minimize(optimize.Problem{Func: f, Grad: grad}, x0,
				&optimize.Settings{GradientThreshold: tol}, &optimize.LBFGS{Store: memory})
			if err != nil {
				return nil, 0, err
			}
			return res.X, res.MajorIterations, nil
		}},
	} {
		const runs = 5
		var before, after runtime.MemStats
		var x []float64
		var iterations int
		fastest := math.Inf(1)
		runtime.ReadMemStats(&before)
		for range runs {
			start := time.Now()
			var err error
			if x, iterations, err = side.run(); err != nil {
				return fmt.Errorf("%s: %w", side.name, err)
			}
			fastest = min(fastest, 1e3*time.Since(start).Seconds())
		}
		runtime.ReadMemStats(&after)
		fmt.Fprintf(w, "%s\t%d\t%.1e\t%.0f\t%.2f\t%.0f\n", side.name, iterations, f(x), fastest,
			fastest/float64(iterations), float64(after.TotalAlloc-before.TotalAlloc)/runs/1e6)
	}
	return nil
}
