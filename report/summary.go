// Package report puts the results of package train into words and pictures: the text that the
// command prints, and its HTML pages. Text from a user's file is escaped in both.
//
// The wording and the layout are for people, and may change. Programs should read the results themselves.
package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train"
)

// A page adds the parts of a summary to a terminal's page.
type page struct{ terminal.Page }

// Summary returns the text that the command prints for a fit: what was chosen, how the fit
// ended, its metrics and its coefficients.
func Summary(r *train.Result) string {
	var p page
	p.problem(&r.Summary)
	p.selection(&r.Summary)
	p.tuning(r.Path)
	p.ending(&r.Summary)
	p.metrics(r, measuredSets(r))
	p.smooths(r)
	p.coefficients(p.topWords(r))
	p.inference(r)
	return p.String()
}

// Evaluation returns the text that train evaluate prints, for a model's evaluation on a table.
func Evaluation(table *datasets.Table, r *train.Result, e *train.Evaluation) string {
	var p page
	p.Section(title(&r.Summary) + ", on " + rowsOf(table, e.Rows))
	p.skipped(e.RowsSkipped)
	p.metrics(r, []measured{{"test", e.Metrics}})
	return p.String()
}

// measuredSets returns the metrics that were measured, with the fairest last.
func measuredSets(r *train.Result) []measured {
	return slices.DeleteFunc([]measured{
		{"training", r.Metrics.Train},
		{crossValidated, r.Metrics.CV},
		{heldOut, r.Metrics.Holdout},
		{"test", r.Metrics.Test},
	}, func(m measured) bool { return m.Rows == 0 })
}

// problem says what was fitted to what, and which of that was chosen for the user.
func (p *page) problem(s *train.Summary) {
	p.Section(title(s) + ", from " + words.Count(s.Rows, "row"))
	p.skipped(s.RowsSkipped)
	if s.Formula != "" {
		p.Say("The formula is " + s.Formula + ".")
	}
	if s.Classes != nil {
		p.Say(classesSentence(s.Classes))
	}
	if s.Weights != "" {
		p.Say("Rows are weighted by " + words.Quote(s.Weights) + ".")
	}
	if s.Frequency != "" {
		p.Say("Each row stands for as many as " + words.Quote(s.Frequency) + " says.")
	}
	if len(s.Ignored) > 0 {
		p.Say("Left out: " + words.QuoteList(s.Ignored, 8) + ".")
	}
	p.Say(s.Choices...)
}

func classesSentence(classes []string) string {
	switch len(classes) {
	case 0:
		return ""
	case 2:
		return fmt.Sprintf("The positive class is %s, and the other is %s.", words.Quote(classes[1]), words.Quote(classes[0]))
	}
	return fmt.Sprintf("There are %s classes: %s.", words.Integer(len(classes)), words.QuoteList(classes, 6))
}

func (p *page) skipped(rows int) {
	if rows > 0 {
		p.Say(words.Counted(rows, "more row has no target, and was skipped.", "more rows have no target, and were skipped."))
	}
}

func rowsOf(table *datasets.Table, rows int) string {
	return words.Count(rows, "row") + " of " + terminal.Cut(table.Name(), 200)
}

func title(s *train.Summary) string { return modelName(s) + " of " + words.Quote(s.Target) }

func modelName(s *train.Summary) string {
	switch s.Kind {
	case "blend":
		return "Blended model (" + s.Loss + " loss)"
	case "additive":
		return "Additive model (" + s.Loss + " loss)"
	case "mlp":
		widths := make([]string, len(s.Hidden))
		for i, width := range s.Hidden {
			widths[i] = strconv.Itoa(width)
		}
		return fmt.Sprintf("Network model (%s %s, %s loss)", strings.Join(widths, ","), s.Activation, s.Loss)
	}
	return family.Describe(lossOf(s)).Title
}

// lossOf returns the loss that a summary names, or a stand-in for one of the user's own.
func lossOf(s *train.Summary) family.Loss {
	loss, err := family.NewLoss(s.Loss, s.LossParameter)
	if err != nil {
		return family.Pointwise{}
	}
	return loss
}

// remedy says what to do about an ending whose reason does not.
func remedy(s *train.Summary) string {
	if s.Selection != nil { // --model best takes no --optimizer, --l2 or --step
		return map[train.Status]string{
			train.IterationLimit: "This is not the best model yet. Raise --max-iter.",
			train.Stalled:        "This may not be the best model. Try a looser --tol.",
		}[s.Status]
	}
	return map[train.Status]string{
		train.IterationLimit: "This is not the best model yet. Raise --max-iter, or try another --optimizer.",
		train.Stalled:        "This may not be the best model. Try another --optimizer, a looser --tol or a larger --l2.",
		train.Diverged:       "This is the best point before it diverged. Try a smaller --step, or leave it out.",
	}[s.Status]
}

func (p *page) ending(s *train.Summary) {
	work := words.Count(s.Iterations, "iteration") + " of " + s.Optimizer
	switch proven := s.Status == train.Converged && s.GapBound.Known(); {
	case s.Kind == "blend" && s.Status == train.Completed:
		p.Section("Completed: each model with a share was fitted to all the training rows")
	case proven && s.Optimizer == "exact":
		p.Section("Converged: solved exactly")
	case proven && s.Iterations == 0 && s.Path != nil:
		p.Section("Converged: the fit made while tuning was already the best")
	case proven && s.Iterations == 0:
		p.Section("Converged: the starting point needed no iterations")
	case proven:
		p.Section("Converged after " + work)
	case s.Status == train.Interrupted && s.Evaluations == 0:
		p.Section(capital(s.Reason))
	default:
		p.Section(capital(s.Reason))
		if strings.Contains(s.Reason, " after ") {
			p.Say("The optimizer was " + s.Optimizer + ".")
		} else {
			p.Say("That took " + work + ".")
		}
	}
	if s.Objective.Known() && s.Status != train.Infeasible {
		p.Say("The objective is " + words.Significant(s.Objective, 7) + penaltyPhrase(s) + proofPhrase(s.GapBound) + ".")
	}
	if advice := remedy(s); advice != "" {
		p.Say(advice)
	}
}

func penaltyPhrase(s *train.Summary) string {
	var terms []string
	if s.L1 > 0 {
		terms = append(terms, fmt.Sprintf("l1 = %.4g", s.L1))
	}
	if s.L2 > 0 {
		terms = append(terms, fmt.Sprintf("l2 = %.4g", s.L2))
	}
	if s.Smooths != nil {
		terms = append(terms, "the terms' own penalties")
	}
	if terms == nil {
		return " with no penalty"
	}
	return " with " + strings.Join(terms, " and ")
}

func proofPhrase(gap train.Number) string {
	switch {
	case !gap.Known():
		return ""
	case gap == 0:
		return ", proven to be the best possible"
	}
	return ", proven to be within " + words.Bound(gap) + " of the best possible"
}
