package datasets

import (
	"context"
	"slices"

	"github.com/descent/descent/datasets/internal/source"
)

// Scan reads files as Read does, but hands their rows to each as a series of small tables,
// in order and in constant memory. The calls do not overlap, and an error from one ends the scan.
//
// Every table has the same columns, but Levels and Err of its own. Kinds that Options.Expect
// does not give are decided by the first rows. A file's notes come with its last table,
// which may have no rows.
func Scan(ctx context.Context, opts Options, each func(*Table) error, paths ...string) (err error) {
	defer func() { err = asFields(err) }()
	inputs, err := source.PathInputs(ctx, paths)
	if err != nil {
		return err
	}
	defer source.CloseInputs(inputs)
	p, err := newPlan(ctx, opts, len(inputs))
	if err != nil {
		return err
	}
	p.Once, p.batchBytes = true, min(p.batchBytes, scanBatchBytes)
	s := scan{plan: p, each: each, progress: newProgress(opts, inputs)}
	for _, in := range inputs {
		if err := s.scanFile(in); err != nil {
			return err
		}
	}
	if s.rows == 0 {
		return errNoRows(tableName(inputs))
	}
	return nil
}

// scanBatchBytes is the size of the tables that a columnar file is scanned in.
const scanBatchBytes = 2 << 20

// surveyBytes is the memory limit for reading a file's dates beforehand.
const surveyBytes = 64 << 20

type scan struct {
	plan     *plan
	each     func(*Table) error
	progress *progress
	rows     int
}

func (s *scan) scanFile(in *source.Input) error {
	file, err := s.plan.open(in)
	if err != nil {
		return err
	}
	if dates := s.plan.unsettledDates(); dates != nil && in.Stream == nil {
		file.Close()
		if err := s.settleDates(dates, in); err != nil {
			return err
		}
		return s.scanFile(in)
	}
	defer file.Close()
	if file.Empty {
		return nil
	}
	line := &pipeline{plan: s.plan, file: file, steps: func(w *worker) steps {
		var b *builder
		var t *Table
		return steps{
			before: func() error {
				b = newBuilder(s.plan, b)
				clear(w.tallies)
				b.tallies, w.proven = w.tallies, false
				err := b.fill(w, b.reserve(w, true))
				if err == nil {
					t = b.finish(file.Name, 1)
				}
				return err
			},
			inOrder: func() error {
				s.progress.report(file, in, w.Last)
				s.plan.settleMark(file, b.tallies) // a wrong one has left strays
				b.places = file.AddPlaces(nil, &w.Grid, 0)
				b.addFaults(t)
				if w.Last {
					var notes fileNotes
					notes.add(file)
					t.notes = append(notes.list(), b.columnNotes()...)
				}
				s.rows += t.Rows()
				if t.Rows() == 0 && (s.rows == 0 || t.notes == nil) {
					return nil
				}
				return s.each(t)
			},
		}
	}}
	return line.run()
}

// unsettledDates returns the expected dates whose layout is only a guess from the first rows.
func (p *plan) unsettledDates() (dates []Column) {
	for _, c := range p.columns {
		if c.Kind == Date && c.fixed && !c.fixedLayout {
			dates = append(dates, Column{Name: c.Name, Kind: Date, Layout: c.usual})
		}
	}
	return dates
}

// settleDates reads those columns whole, as any row may be the first to tell the day from the month.
func (s *scan) settleDates(dates []Column, in *source.Input) error {
	survey, err := newPlan(s.plan.Ctx, s.plan.opts, 1)
	if err != nil {
		return err
	}
	survey.opts.Expect, survey.opts.Keep, survey.Memory = dates, nil, min(survey.Memory, surveyBytes)
	t, err := survey.repeatPasses(func(attempt *pass) (*Table, error) {
		attempt.progress = new(progress)
		return attempt.read([]*source.Input{in})
	})
	if err != nil {
		return err
	}
	defer t.Close()
	for _, read := range t.columns {
		if read.Err != nil {
			return read.Err
		}
		c := &s.plan.columns[slices.IndexFunc(s.plan.columns, func(c columnPlan) bool { return c.Name == read.Name })]
		c.Layout, c.fixedLayout = read.Layout, true
	}
	return nil
}
