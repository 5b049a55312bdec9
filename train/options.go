package train

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/columns"
	"github.com/descent/descent/train/internal/network"
)

// Options says what to fit and how. The zero value chooses everything from the data.
// Most fields are the command's flags, and errors name the field that is at fault.
type Options struct {
	// Target names the column to predict. The default is the last.
	Target string
	// Features names the columns to predict from. The default is every other column
	// that is fit for it, less those in Ignore.
	Features, Ignore []string
	// Formula takes the place of Target and Features, as in "log(price) ~ s(area) + region*rooms".
	Formula string
	// Terms are added to those of the features. They may read any column but the target,
	// whether or not it is a feature.
	Terms []terms.Term
	// Weights names a column of the rows' relative importance, and Frequency one of the number
	// of rows that each stands for.
	Weights, Frequency string
	// Offset names a column that is added to each row's score, and Exposure one whose log is.
	Offset, Exposure string
	// Reference gives text columns their base levels. The default is the first in order.
	Reference map[string]string
	// Positive names the positive one of two classes. The default is the last in order.
	Positive string

	// Model is one of [Models], such as svm, mlp or best. The default follows from Loss or
	// Hidden, or else is logistic for a text or two-valued target and otherwise linear.
	Model string
	// Loss replaces the model's usual loss.
	Loss model.Loss
	// Hidden and Activation shape a network.
	Hidden     []int
	Activation model.Activation
	// Members is the number of networks whose scores are averaged.
	Members int

	// L1 and L2 are the penalty l1·|w|₁ + l2/2·|w|². Giving L1 alone sets L2 to zero.
	L1, L2 Strength
	// PenaltyFactors multiplies both penalties for the named columns or coefficients.
	PenaltyFactors map[string]float64
	// NoStandardize has the penalty and a named optimizer see the file's own units.
	NoStandardize bool
	NoIntercept   bool
	// Balanced weighs the rows so that each class counts equally.
	Balanced bool
	// Constraints hold for the coefficients as reported: "l2<=1", "all>=0", "2*a-b<=3".
	Constraints []string

	// Errors is auto, classical, robust or hc3, and Cluster names one or two columns whose rows may err together.
	// Either asks for standard errors, and so makes the default penalty none.
	Errors  string
	Cluster []string

	// Optimizer names a textbook method, one of [Optimizers]. The default, auto, picks the fastest way.
	Optimizer string
	// Method is an optimizer of your own, in place of a named one.
	Method optimizers.Method
	// Step is the step size. Shrink and Armijo tune backtracking.
	Step, Shrink, Armijo float64
	// Tol is the relative accuracy wanted of the coefficients. The default is 1e-6.
	Tol     float64
	MaxIter int
	// BatchSize and Epochs are for the stochastic methods.
	BatchSize, Epochs int
	// Seed decides splits, shuffles and a network's start.
	Seed uint64

	// Holdout is the share of rows to keep out of the fit and judge it on.
	Holdout float64
	// CV is a number of folds on which to cross-validate, and to tune a penalty.
	CV int
	// Group names a column, which is then no feature. Rows that share a value of it stay on one side
	// of every split. Time instead names one by which held-out rows are later than the others.
	Group, Time string
	// Test is another table to judge the fit on. Read it with the training table's ReadOptions.
	Test *datasets.Table

	// Predictions keeps those of the rows that Holdout or CV holds out, for [Result.EachPrediction].
	Predictions bool

	// Threshold is the probability at which the positive one of two classes begins. TuneThreshold
	// instead has it chosen out of fold, for the best "f1" or "balanced" accuracy.
	Threshold     float64
	TuneThreshold string
	// Interval gives each predicted number a conformal interval that covers this share of new rows.
	Interval float64

	// Checkpoint names a file for the state of the fit. It is replaced atomically every
	// CheckpointEvery (by default 30 seconds), when the context ends, and at the end.
	Checkpoint      string
	CheckpointEvery time.Duration
	// Resume names a checkpoint of the same data and options to carry on from. Epochs and
	// MaxIter may differ, and count what it has done.
	Resume string

	// Report gathers what the HTML pages of package report draw. That takes some more passes
	// over the rows, and a second fit if the first was not to the optimum.
	Report bool

	// Threads limits the cores used. It never changes the result.
	Threads int
	// Reducer joins the other ranks of a fit across machines, which hold the rest of the rows.
	Reducer Reducer
	// Observer sees every iteration. It returns optimizers.ErrStop to end a fit early.
	Observer func(Progress) error

	ranks        *collective.Group // the Reducer's, for the call in progress
	usualMembers int               // of an ensemble, if not 0
	compared     bool              // the fit is one of a comparison of optimizers
}

// Progress describes one iteration of one of the fits that [Fit] or [Compare] makes.
type Progress struct {
	// Stage is empty for the fit that gives the model, and otherwise like "fold 2 of 5".
	// In a stage that ends in "tuning", an iteration is a whole rough fit at one penalty: the
	// record has only Iteration, Limit and Elapsed, and optimizers.ErrStop has no effect.
	Stage string
	// Candidate names the run, in a comparison.
	Candidate string
	optimizers.Record
}

// watch shows each iteration of the fit that gives the model to see, before the observer has it.
func (o *Options) watch(see func(optimizers.Record)) {
	observer := o.Observer
	o.Observer = func(p Progress) error {
		if p.Stage == "" {
			see(p.Record)
		}
		if observer == nil {
			return nil
		}
		return observer(p)
	}
}

// Strength is a penalty's weight. The zero value leaves it at its default.
type Strength struct {
	value        float64
	given, tuned bool
}

// Fixed returns the given strength, which may be zero.
func Fixed(strength float64) Strength { return Strength{value: strength, given: true} }

// Tuned returns a strength that is to be chosen by cross-validation.
func Tuned() Strength { return Strength{given: true, tuned: true} }

// UnmarshalText reads a number, or "cv" for [Tuned].
func (s *Strength) UnmarshalText(text []byte) error {
	if string(text) == "cv" {
		*s = Tuned()
		return nil
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("%q is neither a number nor cv", text)
	}
	*s = Fixed(value)
	return nil
}

// Models lists the names that [Options.Model] takes.
func Models() []string {
	return slices.Concat([]string{"auto"}, slices.Sorted(maps.Keys(family.Models())), []string{"additive", "mlp", "best"})
}

// loss returns the loss that was given, or else the model's usual one, or nil if the data must decide.
func (o *Options) loss() family.Loss {
	if o.Loss != nil {
		return o.Loss
	}
	return family.Models()[o.Model]
}

func (o *Options) roles() columns.Roles {
	return columns.Roles{Weights: o.Weights, Frequency: o.Frequency, Offset: o.Offset, Exposure: o.Exposure}
}

func (o *Options) lasso() bool { return o.L1.value > 0 || o.L1.tuned }

func (o *Options) constrained() bool { return len(o.Constraints) > 0 }

func (o *Options) network() bool { return o.Model == "mlp" || o.shaped() }

func (o *Options) shaped() bool { return o.Hidden != nil || o.Activation != "" || o.Members != 0 }

// ensemble reports whether a network is the default one. A method or a penalty asks for a plain one.
func (o *Options) ensemble() bool {
	return o.network() && o.auto() && !o.compared && !o.L1.given && !o.L2.given && len(o.PenaltyFactors) == 0
}

func (o *Options) architecture(inputs, outputs int) feedforward.Architecture {
	a := feedforward.Architecture{Outputs: outputs}
	if o.network() {
		usual := network.Default(inputs, outputs, o.ensemble())
		if a.Hidden, a.Activation = o.Hidden, cmp.Or(string(o.Activation), usual.Activation); len(a.Hidden) == 0 {
			a.Hidden = usual.Hidden
		}
	}
	return a
}
