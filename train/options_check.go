package train

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/descent/descent/model"
)

// ErrOptions marks the errors that are the fault of the Options rather than the data.
var ErrOptions = errors.New("bad options")

type optionError struct{ error }

func (optionError) Is(target error) bool { return target == ErrOptions }

var modelNames = []string{"auto", "linear", "logistic", "svm", "poisson", "mlp"}

// Check reports what is wrong with the options whatever the data. [Fit] calls it too.
func (o *Options) Check() error {
	for _, check := range []func() error{o.checkRanges, o.checkLossType, o.checkLoss, o.checkLossParameter, o.checkModel, o.checkOptimizer, o.checkConstraints} {
		if err := check(); err != nil {
			return optionError{err}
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
		{"holdout", o.Holdout, 1}, {"threads", float64(o.Threads), maxThreads},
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

// checkLossType refuses a pointer to one of package model's losses, as a fit knows those by their types.
func (o *Options) checkLossType() error {
	t := reflect.TypeOf(o.Loss)
	if t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == reflect.TypeFor[model.Loss]().PkgPath() {
		return fmt.Errorf("set Options.Loss to a %s, not a pointer to one", t.Elem())
	}
	return nil
}

// checkLossParameter refuses a delta or a quantile that is out of range. A Huber loss may leave its own to the data.
func (o *Options) checkLossParameter() (err error) {
	switch o.Loss.(type) {
	case model.Huber, model.Quantile:
		if traits := o.Loss.Traits(); o.Loss != (model.Huber{}) {
			_, err = model.NewLoss(traits.Name, traits.Parameter)
		}
	}
	return err
}

func (o *Options) checkModel() error {
	if o.Model != "" && !slices.Contains(modelNames, o.Model) {
		return fmt.Errorf("unknown model %q; use one of %s", o.Model, strings.Join(modelNames, ", "))
	}
	if family := o.family(); family != "" {
		if o.Hidden != nil || o.Activation != "" {
			return fmt.Errorf("--hidden and --activation shape a network; use --model mlp, not %s", family)
		}
		if o.Loss != nil && o.Loss.Traits().Family != family {
			traits := o.Loss.Traits()
			return fmt.Errorf("the %s loss goes with --model %s or mlp, not %s", traits.Name, traits.Family, family)
		}
	}
	if o.network() && o.constrained() {
		return errors.New("--constraint applies to the coefficients of a linear model, and a network has none")
	}
	return o.architecture(1).Check()
}
