package diagnosis

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/optimizers"
)

// pictureBudget is about the most operations that one picture of the objective may take.
const pictureBudget = 8e9

// A Surface is a fit's objective as a named optimizer sees it, for drawing.
type Surface struct {
	X              *design.Matrix
	Risk           *graph.Risk
	L1             optimizers.Penalty // nil without one
	Start, Optimum []float64
}

// passes returns how many passes over all the rows the budget allows.
func (f *Surface) passes() float64 { return pictureBudget / (f.Risk.Cost() * float64(f.X.Count)) }

// Sample returns as many of the rows as the budget allows for so many passes.
func (f *Surface) Sample(passes float64) (*design.Matrix, error) {
	const fewestRows = 2048
	sample, err := f.X.Sample(min(int(passes/f.passes()), f.X.Count/max(fewestRows, 2*storage.Of(f.X.Rows().Table).BlockRows())))
	if err != nil || sample.Count == 0 {
		return f.X, err
	}
	return sample, nil
}

// A Guarantee is the promise of gradient descent with the step 1/Beta on a smooth convex
// objective. Distance is |θ₀ − θ*|. On a large table, Beta is found from a sample of the rows.
type Guarantee struct{ Beta, Distance float64 }

// After returns the most that F − min F can be after t iterations.
func (g *Guarantee) After(t float64) float64 { return g.Beta * g.Distance * g.Distance / (2 * t) }

// Descend runs gradient descent with the step 1/β for as long as the budget allows.
func (f *Surface) Descend(beta float64, history *History) error {
	result, err := optimizers.Minimize(f.X.Rows().Context, optimizers.Problem{
		Eval: func(grad, theta []float64) (float64, error) { return f.Risk.Eval(f.X, grad, theta) }, Prox: f.L1,
	}, f.Start, optimizers.Options{
		Method: optimizers.GradientDescent{Search: optimizers.Fixed(1 / beta)}, MaxIter: int(min(max(f.passes(), 10), 1000)),
		Observer: func(r optimizers.Record) error {
			history.Add(r)
			return nil
		},
	})
	if result.Status == optimizers.Failed || result.Status == optimizers.Interrupted {
		return err
	}
	return nil
}
