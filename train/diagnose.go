package train

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/diagnosis"
)

// referenceStage is that of a fit which finds the optimum to measure others against.
const referenceStage = "reference"

// diagnosed lets a result carry its diagnosis out of sight.
type diagnosed = diagnosis.Handle

// startDiagnosis has the task's next fit record its course.
func (t *task) startDiagnosis() *diagnosis.Diagnosis {
	d := diagnosis.New(t.opts.NoStandardize)
	t.opts.watch(d.History.Add)
	return d
}

// diagnose completes what a report draws of a fit. Its predictions are drawn on the fairest of
// the rows: the test table, else those held out, else those that it was trained on.
func (t *task) diagnose(d *diagnosis.Diagnosis, r *Result, training design.Rows, held *design.Rows) (err error) {
	if !t.opts.network() {
		if err := t.findOptimum(d, r, training); err != nil {
			return err
		}
	}
	drawn := labelled{rows: training, classes: t.classes}
	if t.opts.Test != nil {
		if drawn, _, err = r.label(t.testRows()); err != nil {
			return err
		}
	} else if held != nil {
		drawn.rows = *held
	}
	if drawn.classes == nil {
		return d.PlotRegression(r.Model, drawn.rows)
	}
	return d.PlotClasses(r.Model, r.Prior, drawn.rows, drawn.classes)
}

// findOptimum fits again, unobserved, unless r is the optimum already.
func (t task) findOptimum(d *diagnosis.Diagnosis, r *Result, rows design.Rows) (err error) {
	given, best := t.opts, r
	t.opts = given.reference()
	t.opts.L1, t.opts.L2, t.opts.Observer = Fixed(r.L1), Fixed(r.L2), nil
	if !given.auto() || given.Tol > defaultTol || r.Status != Converged {
		if best, err = t.fit(rows, referenceStage); err != nil {
			return err
		}
	}
	if best.Status != Converged {
		return rows.Context.Err()
	}
	if d.Minimum, d.MinimumGap = float64(best.Objective), float64(best.GapBound); !t.guaranteed(best) {
		return nil
	}
	history := diagnosis.NewHistory() // whose clock, like a fit's, counts the scaling and the search for β
	f, err := t.newSurface(rows, best)
	if err != nil {
		return err
	}
	d.Guarantee, err = guarantee(f, best.Model.Loss)
	if err == nil && d.Guarantee != nil && (!given.uses("gd") || given.Step > 0) {
		d.Descent, err = history, f.Descend(d.Guarantee.Beta, history)
	}
	return err
}

// startSurvey finds the guarantee on the objective that best solves, and returns a survey
// for a comparison's runs to draw their paths on. That is nil if there can be no landscape.
func (t *task) startSurvey(d *diagnosis.Diagnosis, best *Result) (*diagnosis.Survey, error) {
	if !best.Status.Finished() || oneAgainstRest(best.Model) {
		return nil, nil
	}
	f, err := t.newSurface(t.rows, best)
	if err == nil && t.guaranteed(best) {
		d.Guarantee, err = guarantee(f, best.Model.Loss)
	}
	if err != nil {
		return nil, err
	}
	return diagnosis.NewSurvey(f)
}
