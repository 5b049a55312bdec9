// Package train fits models to tables by minimising empirical risk, and judges them.
//
// [Fit] needs only a table: it chooses the target, the model, the penalty and the
// method, says what it chose, and proves how near a convex fit is to the best possible.
package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/words"
)

// Fit trains a model on a table.
//
// If the optimizer does not finish, Fit returns both the best model that it reached and an
// error; the result's Status says how it ended. It does the same if only the last checkpoint,
// or the work for Options.Report, failed. After any other error the result is nil.
func Fit(ctx context.Context, table *datasets.Table, opts Options) (*Result, error) {
	return together(ctx, table, opts, fit)
}

func fit(ctx context.Context, table *datasets.Table, opts Options) (*Result, error) {
	began := time.Now()
	t, err := newTask(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	training, held, err := t.holdOut()
	if err != nil {
		return nil, err
	}
	if t.keeper, err = t.newKeeper(); err != nil {
		return nil, err
	}
	var d *diagnosis.Diagnosis
	if opts.Report {
		d = t.startDiagnosis()
	}
	r, err := t.fit(training, "")
	unsaved := t.keeper.finish(r)
	if err != nil {
		return nil, err
	}
	if err := t.conclude(r, training, held); err != nil {
		return nil, err
	}
	r.Seconds = &Seconds{Fit: time.Since(began).Seconds()}
	ending := cmp.Or(r.err(ctx), unsaved)
	if d == nil || !r.judgeable() {
		return r, ending
	}
	if err := t.diagnose(d, r, training, held); err != nil {
		if ending != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("There is no report: %v.", err))
		}
		return r, cmp.Or(ending, fmt.Errorf("--report: %w", err))
	}
	r.diagnosed = d.Handle()
	return r, ending
}

// conclude completes the summary. An interruption meanwhile leaves it short of some metrics.
func (t *task) conclude(r *Result, training design.Rows, held *design.Rows) (err error) {
	t.describe(&r.Summary)
	if r.judgeable() {
		err = t.judge(r, training, held)
	}
	if t.rows.Context.Err() != nil && !r.abandoned {
		r.Status, r.Reason = Interrupted, "interrupted after "+words.Count(r.Iterations, "iteration")
	} else if err != nil {
		return err
	}
	return r.record()
}

// holdOut returns the rows to train on, and those held out if any are.
func (t *task) holdOut() (training design.Rows, held *design.Rows, err error) {
	if t.opts.Holdout == 0 {
		return t.rows, nil, nil
	}
	split, err := design.NewSplit(t.rows, t.opts.Seed)
	if err != nil {
		return training, nil, err
	}
	if split.Held(t.opts.Holdout) == 0 {
		return training, nil, fmt.Errorf("%s: --holdout %g of so few rows holds none out; raise it, or use --cv", t.rows.Table.Name(), t.opts.Holdout)
	}
	training, rest := split.Holdout(t.opts.Holdout)
	return training, &rest, nil
}

// describe adds what all the task's fits share.
func (t *task) describe(s *Summary) {
	s.Target, s.Weights, s.Ignored = t.target.Name, t.opts.Weights, append([]string{}, t.ignored...)
	s.Rows, s.RowsSkipped = t.rows.Total()-t.skipped, t.skipped
	s.Choices = slices.Concat(t.choices, s.Choices)
	s.Notes = slices.Concat(t.notes, s.Notes)
}

// judge fills in the metrics.
func (t *task) judge(r *Result, training design.Rows, held *design.Rows) (err error) {
	if r.Metrics.Train, err = r.measure(training, t.classes, false); err != nil {
		return err
	}
	if held != nil {
		if r.Metrics.Holdout, err = r.measure(*held, t.classes, true); err != nil {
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
		return t.crossValidate(&r.Summary, training)
	}
	return nil
}

func (t *task) testRows() design.Rows {
	return design.Rows{Context: t.rows.Context, Table: t.opts.Test, Pool: t.rows.Pool, Ranks: t.rows.Ranks}
}

// crossValidate repeats the whole fit without each fold, and pools the folds' predictions.
func (t *task) crossValidate(s *Summary, rows design.Rows) error {
	split, err := design.NewSplit(rows, t.opts.Seed)
	if err != nil {
		return err
	}
	folds := t.opts.CV
	if folds > split.Rows() {
		return fmt.Errorf("%s: --cv %d needs at least that many rows, and there are %d", rows.Table.Name(), folds, split.Rows())
	}
	pooled := tally{exact: true}
	for k := range folds {
		stage := fmt.Sprintf("fold %d of %d", k+1, folds)
		kept, held := split.Fold(k, folds)
		fold, err := t.fit(kept, stage)
		if err != nil {
			return fmt.Errorf("%s: %w", stage, err)
		}
		if !fold.Status.Finished() {
			s.Notes = append(s.Notes, fmt.Sprintf("In cross-validation, %s did not finish: %s.", stage, fold.Reason))
		}
		if err := pooled.add(fold, held, t.classes); err != nil {
			return err
		}
	}
	s.Folds, s.Metrics.CV = folds, pooled.metrics()
	return nil
}
