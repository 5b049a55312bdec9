// Package train fits models to tables by minimising empirical risk, and judges them.
//
// [Fit] needs only a table: it chooses the target, the model, the penalty and the
// method, says what it chose, and proves how near a convex fit is to the best possible.
package train

import (
	"cmp"
	"context"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/train/internal/validate"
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
	training, held, err := validate.Holdout(t.data.Rows, opts.Holdout, opts.Seed)
	if err != nil {
		return nil, err
	}
	if t.keeper, err = t.newKeeper(); err != nil {
		return nil, err
	}
	addReport := t.startReport()
	r, err := t.fit(training, "")
	unsaved := t.saveLast(r)
	if err != nil {
		return nil, err
	}
	if err := t.conclude(r, training, held); err != nil {
		return nil, err
	}
	r.Seconds = &Seconds{Fit: time.Since(began).Seconds()}
	return r, addReport(r, training, held, cmp.Or(r.err(ctx), unsaved))
}

// fit trains one model on the given rows.
func (t *task) fit(rows design.Rows, stage string) (*Result, error) {
	if t.opts.best() {
		return t.fitBest(rows, stage)
	}
	s, err := t.newSetup(rows)
	if err != nil {
		return nil, err
	}
	choices, err := s.settleLoss()
	if err != nil {
		return nil, err
	}
	r := &Result{Summary: s.summary(), Model: t.blankModel(s)}
	r.Choices = choices
	if len(s.classes) == 1 {
		return r, s.fitOneClass(r, stage)
	}
	fit := t.fitLinear
	if t.opts.network() {
		fit = t.fitNetwork
	}
	err = fit(r, s, stage)
	if r.structure = s.structure; err != nil || !r.judgeable() {
		return r, err
	}
	if s.estimatesParameter {
		s.explainParameter(r)
	}
	return r, s.fitBaseline(r)
}
