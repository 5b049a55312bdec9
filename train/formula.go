package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/terms"
	"github.com/descent/descent/terms/formula"
)

// checkFormula finds the slips that no table could excuse.
func (o *Options) checkFormula() error {
	if o.Formula == "" {
		return nil
	}
	if o.Target != "" || o.Features != nil {
		return errors.New("--formula names the target and the features, so leave out --target and --features")
	}
	f, err := formula.Parse(o.Formula)
	switch {
	case err != nil:
		return inFormula(err)
	case o.Ignore != nil && !f.UsesAll():
		return errors.New("--ignore takes columns out of a formula's point, and this formula has none")
	case f.Transform != "" && o.loss() != nil && !o.loss().Traits().InTargetUnits():
		return fmt.Errorf("the %s loss has its own link, so the formula's target takes no %s()", o.loss().Traits().Name, f.Transform)
	}
	return nil
}

// inFormula blames the options for an error that is the formula's fault.
func inFormula(err error) error {
	if _, slip := errors.AsType[*formula.Error](err); slip {
		return optionError{fmt.Errorf("--formula: %w", err)}
	}
	return err
}

// readFormula takes the target from the formula.
func (t *task) readFormula() (err error) {
	if t.formula, err = formula.Parse(t.opts.Formula); err == nil {
		t.data.Target, err = t.formula.Target(terms.TableOf(t.data.Rows))
	}
	return inFormula(err)
}

func (t *task) transform() terms.Transform {
	if t.formula == nil {
		return ""
	}
	return t.formula.Transform
}

// expandFormula takes the terms, the intercept and any offset from the formula, whose point
// leaves out the columns to ignore.
func (t *task) expandFormula(ignore []string) error {
	table := terms.TableOf(t.data.Rows)
	if t.formula.UsesAll() {
		for _, name := range t.formula.Names() { // the formula has the last word on these
			if j, err := table.Find(name); err == nil && (table.Unfit(j) != "" || table.Columns()[j].Err != nil) {
				ignore = append(ignore, name)
			}
		}
		f, err := t.data.ChooseFeatures(nil, ignore, t.clusters)
		if err != nil {
			return err
		}
		t.features, t.ignored, t.notes = f.Columns, f.Ignored, append(t.notes, f.Notes...)
	}
	m, err := t.formula.Expand(table, t.features)
	if err != nil {
		return inFormula(err)
	}
	t.features, t.offset, t.opts.NoIntercept = nil, m.Offset, t.opts.NoIntercept || !m.Intercept
	if t.data.Rows, err = m.Offset.AddTo(t.data.Rows); err != nil {
		return err
	}
	return t.addTerms(slices.Concat(m.Terms, t.opts.Terms))
}
