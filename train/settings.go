package train

import (
	"cmp"
	"fmt"
)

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
