package family

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Family is a built-in loss, with all that the command, the defaults, the reports and the
// model file need to know of it. Its file registers it, and nothing else names it.
//
// It embeds its link, and gives its conjugate as [FenchelYoung] says. Its deviance and its
// best constant follow from the loss and the link.
type Family interface {
	Loss
	Describe() Description
}

// A Description holds the facts about a [Family] that are not those of its formula.
type Description struct {
	// Title heads a summary, and Scale says what a score is, unless it is the prediction itself.
	Title, Scale string
	// Usual makes this the loss that --model means by the name in Traits.Model.
	Usual bool
	// Parameter is nil if the loss has none.
	Parameter *Parameter

	// CheckTarget says why a number cannot be a target, and what to do. It is nil if any can.
	CheckTarget func(y float64) error
	// Ridge makes the default penalty l2 = Ridge/rows. With 0 there is none unless the table is wide.
	Ridge float64
	// Rescaled returns the loss that gives the same fit once the target is shifted and divided
	// by unit. It is nil if there is none, and a network then sees the target as it is.
	Rescaled func(unit float64) Loss

	// Likelihood is nil unless the loss is a negative log-likelihood.
	Likelihood *Likelihood
	// LeadsWithDeviance puts that metric first, where squared errors would mislead.
	LeadsWithDeviance bool
}

// A Parameter is the number that picks one loss from a family. Traits.Parameter has its value.
type Parameter struct {
	// Flag, Placeholder and Help make its flag of the command.
	Flag, Placeholder, Help string
	// New returns the loss with that value, or says why it is out of range.
	New func(value float64) (Loss, error)
	// Score, if not nil, is the derivative of a row's log-likelihood in the parameter, which must be
	// positive. A value of 0 then stands for the likeliest. Unbounded says why there may be none.
	Score     func(value, y, mean float64) float64
	Unbounded string
}

// Describe returns a family's description. A loss of the user's own gets a ridge unless its
// model is linear, as its fit might have no minimum.
func Describe(loss Loss) Description {
	if f, ok := loss.(Family); ok {
		return f.Describe()
	}
	return Description{Title: "Custom regression", Ridge: indicator(!loss.Traits().InTargetUnits())}
}

var families = map[string]Family{}

// register adds a family, with its parameter at the default.
func register(f Family) { families[f.Traits().Name] = f }

// Losses lists the names that --loss and [NewLoss] take.
func Losses() []string { return slices.Sorted(maps.Keys(families)) }

// Named returns the family of that name, with its parameter at the default.
func Named(name string) (Family, error) {
	f, ok := families[name]
	if !ok {
		return nil, fmt.Errorf("unknown loss %q; use one of %s", name, strings.Join(Losses(), ", "))
	}
	return f, nil
}

// NewLoss returns the built-in loss of that name. One that has no [Parameter] ignores the parameter.
func NewLoss(name string, parameter float64) (Loss, error) {
	f, err := Named(name)
	if err != nil {
		return nil, err
	}
	if p := f.Describe().Parameter; p != nil {
		return p.New(parameter)
	}
	return f, nil
}

// Models maps each linear model that --model takes to its usual loss.
func Models() map[string]Loss {
	models := map[string]Loss{}
	for _, f := range families {
		if f.Describe().Usual {
			models[f.Traits().Model] = f
		}
	}
	return models
}

// Check says what is wrong with a loss's settings, whatever the data.
func Check(loss Loss) error {
	if own, ok := loss.(Pointwise); ok {
		return own.check()
	}
	traits, parameter := loss.Traits(), Describe(loss).Parameter
	// A default need not be in range, as it may stand for a value that training chooses.
	if usual, ok := families[traits.Name]; !ok || parameter == nil || traits.Parameter == usual.Traits().Parameter {
		return nil
	}
	_, err := parameter.New(traits.Parameter)
	return err
}
