package train

import (
	"cmp"
	"fmt"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train/internal/explain"
	"github.com/descent/descent/train/internal/metrics"
	"github.com/descent/descent/train/internal/screen"
	"github.com/descent/descent/train/internal/validate"
)

// conclude completes the summary. An interruption meanwhile leaves it short of some metrics.
func (t *task) conclude(r *Result, training design.Rows, held *design.Rows) (err error) {
	t.describe(&r.Summary)
	if r.judgeable() {
		err = t.decide(r, training, "")
	}
	if r.judgeable() && err == nil {
		err = t.judge(r, training, held)
	}
	if r.judgeable() && err == nil {
		err = cmp.Or(t.screen(r), t.describeSplit(&r.Summary))
	}
	if t.data.Rows.Context.Err() != nil && !r.abandoned {
		r.Status, r.Reason = Interrupted, "interrupted after "+words.Count(r.Iterations, "iteration")
	} else if err != nil {
		return err
	}
	return r.record()
}

// judge fills in the metrics.
func (t *task) judge(r *Result, training design.Rows, held *design.Rows) (err error) {
	if r.Metrics.Train, err = metrics.Of(r.Model, r.baseline(), training, t.data.Classes, false); err != nil {
		return err
	}
	if r.unseen, err = t.newUnseen(r.Model); err != nil {
		return err
	}
	if held != nil {
		if err := r.unseen.add(0, r.Model, *held); err != nil {
			return err
		}
		if r.Metrics.Holdout, err = metrics.Of(r.Model, r.baseline(), *held, t.data.Classes, true); err != nil {
			return err
		}
	}
	if t.opts.Test != nil {
		test, err := r.evaluate(t.testRows())
		if err != nil {
			return err
		}
		r.Metrics.Test, r.Notes = test.Metrics, append(r.Notes, test.Notes...)
	}
	if t.opts.CV > 0 && r.Status.Finished() {
		return t.crossValidate(r, training)
	}
	return nil
}

// crossValidate repeats the whole fit without each fold, and pools the folds' predictions.
func (t *task) crossValidate(r *Result, rows design.Rows) error {
	const mostExplained, fewestRows = 20, 10 // folds, and in each
	explained := t.opts.drawsFolds() && t.opts.CV <= min(mostExplained, r.Metrics.Train.Rows/fewestRows)
	pooled := metrics.Tally{Exact: true}
	folds := 0
	err := t.grouping.EachFold(rows, t.opts.CV, t.opts.Seed, func(f validate.Fold) error {
		folds++
		fold, err := t.fit(f.Kept, f.Name)
		if err != nil {
			return err
		}
		if err := cmp.Or(t.decide(fold, f.Kept, f.Name), r.unseen.add(f.Number, fold.Model, f.Held)); err != nil {
			return err
		}
		if explained {
			r.unseen.folds = append(r.unseen.folds, explain.Fold{Model: fold.Model, Held: f.Held})
		}
		if !fold.Status.Finished() {
			r.Notes = append(r.Notes, fmt.Sprintf("In cross-validation, %s did not finish: %s.", f.Name, fold.Reason))
		}
		return pooled.Add(fold.Model, fold.baseline(), f.Held, t.data.Classes)
	})
	if err == nil {
		r.Folds, r.Metrics.CV = folds, pooled.Metrics()
	}
	return err
}

// screen puts first in the notes what in the columns can be read two ways.
func (t *task) screen(r *Result) error {
	training, held := r.Metrics.Train, r.Metrics.Holdout
	fit := screen.Fit{Rows: t.data.Rows, Target: t.data.Target, Model: r.Model, Time: t.grouping.Time, Surprised: held.RMSE > 2*training.RMSE}
	if training.Baseline != nil {
		fit.Deviation = float64(training.Baseline.RMSE)
	}
	notes, err := screen.Notes(fit)
	r.Notes = append(notes, r.Notes...)
	return err
}
