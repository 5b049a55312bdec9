package main

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/train"
)

// runMarks tell the runs apart in the table and the chart.
const runMarks = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func (p *page) comparison(c *train.Comparison) {
	p.problem(&c.Reference.Summary)
	p.say(optimumSentence(c))

	table := terminal.Table{Left: 3}
	table.Add("", "optimizer", "status", "iterations", "evaluations", "time", "distance")
	var remarks []string
	for i, run := range c.Runs {
		table.Add(runMarks[i:i+1], run.Candidate.String(), string(run.Status), integer(run.Iterations), evaluations(run.Evaluations),
			seconds(run.Seconds.Fit), distance(run))
		if remark := remarkOn(run); remark != "" {
			remarks = append(remarks, runMarks[i:i+1]+" "+remark)
		}
	}
	p.section("Runs from one start; distance is the best objective reached, less the optimum")
	p.add(table.Lines()...)
	p.say(remarks...)
}

func optimumSentence(c *train.Comparison) string {
	reference := &c.Reference.Summary
	lowest := significant(c.Minimum, 7) + penaltyPhrase(reference)
	switch {
	case reference.Status == train.NoOptimum || reference.Status == train.Infeasible:
		return capital(reference.Reason) + "."
	case c.MinimumGap.Known():
		return "The optimum is " + lowest + proofPhrase(c.MinimumGap) + "."
	}
	return "The lowest objective found, " + lowest + ", stands in for the optimum."
}

// evaluations words a count of them, which leaves out minibatches.
func evaluations(count int) string {
	if count == 0 {
		return unknown
	}
	return integer(count)
}

func distance(run train.Run) string {
	if run.Excess == 0 || !run.Excess.Known() {
		return significant(run.Excess, 1)
	}
	return fmt.Sprintf("%.1e", run.Excess)
}

// remarkOn says what went wrong with a run, if anything did. Only plain descent is
// faulted for turning back, which other methods do by design.
func remarkOn(run train.Run) string {
	switch {
	case run.Status == train.Diverged:
		return "diverges: its step is too large."
	case run.Candidate.Optimizer == "gd" && run.Reversals > 0:
		return "overshoots: " + counted(run.Reversals, "step turns", "steps turn") + " back against the one before."
	case run.Status == train.IterationLimit:
		return "crawls: it was still on its way at --max-iter."
	}
	return ""
}

// descentChart draws F − min F, or returns nil if there is no such curve to draw.
func descentChart(c *train.Comparison) *terminal.Chart {
	chart := &terminal.Chart{Low: math.Inf(1)}
	for i, run := range c.Runs {
		if run.History.Parts != 1 {
			continue
		}
		curve := terminal.Curve{Mark: rune(runMarks[i])}
		for _, point := range run.History.Points {
			if math.IsNaN(point.F) && curve.X == nil {
				continue // a stochastic method need not know F at its start
			}
			excess := point.F - float64(c.Minimum)
			curve.X, curve.Y = append(curve.X, float64(point.Iteration)), append(curve.Y, excess)
			if excess > 0 {
				chart.Low = min(chart.Low, excess)
			}
		}
		if curve.X != nil {
			chart.Curves, chart.High = append(chart.Curves, curve), max(chart.High, curve.Y[0])
		}
	}
	if !(chart.High > 0 && chart.High < math.MaxFloat64/100) {
		return nil
	}
	// There is room above the start to see a rise, and none below for rounding errors.
	chart.Low, chart.High = max(chart.Low, 1e-14*chart.High), 10*chart.High
	return chart
}

type comparisonJSON struct {
	Model      string       `json:"model"`
	Loss       string       `json:"loss"`
	Target     string       `json:"target"`
	Rows       int          `json:"rows"`
	L1         float64      `json:"l1"`
	L2         float64      `json:"l2"`
	Minimum    train.Number `json:"minimum"`
	MinimumGap train.Number `json:"minimum_gap_bound"`
	Runs       []runJSON    `json:"runs"`
}

type runJSON struct {
	Optimizer   string       `json:"optimizer"`
	Step        float64      `json:"step,omitempty"`
	Status      train.Status `json:"status"`
	Reason      string       `json:"reason"`
	Iterations  int          `json:"iterations"`
	Evaluations int          `json:"evaluations"`
	Objective   train.Number `json:"objective"`
	Distance    train.Number `json:"distance"`
	Seconds     float64      `json:"seconds"`
}

func newComparisonJSON(c *train.Comparison) comparisonJSON {
	r := c.Reference
	out := comparisonJSON{r.Kind, r.Loss, r.Target, r.Rows, r.L1, r.L2, c.Minimum, c.MinimumGap, []runJSON{}}
	for _, run := range c.Runs {
		out.Runs = append(out.Runs, runJSON{
			run.Candidate.Optimizer, run.Candidate.Step, run.Status, run.Reason,
			run.Iterations, run.Evaluations, run.Objective, run.Excess, run.Seconds.Fit,
		})
	}
	return out
}
