package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/words"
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
	if r.Weights != "" {
		opts.Expect = append(opts.Expect, datasets.Column{Name: r.Weights, Kind: datasets.Number})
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
	e := &Evaluation{Rows: rows.Total() - l.skipped, RowsSkipped: l.skipped, Notes: notes}
	t := tally{exact: true}
	if err := t.add(r, l.rows, l.classes); err != nil {
		return nil, err
	}
	e.Metrics = t.metrics()
	for _, m := range t.mismatches {
		e.Notes = append(e.Notes, m.String())
	}
	return e, nil
}

// label finds a table's targets and weights, in the model's terms.
func (r *Result) label(rows design.Rows) (l labelled, notes []string, err error) {
	target, err := usable(rows.Table, r.Model.Target)
	if err != nil {
		return l, nil, err
	}
	weights := r.Weights
	if _, err := rows.Table.Find(weights); err != nil {
		weights = ""
	}
	l, err = label(rows, target, r.Model.Loss.Traits(), weights, r.Model.Offset)
	if err == nil && l.classes != nil {
		notes, err = l.adopt(r.Model.Classes)
	}
	if weights != r.Weights {
		notes = append(notes, fmt.Sprintf("%s has no column %q, which weighted the training rows, so its own count equally.", rows.Table.Name(), r.Weights))
	}
	return l, notes, err
}

// adopt renumbers the rows' classes so that the known ones come first, in their order.
func (l *labelled) adopt(known []string) (notes []string, err error) {
	find, classes := classFinder(known), slices.Clone(known)
	renumbered := make([]uint16, len(l.classes))
	var respelled, unknown []string
	for i, name := range l.classes {
		class, exact := find(name)
		if class < 0 {
			class, classes, unknown = len(classes), append(classes, name), append(unknown, name)
		} else if !exact {
			respelled = append(respelled, fmt.Sprintf("%q as %q", name, known[class]))
		}
		renumbered[i] = uint16(class)
	}
	if len(unknown) == len(l.classes) {
		return nil, fmt.Errorf("%s: column %q has labels such as %q, and none is one of the model's classes, such as %q",
			l.rows.Table.Name(), l.target.Name, unknown[0], known[0])
	}
	l.rows.RenumberClasses(renumbered)
	l.classes = classes
	if respelled != nil {
		notes = append(notes, fmt.Sprintf("Matched %s up to case or a final period, such as %s.", words.Count(len(respelled), "label"), respelled[0]))
	}
	if unknown != nil {
		notes = append(notes, fmt.Sprintf("The model never predicts %s that training lacked, such as %q.", words.Count(len(unknown), "label"), unknown[0]))
	}
	return notes, nil
}

// measure returns the metrics on some of the task's rows, whose classes are those given.
func (r *Result) measure(rows design.Rows, classes []string, exact bool) (Metrics, error) {
	t := tally{exact: exact}
	if err := t.add(r, rows, classes); err != nil {
		return Metrics{}, err
	}
	return t.metrics(), nil
}
