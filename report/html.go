package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report/internal/draw"
	"github.com/descent/descent/train"
)

// ErrNoCharts is the error for a page of a result that lacks what it would draw.
var ErrNoCharts = errors.New("report: a page needs a fit with Options.Report that was neither interrupted nor infeasible")

// FitPage returns an HTML page of charts for a fit to a table with Options.Report. The page
// has no scripts and needs no network. It shows command, if any, as the way to repeat the run.
func FitPage(table *datasets.Table, r *train.Result, command string) ([]byte, error) {
	d := diagnosis.Of(r)
	if d == nil || r.Explanation == nil {
		return nil, ErrNoCharts
	}
	sets := measuredSets(r)
	fairest := sets[len(sets)-1]
	runs := []draw.Run{{Name: r.Optimizer, History: d.History}}
	if d.Descent != nil {
		runs = append(runs, draw.Run{Name: "gradient descent, for comparison", History: d.Descent})
	}
	drivers := driverSection(r, r.Explanation, 9, 5)
	if d.ImportanceOfTraining {
		drivers.Text += " The folds are too many or too small to shuffle, so these are of the training rows."
	}
	p := draw.Page{
		Title: title(&r.Summary), Subtitle: "From " + rowsOf(table, r.Rows),
		Warnings: warnings(r, fairest), Verdict: verdict(r, sets), Facts: fitFacts(r, fairest), Command: command,
		Sections: []draw.Section{
			drivers,
			smoothSection(r),
			{Title: "Where it is wrong", Text: "The charts are of the " + fairest.rows + " rows.", Figures: draw.Predictions(d, fairest.Classification)},
			{Title: "The metrics", Table: draw.NewTable(0, metricRows(append(metricsFor(&r.Summary), furtherMetrics(&r.Summary)...), sets))},
			selectionSection(&r.Summary),
			coefficientSection(r),
			{Title: "The penalty", Figures: draw.Penalty(r.Path)},
			{
				Title: "The descent", Text: endingSentence(&r.Summary),
				Figures: draw.Descent(runs, train.Number(d.Minimum), train.Number(d.MinimumGap), d.Guarantee),
			},
			columnSection(table, r),
			remarks(table, &r.Summary),
		},
	}
	return p.HTML()
}

func warnings(r *train.Result, fairest measured) (found []draw.Warning) {
	if !r.Status.Finished() {
		found = append(found, draw.Warning{Tag: string(r.Status), Text: endingSentence(&r.Summary)})
	}
	if !beatsBaseline(&fairest.Metrics) {
		found = append(found, draw.Warning{Tag: "no better", Text: noBetterSentence(fairest)})
	}
	for _, doubt := range diagnosis.Of(r).Doubts {
		found = append(found, draw.Warning{Tag: "may flatter", Text: terminal.Cut(doubt, 500)})
	}
	return found
}

// verdict says what the headline figures are of.
func verdict(r *train.Result, sets []measured) string {
	fairest := sets[len(sets)-1]
	sentences := []string{fmt.Sprintf("These figures are of %s, beside a baseline that always predicts %s.",
		words.Count(fairest.Rows, fairest.rows+" row"), baselineAnswer(r))}
	if len(r.Classes) == 2 {
		sentences = append(sentences, decisionSentence(r))
	}
	return strings.Join(slices.Concat(sentences, splitSentences(&r.Summary, sets[len(sets)-1:]), intervalSentences(&r.Summary, fairest)), " ")
}

func endingSentence(s *train.Summary) string {
	objective := "objective is " + words.Significant(s.Objective, 7) + penaltyPhrase(s)
	switch {
	case s.Kind == "blend" && s.Status.Finished():
		return "The model is a blend of several, and this is the descent of the last."
	case s.Status != train.Converged || !s.GapBound.Known():
		return fmt.Sprintf("%s. The optimizer was %s, and the %s. %s", capital(s.Reason), s.Optimizer, objective, remedy(s))
	case s.Iterations == 0:
		return "Solved with no need to iterate. The " + objective + proofPhrase(s.GapBound) + "."
	}
	return fmt.Sprintf("After %s of %s, the %s%s.", words.Count(s.Iterations, "iteration"), s.Optimizer, objective, proofPhrase(s.GapBound))
}

// fitFacts gives the metrics that suit the job best.
func fitFacts(r *train.Result, m measured) (facts []draw.Fact) {
	for _, c := range headlineMetrics(&r.Summary) {
		if !c.of(&m.Metrics).Known() || len(facts) == 4 {
			continue
		}
		fact := draw.Fact{Value: c.format(c.of(&m.Metrics)), Name: m.rows + " " + c.name}
		if m.Spread != nil && c.of(m.Spread).Known() {
			fact.Beside = append(fact.Beside, "± "+words.Significant(c.of(m.Spread), 2)+" over folds")
		}
		if m.Baseline != nil && c.of(m.Baseline).Known() {
			fact.Beside = append(fact.Beside, "baseline "+c.format(c.of(m.Baseline)))
		}
		facts = append(facts, fact)
	}
	return facts
}

// ComparisonPage is [FitPage] for a comparison.
func ComparisonPage(table *datasets.Table, c *train.Comparison, command string) ([]byte, error) {
	s, d := &c.Reference.Summary, diagnosis.Of(c.Reference)
	if d == nil {
		return nil, ErrNoCharts
	}
	runs := make([]draw.Run, len(c.Runs))
	results := &draw.Table{Left: 2, Head: draw.Cells("optimizer", "status", "iterations", "evaluations", "time", "distance from the optimum")}
	var comments []string
	for i, run := range c.Runs {
		runs[i] = draw.Run{Name: run.Candidate.String(), History: diagnosis.Of(run).History}
		row := draw.Cells(runCells(run)...)
		row[0].Swatch = draw.Colour(i)
		if !run.Status.Finished() {
			row[1].Class = "trouble"
		}
		results.Rows = append(results.Rows, row)
		if remark := remarkOn(run); remark != "" {
			comments = append(comments, runs[i].Name+" "+remark)
		}
	}
	figures := draw.Descent(runs, c.Minimum, c.MinimumGap, d.Guarantee)
	if d.Landscape != nil {
		figures = slices.Insert(figures, min(1, len(figures)), draw.Landscape(d.Landscape, runs))
	}
	p := draw.Page{
		Title:    words.Count(len(runs), "way") + " to fit " + words.Quote(s.Target),
		Subtitle: modelName(s) + ". From " + rowsOf(table, s.Rows) + ".", Verdict: optimumSentence(c), Command: command,
		Sections: []draw.Section{
			{Title: "The runs, from one start", Table: results, Figures: figures, List: comments},
			columnSection(table, c.Reference),
			remarks(table, s),
		},
	}
	return p.HTML()
}

// remarks lists what was chosen for the user, and what deserves a look.
func remarks(table *datasets.Table, s *train.Summary) draw.Section {
	var list []string
	if s.RowsSkipped > 0 {
		list = append(list, words.Counted(s.RowsSkipped, "row has no target, and was skipped.", "rows have no target, and were skipped."))
	}
	list = slices.Concat(list, s.Choices, table.Notes(), s.Notes)
	if len(list) > mostListed {
		list = append(list[:mostListed], "There are "+words.Integer(len(list)-mostListed)+" more, which --json lists.")
	}
	for i, remark := range list {
		list[i] = terminal.Cut(remark, 500)
	}
	return draw.Section{Title: "Choices and notes", List: list}
}
