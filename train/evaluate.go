package train

import (
	"context"
	"fmt"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train/internal/explain"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/columns"
	"github.com/descent/descent/train/internal/metrics"
)

// An Evaluation says how a model does on a labelled table.
type Evaluation struct {
	Rows, RowsSkipped int // with a target, and without
	Metrics           Metrics
	Notes             []string
}

// ReadOptions returns the options that read a labelled file as the training file was read.
func (r *Result) ReadOptions() datasets.Options {
	opts := r.Model.ReadOptions()
	opts.Expect = append(opts.Expect, datasets.Column{Name: r.Model.Target, Kind: r.Model.TargetKind, Levels: r.Model.Classes})
	for _, name := range []string{r.Weights, r.Frequency} {
		if name != "" {
			opts.Expect = append(opts.Expect, datasets.Column{Name: name, Kind: datasets.Number})
		}
	}
	return opts
}

// Evaluate judges the model on a table that has the target column. Rows are weighted
// if the model was trained with weights and the table has their column too.
func (r *Result) Evaluate(ctx context.Context, table *datasets.Table) (*Evaluation, error) {
	return r.evaluate(new(Options).rowsOf(ctx, table))
}

func (r *Result) evaluate(rows design.Rows) (*Evaluation, error) {
	l, notes, err := r.label(rows)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Rows: rows.Total() - l.Skipped, RowsSkipped: l.Skipped, Notes: notes}
	t := metrics.Tally{Exact: true}
	if err := t.Add(r.Model, r.baseline(), l.Rows, l.Classes); err != nil {
		return nil, err
	}
	e.Metrics = t.Metrics()
	for _, m := range t.Mismatches {
		e.Notes = append(e.Notes, m.String())
	}
	return e, nil
}

// label finds a table's targets and weights, in the model's terms.
func (r *Result) label(rows design.Rows) (l columns.Labelled, notes []string, err error) {
	target, err := columns.Usable(terms.TableOf(rows), r.Model.Target)
	if err != nil {
		return l, nil, err
	}
	roles := columns.Roles{Weights: r.Weights, Frequency: r.Frequency, Offset: r.Model.Offset, Exposure: r.Model.Exposure}
	for _, name := range []*string{&roles.Weights, &roles.Frequency} {
		if _, err := terms.TableOf(rows).Find(*name); err != nil && *name != "" {
			notes = append(notes, fmt.Sprintf("%s has no column %q, which weighted the training rows, so its own count equally.", rows.Table.Name(), *name))
			*name = ""
		}
	}
	if rows, err = r.Model.Computed.AddTo(rows); err != nil {
		return l, nil, err
	}
	if l, err = columns.Label(rows, target, r.Model.Loss, roles); err != nil {
		return l, nil, err
	}
	if l.Classes == nil {
		err = l.Transform(r.Model.Transform)
		return l, notes, err
	}
	adopted, err := l.Adopt(r.Model.Classes)
	return l, append(adopted, notes...), err
}

type (
	// An Explainer splits a model's predictions into the effects of its Columns. Its method
	// Explain(ctx, table) returns [Effects], and suits each table of [datasets.Scan].
	Explainer = explain.Explainer
	// Effects has a table's Predictions, and for each row a Score that is its Base plus its effects, ByColumn.
	Effects = explain.Effects
	// An EffectCurve has a column's Kind, some of its Values or Levels, and for each of the model's outputs
	// the mean of the Predictions when every row has that value.
	EffectCurve = explain.Curve
	// An Explanation has the number of Rows, the Importance of each column, which is the rise in their
	// mean loss when it is shuffled, and its effect among the Curves. Ranked lists the columns.
	Explanation = explain.Explanation
)

// NewExplainer returns the explainer of a model, which must not be changed afterwards.
func NewExplainer(m *model.Model) (*Explainer, error) { return explain.NewExplainer(m) }

// Explain says what drives the model on a table that has the target column, as for [Result.Evaluate].
func (r *Result) Explain(ctx context.Context, table *datasets.Table) (*Explanation, error) {
	l, _, err := r.label(new(Options).rowsOf(ctx, table))
	if err != nil {
		return nil, err
	}
	return explain.Explain(r.Model, l.Rows, l.Classes, nil)
}
