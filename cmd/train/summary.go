package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/descent/descent/train"
)

// summary is the account of a fit that a person reads.
func (p *page) summary(r *train.Result) {
	p.problem(&r.Summary)
	p.tuning(r.Path)
	p.ending(&r.Summary)
	p.metrics(&r.Summary, measuredSets(r))
	p.coefficients(r)
}

func measuredSets(r *train.Result) []measured {
	return []measured{
		{"training", r.Metrics.Train},
		{"cross-validated", r.Metrics.CV},
		{"held-out", r.Metrics.Holdout},
		{"test", r.Metrics.Test},
	}
}

// problem says what was fitted to what, and which of that was chosen for the user.
func (p *page) problem(s *train.Summary) {
	p.section(fmt.Sprintf("%s of %s, from %s", modelName(s), quoted(s.Target), counted(s.Rows, "row", "rows")))
	p.skipped(s.RowsSkipped)
	if len(s.Classes) == 2 {
		p.say(fmt.Sprintf("The positive class is %s, and the other is %s.", quoted(s.Classes[1]), quoted(s.Classes[0])))
	} else if len(s.Classes) > 2 {
		p.say(fmt.Sprintf("There are %s classes: %s.", integer(len(s.Classes)), listed(s.Classes, 6)))
	}
	if s.Weights != "" {
		p.say("Rows are weighted by " + quoted(s.Weights) + ".")
	}
	if len(s.Ignored) > 0 {
		p.say("Left out: " + listed(s.Ignored, 8) + ".")
	}
	p.say(s.Choices...)
}

func (p *page) skipped(rows int) {
	if rows > 0 {
		p.say(counted(rows, "more row has no target, and was skipped.", "more rows have no target, and were skipped."))
	}
}

func modelName(s *train.Summary) string {
	switch {
	case s.Kind == "mlp":
		widths := make([]string, len(s.Hidden))
		for i, width := range s.Hidden {
			widths[i] = strconv.Itoa(width)
		}
		return fmt.Sprintf("Network model (%s %s, %s loss)", strings.Join(widths, ","), s.Activation, s.Loss)
	case s.Kind == "svm":
		return "Support vector model (" + s.Loss + " loss)"
	case s.Loss == "squared":
		return "Linear regression"
	case s.Loss == "huber":
		return fmt.Sprintf("Huber regression (delta %.4g)", s.LossParameter)
	case s.Loss == "quantile":
		return fmt.Sprintf("Quantile regression (at %g)", s.LossParameter)
	}
	return capital(s.Loss) + " regression"
}

func capital(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// remedies say what to do about the endings whose reason does not.
var remedies = map[train.Status]string{
	train.IterationLimit: "This is not the best model yet. Raise --max-iter, or try another --optimizer.",
	train.Stalled:        "This may not be the best model. Try another --optimizer, a looser --tol or a larger --l2.",
	train.Diverged:       "This is the best point before it diverged. Try a smaller --step, or leave it out.",
}

func (p *page) ending(s *train.Summary) {
	work := counted(s.Iterations, "iteration", "iterations") + " of " + s.Optimizer
	switch proven := s.Status == train.Converged && s.GapBound.Known(); {
	case proven && s.Optimizer == "exact":
		p.section("Converged: solved exactly")
	case proven && s.Iterations == 0 && s.Path != nil:
		p.section("Converged: the fit made while tuning was already the best")
	case proven && s.Iterations == 0:
		p.section("Converged: the starting point needed no iterations")
	case proven:
		p.section("Converged after " + work)
	case s.Status == train.Interrupted && s.Evaluations == 0:
		p.section(capital(s.Reason))
	default:
		p.section(capital(s.Reason))
		if strings.Contains(s.Reason, " after ") {
			p.say("The optimizer was " + s.Optimizer + ".")
		} else {
			p.say("That took " + work + ".")
		}
	}
	if s.Objective.Known() && s.Status != train.Infeasible {
		p.say("The objective is " + significant(s.Objective, 7) + penaltyPhrase(s) + proofPhrase(s.GapBound) + ".")
	}
	if remedy, ok := remedies[s.Status]; ok {
		p.say(remedy)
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
	return ", proven to be within " + bound(gap) + " of the best possible"
}
