package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/glm"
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
	{"nesterov", manyIterations, func(o *Options) optimizers.Method { return optimizers.Nesterov{Step: o.Step} }},
	{"lbfgs", fewIterations, func(*Options) optimizers.Method { return optimizers.LBFGS{} }},
	{"newton", fewIterations, func(*Options) optimizers.Method { return optimizers.Newton{} }},
	// The noisy methods get a budget, and without --step a step, once the data is known.
	{"subgradient", 0, func(o *Options) optimizers.Method { return optimizers.Subgradient{Step: o.Step} }},
	{"sgd", 0, func(o *Options) optimizers.Method { return optimizers.SGD{Step: o.Step} }},
	{"adam", 0, func(o *Options) optimizers.Method { return optimizers.Adam{Step: o.Step} }},
	{"adagrad", 0, func(o *Options) optimizers.Method { return optimizers.AdaGrad{Step: o.Step} }},
}

// algorithms are the methods that use a linear model's structure, among which auto chooses.
var algorithms = map[string]glm.Algorithm{
	string(glm.Exact): glm.Exact, string(glm.ProximalNewton): glm.ProximalNewton,
	string(glm.PreconditionedLBFGS): glm.PreconditionedLBFGS, string(glm.AugmentedLagrangian): glm.AugmentedLagrangian,
	"cd": glm.ProximalNewton, // as glmnet calls it
}

// Optimizers lists the names that [Options.Optimizer] takes.
func Optimizers() []string {
	names := []string{"auto"}
	for _, t := range textbooks {
		names = append(names, t.name)
	}
	return append(names, slices.Sorted(maps.Keys(algorithms))...)
}

// auto reports whether the choice of method is left to the package.
func (o *Options) auto() bool { return o.Method == nil && cmp.Or(o.Optimizer, "auto") == "auto" }

// uses reports whether the optimizer is one of those named.
func (o *Options) uses(names ...string) bool { return slices.Contains(names, o.Optimizer) }

// structured reports whether the method is auto or one that it may choose for a linear model.
func (o *Options) structured() bool { return o.auto() || algorithms[o.Optimizer] != "" }

// standardizes reports whether a linear model's optimizer sees standardised columns. A textbook
// method sees what the penalty does.
func (o *Options) standardizes() bool { return o.structured() || !o.NoStandardize }

// stochastic reports whether the method is known to step after each minibatch.
func (o *Options) stochastic() bool {
	return o.uses("sgd", "adam", "adagrad") || o.auto() && o.network()
}

// noisy reports whether the method runs for a budget, as its objective rises and falls.
func (o *Options) noisy() bool { return o.stochastic() || o.uses("subgradient") }

// kinked reports whether the loss's slope jumps.
func (o *Options) kinked() bool {
	loss := o.loss()
	return loss != nil && loss.Traits().Kinked
}

func (o *Options) checkOptimizer() error {
	if o.Method != nil && o.Optimizer != "" {
		return errors.New("set either Options.Optimizer or Options.Method, not both")
	}
	if names := Optimizers(); o.Optimizer != "" && !slices.Contains(names, o.Optimizer) {
		return fmt.Errorf("unknown optimizer %q; use one of %s", o.Optimizer, strings.Join(names, ", "))
	}
	return cmp.Or(o.checkPairing(), o.checkSettings())
}

// checkPairing refuses a method that cannot minimise the objective.
func (o *Options) checkPairing() error {
	switch {
	case o.network() && algorithms[o.Optimizer] != "":
		return fmt.Errorf("--optimizer %s needs a linear model; for a network use auto, adam or lbfgs", o.Optimizer)
	case o.network() && (o.L1.tuned || o.L2.tuned):
		return errors.New("a network's penalty cannot be tuned with cv; give a number, and compare numbers with --cv or --holdout")
	case o.kinked() && !o.auto() && !o.uses(string(glm.AugmentedLagrangian)) && !o.noisy() && o.Method == nil:
		return fmt.Errorf("--optimizer %s needs a smooth loss, and this one has a kink; use auto, subgradient, sgd, adam or adagrad", o.Optimizer)
	case o.uses("newton", string(glm.PreconditionedLBFGS)) && (o.lasso() || o.constrained()):
		return fmt.Errorf("--optimizer %s cannot honour --l1 or --constraint; use auto or nesterov", o.Optimizer)
	}
	return nil
}

// run returns the driver's settings for one fit, and the name of their method. The
// method is nil for auto and the algorithms.
func (o *Options) run(stage string) (name string, run optimizers.Options) {
	run = optimizers.Options{Method: o.Method, Tol: cmp.Or(o.Tol, defaultTol), MaxIter: o.MaxIter}
	if o.Observer != nil {
		run.Observer = func(r optimizers.Record) error { return o.Observer(Progress{Stage: stage, Record: r}) }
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

// A setting is an option that only some optimizers have.
type setting struct {
	flag, owners string
	given, used  bool
	clear        func()
}

// settings describes them, the step first.
func (o *Options) settings() []setting {
	own, backtracks := o.Method != nil, o.uses("backtracking")
	return []setting{
		{"step", "gd, backtracking, nesterov, subgradient, sgd, adam or adagrad", o.Step > 0,
			o.noisy() || backtracks || o.uses("gd", "nesterov"), func() { o.Step = 0 }},
		{"shrink", "backtracking", o.Shrink > 0, backtracks, func() { o.Shrink = 0 }},
		{"armijo", "backtracking", o.Armijo > 0, backtracks, func() { o.Armijo = 0 }},
		{"batch-size", "sgd, adam or adagrad", o.BatchSize > 0, o.stochastic() || own, func() { o.BatchSize = 0 }},
		{"epochs", "sgd, adam or adagrad", o.Epochs > 0, o.noisy() || o.network() || own, func() { o.Epochs = 0 }},
		{"tol", "lbfgs or another that sees all of a network's rows at once", o.Tol > 0,
			!o.network() || !o.stochastic(), func() { o.Tol = 0 }},
	}
}

func (s setting) ignoredBy(who string) error {
	return fmt.Errorf("%s would ignore --%s; leave it out, or use --optimizer %s", who, s.flag, s.owners)
}

// checkSettings refuses a setting that the method would ignore.
func (o *Options) checkSettings() error {
	name := cmp.Or(o.Optimizer, "auto")
	if o.Method != nil {
		name = "Options.Method"
	}
	for _, s := range o.settings() {
		if s.given && !s.used {
			return s.ignoredBy(name)
		}
	}
	return nil
}
