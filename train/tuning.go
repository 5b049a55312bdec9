package train

import (
	"fmt"
	"slices"
	"strings"
)

// A knob is a setting that only some optimizers have.
type knob struct {
	flag       string
	optimizers []string
	isSet      func(*Options) bool
	clear      func(*Options)
}

var stochasticNames = []string{"sgd", "adam", "adagrad"}

var stepKnob = knob{"--step", append([]string{"gd", "backtracking", "nesterov", "subgradient"}, stochasticNames...),
	func(o *Options) bool { return o.Step != 0 }, func(o *Options) { o.Step = 0 }}

var knobs = []knob{
	stepKnob,
	{"--shrink", []string{"backtracking"}, func(o *Options) bool { return o.Shrink != 0 }, func(o *Options) { o.Shrink = 0 }},
	{"--armijo", []string{"backtracking"}, func(o *Options) bool { return o.Armijo != 0 }, func(o *Options) { o.Armijo = 0 }},
	{"--batch-size", stochasticNames, func(o *Options) bool { return o.BatchSize != 0 }, func(o *Options) { o.BatchSize = 0 }},
	{"--epochs", stochasticNames, func(o *Options) bool { return o.Epochs != 0 }, func(o *Options) { o.Epochs = 0 }},
}

// tuned names the optimizer whose settings apply. A network's default is Adam.
func (o *Options) tuned() string {
	if o.auto() && o.network() {
		return "adam"
	}
	return o.Optimizer
}

func (k knob) suits(o *Options) bool { return slices.Contains(k.optimizers, o.tuned()) }

func (k knob) errIgnored() error {
	return fmt.Errorf("%s would be ignored; it goes with --optimizer %s", k.flag, strings.Join(k.optimizers, ", "))
}

// checkKnobs refuses a setting that the optimizer would ignore.
func (o *Options) checkKnobs() error {
	for _, k := range knobs {
		if k.isSet(o) && !k.suits(o) {
			return k.errIgnored()
		}
	}
	return nil
}
