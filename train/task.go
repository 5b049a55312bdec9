package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/terms/formula"
	"github.com/descent/descent/train/internal/checkpoint"
	"github.com/descent/descent/train/internal/columns"
	"github.com/descent/descent/train/internal/validate"
)

// A task is a table and options with every default settled that all its fits share.
type task struct {
	opts     Options
	data     columns.Labelled
	features []*datasets.Column
	structure
	loss       model.Loss // for two classes, if it classifies
	references []terms.Reference
	clusters   []*datasets.Column
	formula    *formula.Formula // nil without one
	offset     terms.Offset     // the formula's

	grouping *validate.Grouping
	doubts   []string // about a random split
	keeper   *checkpoint.Keeper
	// refitting says that the task's first fit has begun, so that any other is of a fold or a rival.
	// wide says that plain least squares would overfit, and erratic that a fit to uneven amounts would.
	// The first fit decides both for them all.
	refitting, wide, erratic bool

	ignored        []string
	choices, notes []string
}

func newTask(ctx context.Context, table *datasets.Table, opts Options) (*task, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	t := &task{opts: opts}
	t.data.Rows = opts.rowsOf(ctx, table)
	for _, step := range []func() error{t.chooseTarget, t.chooseLoss, t.labelRows, t.checkDecisions, t.chooseClusters, t.chooseFeatures, t.checkSmooths, t.chooseReferences, t.groupRows} {
		if err := step(); err != nil {
			return nil, opts.hintIn(err)
		}
	}
	return t, nil
}

func (t *task) chooseTarget() (err error) {
	table := terms.TableOf(t.data.Rows)
	if t.opts.Formula != "" {
		return t.readFormula()
	}
	if t.opts.Target != "" {
		t.data.Target, err = columns.Usable(table, t.opts.Target)
		return err
	}
	if t.data.Target, err = columns.DefaultTarget(table, slices.Concat(t.opts.roles().Names(), t.opts.Cluster, []string{t.opts.Group, t.opts.Time})...); err != nil {
		return err
	}
	if table.SparseIndices() == nil {
		t.choices = append(t.choices, fmt.Sprintf("The target is %q, the last column; --target names another.", t.data.Target.Name))
	}
	return nil
}

// fewClasses is the most values of a numeric target for which a summary suggests classes.
const fewClasses = 20

func (t *task) chooseLoss() error {
	if t.loss = t.opts.loss(); t.loss != nil {
		return t.allowProportions()
	}
	values, err := columns.DistinctValues(t.data.Rows, t.data.Target, fewClasses)
	switch {
	case t.transform() != "":
		t.loss = model.Squared{}
	case t.data.Target.Kind == datasets.Text:
		t.loss = model.Logistic{}
		t.choices = append(t.choices, "The model is a classifier, as the target is text.")
	case t.opts.Exposure != "":
		t.loss = model.Poisson{}
		t.choices = append(t.choices, "The model is Poisson's, as there is an exposure; --model names another.")
	case len(values) == 2:
		t.loss = model.Logistic{}
		t.choices = append(t.choices, t.opts.hint("The model is a classifier, as the target has two values; --model linear treats them as numbers."))
	default:
		t.loss = model.Squared{}
		choice := "The model is a regression, as the target is a number"
		if n := len(values); n > 2 && n <= fewClasses && (values[0] < 0 || values[n-1] > 1) && t.opts.Interval == 0 && t.opts.Offset == "" {
			choice += t.opts.hint("; --model logistic treats its values as classes")
		}
		t.choices = append(t.choices, choice+".")
	}
	return err
}

// allowProportions has the logistic loss fit fractions as they are, and not as classes.
func (t *task) allowProportions() error {
	if t.loss != (model.Logistic{}) || t.opts.Positive != "" || t.opts.Balanced {
		return nil
	}
	proportions, err := columns.Proportions(t.data.Rows, t.data.Target)
	if !proportions || err != nil {
		return err
	}
	choice := "The target holds proportions, with any --weights as their trials"
	values, err := columns.DistinctValues(t.data.Rows, t.data.Target, fewClasses)
	if len(values) <= fewClasses {
		choice += "; --categorical treats its values as classes"
	}
	t.loss, t.choices = model.Binomial{}, append(t.choices, choice+".")
	return err
}

func (t *task) labelRows() (err error) {
	traits := t.loss.Traits()
	if t.opts.Exposure != "" && !traits.LogLink {
		return optionError{fmt.Errorf("--exposure needs a log link, which the %s loss lacks; use --model poisson, or --offset", traits.Name)}
	}
	if !traits.Classifies && (t.opts.Positive != "" || t.opts.Balanced) {
		return optionError{fmt.Errorf("--positive and --class-weight need a classifier, and %q is fitted as a number; use --model logistic", t.data.Target.Name)}
	}
	if t.data, err = columns.Label(t.data.Rows, t.data.Target, t.loss, t.opts.roles()); err != nil {
		return err
	}
	if err := t.data.Transform(t.transform()); err != nil {
		return err
	}
	if traits.LogLink && t.opts.Offset != "" && t.opts.Exposure == "" {
		notes, err := t.data.UnloggedOffset()
		if t.notes = append(t.notes, notes...); err != nil {
			return err
		}
	}
	if t.data.Target.Kind == datasets.Date {
		t.choices = append(t.choices, "The target is a date, so it is predicted as days since 1970.")
	}
	if !traits.Classifies {
		return nil
	}
	if err := t.data.CheckClasses(); err != nil {
		return err
	}
	t.notes = append(t.notes, columns.Lookalikes(t.data.Target.Name, t.data.Classes)...)
	switch {
	case t.opts.Positive == "":
		return nil
	case len(t.data.Classes) != 2:
		return optionError{fmt.Errorf("--positive needs two classes, and %q has %d", t.data.Target.Name, len(t.data.Classes))}
	}
	return t.data.PutLast(t.opts.Positive)
}

func (t *task) chooseFeatures() error {
	ignore := t.opts.Ignore
	if t.opts.Features == nil {
		ignore = append(slices.Clip(ignore), t.opts.Group)
	}
	if t.formula != nil {
		return t.expandFormula(ignore)
	}
	f, err := t.data.ChooseFeatures(t.opts.Features, ignore, t.clusters)
	if errors.Is(err, columns.ErrTargetAsFeature) {
		return optionError{err}
	}
	if err != nil {
		return err
	}
	t.features, t.ignored, t.notes = f.Columns, f.Ignored, append(t.notes, f.Notes...)
	if table := terms.TableOf(t.data.Rows); len(t.features) == 0 && len(t.opts.Terms) == 0 && len(table.SparseIndices()) == 0 {
		return fmt.Errorf("%s: no column is left to predict %q from%s", table.Name(), t.data.Target.Name, hintAt(t.ignored))
	}
	t.terms = t.usualTerms()
	return t.addTerms(t.opts.Terms)
}

func hintAt(ignored []string) string {
	if len(ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("; --features can bring back those left out, such as %q", ignored[0])
}

// describe adds what all the task's fits share.
func (t *task) describe(s *Summary) {
	s.Target, s.Weights, s.Ignored = t.data.Target.Name, t.opts.Weights, append([]string{}, t.ignored...)
	s.Frequency, s.Formula = t.opts.Frequency, t.opts.Formula
	s.Rows, s.RowsSkipped = t.data.Rows.Total()-t.data.Skipped, t.data.Skipped
	s.Choices = slices.Concat(t.choices, s.Choices)
	s.Notes = slices.Concat(t.notes, s.Notes)
}

func (t *task) testRows() design.Rows {
	return design.Rows{Context: t.data.Rows.Context, Table: t.opts.Test, Pool: t.data.Rows.Pool, Ranks: t.data.Rows.Ranks}
}

// blankModel returns a setup's model, without its schema and layers.
func (t *task) blankModel(s *setup) *model.Model {
	roles := t.data.Roles()
	return &model.Model{
		Spelling: terms.TableOf(s.rows).Spelling(), Target: t.data.Target.Name, TargetKind: t.data.Target.Kind, Classes: s.classes,
		Offset: roles.Offset, Exposure: roles.Exposure, Computed: t.offset, Transform: t.transform(),
		Loss: s.loss, Activation: model.Activation(s.architecture.Activation),
	}
}
