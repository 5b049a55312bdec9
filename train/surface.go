package train

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
)

// pictureBudget is about the most operations that one picture of the objective may take.
const pictureBudget = 8e9

// A surface is a fit's objective as a named optimizer sees it, for drawing.
type surface struct {
	x          *design.Matrix
	risk       *graph.Risk
	l1         optimizers.Penalty // nil without one
	start, end []float64
}

// newSurface returns the objective on some rows, whose optimum is taken to be best's model.
func (t task) newSurface(rows design.Rows, best *Result) (*surface, error) {
	t.opts.Optimizer, t.opts.Method = "gd", nil
	s, err := t.newSetup(rows)
	if err != nil {
		return nil, err
	}
	if t.opts.network() {
		return networkSurface(s, best.Model)
	}
	p, err := s.convexProblem(penalty{best.L1, best.L2})
	if err != nil {
		return nil, err
	}
	risk, err := graph.NewRisk(p.X, s.architecture.TotalLoss(best.Model.Loss))
	if err != nil {
		return nil, err
	}
	f := &surface{x: p.X, risk: risk, start: make([]float64, risk.Size()), end: s.inOptimizerUnits(best.Model)}
	l1 := make([]float64, risk.Size())
	for i := range l1 {
		l1[i], risk.L2[i] = p.L1[i/p.Outputs], p.L2[i/p.Outputs]
	}
	if best.L1 > 0 {
		f.l1 = optimizers.L1{Lambda: 1, Weights: l1}
	}
	return f, nil
}

func networkSurface(s *setup, best *model.Model) (*surface, error) {
	n, err := newNetwork(*s, new(Summary))
	if err != nil {
		return nil, err
	}
	squares, err := meanSquares(n.x)
	if err != nil {
		return nil, err
	}
	f := &surface{x: n.x, risk: n.risk, l1: n.lasso(), end: n.inOptimizerUnits(best)}
	f.start, err = n.start(squares)
	return f, err
}

// inOptimizerUnits returns a model's parameters for the setup's centres and scales.
func (s *setup) inOptimizerUnits(m *model.Model) []float64 {
	theta, own := m.Parameters(), m.Schema.Inputs()
	layers := graph.Layers[model.Layer](s.architecture, len(own), theta)
	first, last := layers[0], layers[len(layers)-1]
	for j, input := range s.schema.Inputs() {
		kernel.Axpy(first.Bias, (input.Centre-own[j].Centre)/own[j].Scale, first.Weights[j])
		kernel.Scale(first.Weights[j], input.Scale/own[j].Scale, first.Weights[j])
	}
	if scale := s.rows.TargetScale; scale != 0 {
		last.Bias[0] = (last.Bias[0] - s.rows.TargetCentre) / scale
		for _, weights := range last.Weights {
			weights[0] /= scale
		}
	}
	if s.opts.NoIntercept {
		return theta[len(first.Bias):]
	}
	return theta
}

// passes returns how many passes over all the rows the budget allows.
func (f *surface) passes() float64 { return pictureBudget / (f.risk.Cost() * float64(f.x.Count)) }

// sample returns as many of the rows as the budget allows for so many passes.
func (f *surface) sample(passes float64) (*design.Matrix, error) {
	const fewestRows = 2048
	sample, err := f.x.Sample(min(int(passes/f.passes()), f.x.Count/max(fewestRows, 2*storage.Of(f.x.Rows().Table).BlockRows())))
	if err != nil || sample.Count == 0 {
		return f.x, err
	}
	return sample, nil
}

// A Guarantee is the promise of gradient descent with the step 1/Beta on a smooth convex
// objective. Distance is |θ₀ − θ*|. On a large table, Beta is found from a sample of the rows.
type Guarantee struct{ Beta, Distance float64 }

// After returns the most that F − min F can be after t iterations.
func (g *Guarantee) After(t float64) float64 { return g.Beta * g.Distance * g.Distance / (2 * t) }

// guaranteed reports whether gradient descent has a [Guarantee] on the objective that best solves.
func (t *task) guaranteed(best *Result) bool {
	traits := best.Model.Loss.Traits()
	return !t.opts.network() && t.opts.Constraints == nil && best.Status == Converged &&
		!math.IsInf(traits.MaxCurvature, 1) && !oneAgainstRest(best.Model)
}

// oneAgainstRest reports whether a model is fitted a class at a time.
func oneAgainstRest(m *model.Model) bool {
	return len(m.Layers) == 1 && len(m.Classes) > 2 && !m.Loss.Traits().Coupled
}

func (f *surface) guarantee(loss model.Loss) (*Guarantee, error) {
	sample, err := f.sample(300)
	if err != nil {
		return nil, err
	}
	largest, err := largestEigenvalue(sample)
	g := &Guarantee{Beta: loss.Traits().MaxCurvature*largest + slices.Max(f.risk.L2), Distance: math.Sqrt(kernel.Dot(f.end, f.end))}
	if !(g.After(1) > 0) {
		return nil, err // the start is the optimum
	}
	return g, err
}

// descend runs gradient descent with the step 1/β for as long as the budget allows.
func (f *surface) descend(beta float64, history *History) error {
	result, err := optimizers.Minimize(f.x.Rows().Context, optimizers.Problem{
		Eval: func(grad, theta []float64) (float64, error) { return f.risk.Eval(f.x, grad, theta) }, Prox: f.l1,
	}, f.start, optimizers.Options{
		Method: optimizers.GradientDescent{Search: optimizers.Fixed(1 / beta)}, MaxIter: int(min(max(f.passes(), 10), 1000)),
		Observer: func(r optimizers.Record) error { return history.Observe(Progress{Record: r}) },
	})
	if result.Status == optimizers.Failed || result.Status == optimizers.Interrupted {
		return err
	}
	return nil
}
