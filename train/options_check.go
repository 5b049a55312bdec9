package train

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/descent/descent/internal/option"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/constraint"
)

// ErrOptions marks the errors that are the fault of the Options rather than the data.
var ErrOptions = errors.New("bad options")

type optionError struct{ error }

func (e optionError) Unwrap() error { return e.error }

func (optionError) Is(target error) bool { return target == ErrOptions }

// asFields words an error for a Go program. Messages are written with flags, which the command shows.
func asFields(err error) error {
	return option.AsFields[Options](err, map[string]string{
		"class-weight": "Options.Balanced", "constraint": "Options.Constraints",
		"memory": "datasets.Options.Memory", "categorical": "datasets.Options.Categorical", "na": "datasets.Options.NA",
	})
}

// Check reports what is wrong with the options whatever the data. [Fit] calls it too.
func (o *Options) Check() error {
	for _, check := range []func() error{o.checkRanges, o.checkLoss, o.checkBest, o.checkModel, o.checkOptimizer, o.checkConstraints, o.checkErrors, o.checkSplit, o.checkDecisions, o.checkPredictions, o.checkFormula, o.checkAdditive} {
		if err := check(); err != nil {
			return asFields(optionError{err})
		}
	}
	return nil
}

func (o *Options) checkRanges() error {
	inf := math.Inf(1)
	for _, r := range []struct {
		flag         string
		value, below float64
	}{
		{"l1", o.L1.value, inf}, {"l2", o.L2.value, inf},
		{"step", o.Step, inf}, {"shrink", o.Shrink, 1}, {"armijo", o.Armijo, 1}, {"tol", o.Tol, 1},
		{"max-iter", float64(o.MaxIter), inf}, {"batch-size", float64(o.BatchSize), inf}, {"epochs", float64(o.Epochs), inf},
		{"holdout", o.Holdout, 1}, {"members", float64(o.Members), maxMembers}, {"threads", float64(o.Threads), maxThreads},
	} {
		switch {
		case r.value >= 0 && r.value < r.below:
		case r.below == inf:
			return fmt.Errorf("--%s must be finite and not negative, but is %g", r.flag, r.value)
		default:
			return fmt.Errorf("--%s must be at least 0 and below %g, but is %g", r.flag, r.below, r.value)
		}
	}
	if o.CheckpointEvery < 0 || o.CheckpointEvery > 0 && o.Checkpoint == "" {
		return errors.New("--checkpoint-every needs a positive time, and --checkpoint to name the file")
	}
	if o.CV < 0 || o.CV == 1 {
		return fmt.Errorf("--cv needs at least 2 folds, not %d", o.CV)
	}
	for name, factor := range o.PenaltyFactors {
		if !(factor >= 0 && factor < inf) {
			return fmt.Errorf("the penalty factor of %q must be finite and not negative, but is %g", name, factor)
		}
	}
	return nil
}

// checkLoss also refuses a pointer to one of package family's losses, as a fit knows some by their types.
func (o *Options) checkLoss() error {
	if o.Loss == nil {
		return nil
	}
	if t := reflect.TypeOf(o.Loss); t.Kind() == reflect.Pointer && t.Elem().PkgPath() == reflect.TypeFor[family.Loss]().PkgPath() {
		return fmt.Errorf("set Options.Loss to a model.%s, not a pointer to one", t.Elem().Name())
	}
	return family.Check(o.Loss)
}

func (o *Options) checkConstraints() error {
	_, err := constraint.Parse(o.Constraints)
	return err
}

func (o *Options) checkModel() error {
	if o.Model != "" && !slices.Contains(Models(), o.Model) {
		return fmt.Errorf("unknown model %q; use one of %s", o.Model, strings.Join(Models(), ", "))
	}
	if family.Models()[o.Model] != nil {
		if o.shaped() {
			return fmt.Errorf("--hidden, --activation and --members shape a network; use --model mlp, not %s", o.Model)
		}
		if o.Loss != nil && o.Loss.Traits().Model != o.Model {
			traits := o.Loss.Traits()
			return fmt.Errorf("the %s loss goes with --model %s or mlp, not %s", traits.Name, traits.Model, o.Model)
		}
	}
	if o.Members != 0 && !o.ensemble() {
		return errors.New("--members is for the default network, and an --optimizer or a penalty trains one plain network; leave out one or the other")
	}
	if o.network() && o.constrained() {
		return errors.New("--constraint applies to the coefficients of a linear model, and a network has none")
	}
	return o.architecture(1, 1).Check()
}

var lossForModel = strings.NewReplacer("--model logistic", "--loss logistic", "--model linear", "--loss squared")

// hint has advice on the kind of target keep the user's kind of model, such as a network.
func (o *Options) hint(advice string) string {
	if linear := o.Model == "" || o.Model == "auto" || family.Models()[o.Model] != nil; linear && !o.network() {
		return advice
	}
	return lossForModel.Replace(advice)
}

// A reworded error has another's identity, and its own text.
type reworded struct {
	error
	text string
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.error }

// hintIn is hint for the advice in an error.
func (o *Options) hintIn(err error) error {
	if text := o.hint(err.Error()); text != err.Error() {
		return reworded{err, text}
	}
	return err
}
