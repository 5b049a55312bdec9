package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
)

// A task is a table and options with every default settled that all its fits share.
type task struct {
	opts Options
	labelled
	features []*datasets.Column
	loss     model.Loss // for two classes, if it classifies

	keeper *keeper
	// wide says that plain least squares would overfit. The first fit measures it for its folds.
	wide, measured bool

	ignored        []string
	choices, notes []string
}

func newTask(ctx context.Context, table *datasets.Table, opts Options) (*task, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	t := &task{opts: opts}
	t.rows = opts.rowsOf(ctx, table)
	for _, step := range []func() error{t.chooseTarget, t.chooseLoss, t.labelRows, t.chooseFeatures} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *task) chooseTarget() (err error) {
	table := t.rows.Table
	if t.opts.Target != "" {
		t.target, err = usable(table, t.opts.Target)
		return err
	}
	// The last column is the target unless it has been given another part.
	taken, err := findAll(table, t.opts.Weights, t.opts.Offset)
	if err != nil {
		return err
	}
	last := len(table.Columns()) - 1
	for last > 0 && slices.Contains(taken, last) {
		last--
	}
	t.target = &table.Columns()[last]
	if table.SparseIndices() == nil {
		t.choices = append(t.choices, fmt.Sprintf("The target is %q, the last column; --target names another.", t.target.Name))
	}
	return t.target.Err
}

func (t *task) chooseLoss() error {
	usual := map[string]model.Loss{"linear": model.Squared{}, "logistic": model.Logistic{}, "svm": model.Hinge{}, "poisson": model.Poisson{}}
	if t.loss = t.opts.Loss; t.loss == nil {
		t.loss = usual[t.opts.family()]
	}
	if t.loss != nil {
		return nil
	}
	values, err := distinctValues(t.rows, t.target, 2)
	switch {
	case t.target.Kind == datasets.Text:
		t.loss = model.Logistic{}
		t.choices = append(t.choices, "The model is a classifier, as the target is text.")
	case len(values) == 2:
		t.loss = model.Logistic{}
		t.choices = append(t.choices, "The model is a classifier, as the target has two values; --model linear treats them as numbers.")
	default:
		t.loss = model.Squared{}
		t.choices = append(t.choices, "The model is a regression, as the target is a number; --model logistic treats its values as classes.")
	}
	return err
}

func (t *task) labelRows() (err error) {
	traits := t.loss.Traits()
	if !traits.Classifies && (t.opts.Positive != "" || t.opts.Balanced) {
		return optionError{fmt.Errorf("--positive and --class-weight need a classifier, and %q is fitted as a number; use --model logistic", t.target.Name)}
	}
	if t.labelled, err = label(t.rows, t.target, traits, t.opts.Weights, t.opts.Offset); err != nil {
		return err
	}
	if t.target.Kind == datasets.Date {
		t.choices = append(t.choices, "The target is a date, so it is predicted as days since 1970.")
	}
	if !traits.Classifies {
		return nil
	}
	if len(t.classes) < 2 {
		return fmt.Errorf("%s: the target %q is always %q, so there is nothing to tell apart; --target names another column", t.rows.Table.Name(), t.target.Name, t.classes[0])
	}
	if rows := t.rows.Total() - t.skipped; len(t.classes) > max(manyClasses, rows/2) {
		return fmt.Errorf("%s: the target %q has %d different values in %d rows, too many to be classes; for a quantity use --model linear, or else --target",
			t.rows.Table.Name(), t.target.Name, len(t.classes), rows)
	}
	t.noteLookalikes(t.target.Name, t.classes)
	return t.putLast(t.opts.Positive)
}

func (t *task) chooseFeatures() error {
	table := t.rows.Table
	columns := table.Columns()
	named, err := findAll(table, t.opts.Features...)
	if err != nil {
		return err
	}
	ignored, err := findAll(table, t.opts.Ignore...)
	if err != nil {
		return err
	}
	for j := range columns {
		c, isNamed := &columns[j], slices.Contains(named, j)
		switch {
		case c == t.target && isNamed:
			return optionError{fmt.Errorf("%q is the target, so it cannot be in --features; --target names another", c.Name)}
		case c == t.target, !isNamed && (len(named) > 0 || c == t.rows.Weight || c == t.rows.Offset):
		case slices.Contains(ignored, j):
			t.ignored = append(t.ignored, c.Name)
		case !isNamed && table.Unfit(j) != "":
			t.ignored = append(t.ignored, c.Name)
			t.notes = append(t.notes, fmt.Sprintf("Left out %q: %s.", c.Name, table.Unfit(j)))
		case c.Err != nil:
			return c.Err
		default:
			t.features = append(t.features, c)
			t.noteLookalikes(c.Name, c.Levels)
			t.noteNumbersAsText(c)
		}
	}
	if len(t.features) == 0 && len(table.SparseIndices()) == 0 {
		return fmt.Errorf("%s: no column is left to predict %q from%s", table.Name(), t.target.Name, hintAt(t.ignored))
	}
	return nil
}

func hintAt(ignored []string) string {
	if len(ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("; --features can bring back those left out, such as %q", ignored[0])
}

func (t *task) noteLookalikes(column string, levels []string) {
	pairs := match.Lookalikes(levels)
	if len(pairs) == 0 {
		return
	}
	note := fmt.Sprintf("In %q, %q and %q are taken as different", column, pairs[0][0], pairs[0][1])
	if len(pairs) > 1 {
		note += ", as are those of " + words.Count(len(pairs)-1, "more such pair")
	}
	t.notes = append(t.notes, note+".")
}

// noteNumbersAsText remarks on a text column that may be a measurement with words such as "<5" in it.
func (t *task) noteNumbersAsText(c *datasets.Column) {
	numbers, others, example := 0, 0, ""
	for _, level := range c.Levels {
		if _, err := strconv.ParseFloat(strings.Replace(level, ",", ".", 1), 64); err == nil {
			numbers++
		} else if level != datasets.Missing && level != "NA" {
			others, example = others+1, cmp.Or(example, level)
		}
	}
	if others > 0 && numbers > max(others, 2) {
		t.notes = append(t.notes, fmt.Sprintf(
			"%q is taken as categories, though most are numbers; to use it as a quantity, correct values such as %q or mark them with --na.", c.Name, example))
	}
}

// usable finds a column that was read without a fault.
func usable(table *datasets.Table, name string) (*datasets.Column, error) {
	j, err := table.Find(name)
	if err != nil {
		return nil, err
	}
	c := &table.Columns()[j]
	return c, c.Err
}

// findAll returns the positions of the named columns, passing over empty names.
func findAll(table *datasets.Table, names ...string) ([]int, error) {
	var found []int
	for _, name := range names {
		if name == "" {
			continue
		}
		j, err := table.Find(name)
		if err != nil {
			return nil, err
		}
		found = append(found, j)
	}
	return found, nil
}
