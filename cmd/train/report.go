package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/report"
	"github.com/descent/descent/internal/safefile"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/train"
)

type reportFlags struct {
	Report string `file:"out" placeholder:"FILE.html" help:"Write a page of charts that needs no network."`
}

// startReport follows a fit. The function that it returns writes the page.
func (f *reportFlags) startReport(ctx context.Context, args []string, table *datasets.Table, opts *train.Options) (finish func(*train.Result) error) {
	if f.Report == "" {
		return func(*train.Result) error { return nil }
	}
	history := train.NewHistory()
	addObserver(opts, history.Observe)
	return func(r *train.Result) error {
		if r.Status == train.Interrupted || r.Status == train.Infeasible {
			return nil
		}
		d, err := train.Diagnose(ctx, table, *opts, r)
		if err != nil {
			return fmt.Errorf("--report: %w", err)
		}
		return f.write(fitPage(table, opts, r, history, d), args)
	}
}

func (f *reportFlags) reportComparison(ctx context.Context, args []string, table *datasets.Table, opts *train.Options, c *train.Comparison) error {
	if f.Report == "" || ctx.Err() != nil {
		return nil
	}
	return f.write(comparisonPage(table, opts, c), args)
}

func (f *reportFlags) write(p *report.Page, args []string) error {
	p.Command = "train"
	for _, arg := range args {
		p.Command += " " + shellWord(arg)
	}
	file, err := p.HTML()
	if err != nil {
		return err
	}
	return safefile.Write(f.Report, file)
}

func fitPage(table *datasets.Table, opts *train.Options, r *train.Result, history *train.History, d *train.Diagnosis) *report.Page {
	runs := []report.Run{{Name: r.Optimizer, History: history}}
	if d.Descent != nil {
		runs = append(runs, report.Run{Name: "gradient descent, for comparison", History: d.Descent})
	}
	return &report.Page{
		Title: modelName(&r.Summary) + " of " + quoted(r.Target), Subtitle: origin(table, &r.Summary),
		Status: string(r.Status), Trouble: !r.Status.Finished(), Ending: endingSentence(&r.Summary),
		Facts: fitFacts(r, d),
		Sections: []report.Section{
			{Title: "The descent", Figures: report.Descent(runs, d.Minimum, d.MinimumGap, d.Guarantee)},
			{
				Title: "The predictions", Text: "The charts are of the " + d.Rows + " rows. The baseline always predicts " + baselineAnswer(&r.Summary) + ".",
				Table: metricsTable(r), Figures: report.Predictions(d),
			},
			{Title: "The penalty", Figures: report.Penalty(r.Path)},
			coefficientSection(r),
			columnSection(table, opts, r),
			remarks(table, &r.Summary),
		},
	}
}

func origin(table *datasets.Table, s *train.Summary) string {
	return "From " + counted(s.Rows, "row", "rows") + " of " + terminal.Cut(table.Name(), 200)
}

func endingSentence(s *train.Summary) string {
	objective := "objective is " + significant(s.Objective, 7) + penaltyPhrase(s)
	switch {
	case s.Status != train.Converged || !s.GapBound.Known():
		return fmt.Sprintf("%s. The optimizer was %s, and the %s. %s", capital(s.Reason), s.Optimizer, objective, remedies[s.Status])
	case s.Iterations == 0:
		return "Solved with no need to iterate. The " + objective + proofPhrase(s.GapBound) + "."
	}
	return fmt.Sprintf("After %s of %s, the %s%s.", counted(s.Iterations, "iteration", "iterations"), s.Optimizer, objective, proofPhrase(s.GapBound))
}

func fitFacts(r *train.Result, d *train.Diagnosis) (facts []report.Fact) {
	for _, m := range metricsFor(&r.Summary) {
		if value := m.of(&d.Metrics); value.Known() && len(facts) < 3 {
			facts = append(facts, report.Fact{Value: m.format(value), Name: d.Rows + " " + m.name})
		}
	}
	return append(facts, report.Fact{Value: seconds(r.Seconds.Fit), Name: "time to fit"})
}

func seconds(s float64) string { return duration(time.Duration(s * float64(time.Second))) }

func comparisonPage(table *datasets.Table, opts *train.Options, c *train.Comparison) *report.Page {
	s := &c.Reference.Summary
	runs := make([]report.Run, len(c.Runs))
	results := &report.Table{Left: 2, Head: report.Cells("optimizer", "status", "iterations", "evaluations", "time", "distance from the optimum")}
	var comments []string
	for i, run := range c.Runs {
		runs[i] = report.Run{Name: run.Candidate.String(), History: run.History}
		row := report.Cells(runs[i].Name, string(run.Status), integer(run.Iterations), evaluations(run.Evaluations), seconds(run.Seconds.Fit), distance(run))
		if row[0].Swatch = report.Colour(i); !run.Status.Finished() {
			row[1].Class = "trouble"
		}
		results.Rows = append(results.Rows, row)
		if remark := remarkOn(run); remark != "" {
			comments = append(comments, runs[i].Name+" "+remark)
		}
	}
	figures := report.Descent(runs, c.Minimum, c.MinimumGap, c.Guarantee)
	if c.Landscape != nil {
		figures = slices.Insert(figures, min(1, len(figures)), report.Landscape(c.Landscape, runs))
	}
	return &report.Page{
		Title:    counted(len(runs), "way", "ways") + " to fit " + quoted(s.Target),
		Subtitle: modelName(s) + ". " + origin(table, s) + ".", Ending: optimumSentence(c),
		Sections: []report.Section{
			{Title: "The runs, from one start", Table: results, Figures: figures, List: comments},
			columnSection(table, opts, c.Reference),
			remarks(table, s),
		},
	}
}

// remarks lists what was chosen for the user, and what deserves a look.
func remarks(table *datasets.Table, s *train.Summary) report.Section {
	var list []string
	if s.RowsSkipped > 0 {
		list = append(list, counted(s.RowsSkipped, "row has no target, and was skipped.", "rows have no target, and were skipped."))
	}
	list = slices.Concat(list, s.Choices, table.Notes(), s.Notes)
	if len(list) > mostListed {
		list = append(list[:mostListed], "There are "+integer(len(list)-mostListed)+" more, which --json lists.")
	}
	for i, remark := range list {
		list[i] = terminal.Cut(remark, 500)
	}
	return report.Section{Title: "Choices and notes", List: list}
}
