package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/convex"
)

const defaultTol = 1e-6

// A textbook is a method that can be asked for by name.
type textbook struct {
	name    string
	maxIter int // by default
	method  func(o *Options) optimizers.Method
}

// First-order methods take about as many iterations as the condition number, which
// one rare level can make 100,000.
const (
	fewIterations  = 10_000
	manyIterations = 1_000_000
)

var textbooks = []textbook{
	{"gd", manyIterations, func(o *Options) optimizers.Method {
		if o.Step > 0 {
			return optimizers.GradientDescent{Search: optimizers.Fixed(o.Step)}
		}
		return optimizers.GradientDescent{Search: optimizers.InverseSmoothness{}}
	}},
	{"backtracking", manyIterations, func(o *Options) optimizers.Method {
		return optimizers.GradientDescent{Search: optimizers.Backtracking{Initial: o.Step, Shrink: o.Shrink, Decrease: o.Armijo}}
	}},
	{"lbfgs", fewIterations, func(*Options) optimizers.Method { return optimizers.LBFGS{} }},
	{"cd", fewIterations, func(*Options) optimizers.Method { return convex.CoordinateDescent{} }},
	{"exact", fewIterations, func(*Options) optimizers.Method { return convex.Exact{} }},
}

// auto reports whether the choice of method is left to the package.
func (o *Options) auto() bool { return o.Method == nil && cmp.Or(o.Optimizer, "auto") == "auto" }

func (o *Options) checkOptimizer() error {
	if o.Method != nil && o.Optimizer != "" {
		return errors.New("set either Options.Optimizer or Options.Method, not both")
	}
	names := []string{"auto"}
	for _, t := range textbooks {
		names = append(names, t.name)
	}
	if o.Optimizer != "" && !slices.Contains(names, o.Optimizer) {
		return fmt.Errorf("unknown optimizer %q; use one of %s", o.Optimizer, strings.Join(names, ", "))
	}
	return nil
}

// run returns the driver's settings for one fit, and the name of their method. The
// method is nil for auto.
func (o *Options) run(stage string) (name string, run optimizers.Options) {
	run = optimizers.Options{Method: o.Method, Tol: cmp.Or(o.Tol, defaultTol), MaxIter: o.MaxIter}
	if o.Observer != nil {
		run.Observer = func(r optimizers.Record) error { return o.Observer(Progress{stage, r}) }
	}
	if o.Method != nil {
		return fmt.Sprintf("%T", o.Method), run
	}
	for _, t := range textbooks {
		if t.name == o.Optimizer {
			run.Method, run.MaxIter = t.method(o), cmp.Or(o.MaxIter, t.maxIter)
		}
	}
	return o.Optimizer, run
}
