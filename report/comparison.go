package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// Comparison returns the text that train compare prints: a table of the runs, and a chart of
// their descent. With colour, the chart holds a terminal's escape codes.
func Comparison(c *train.Comparison, colour bool) string {
	var p page
	p.comparison(c)
	chart := descentChart(c)
	if chart == nil {
		return p.String()
	}
	chart.Colour = colour
	p.Section("Distance from the optimum against iterations, both on log scales")
	return p.String() + strings.Join(chart.Lines(), "\n") + "\n"
}

// mark tells a run from the others in the table and the chart. The letters repeat after 52.
func mark(run int) rune {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return rune(letters[run%len(letters)])
}

func (p *page) comparison(c *train.Comparison) {
	p.problem(&c.Reference.Summary)
	p.Say(optimumSentence(c))

	rows := [][]string{{"", "optimizer", "status", "iterations", "evaluations", "time", "distance"}}
	var remarks []string
	for i, run := range c.Runs {
		rows = append(rows, append([]string{string(mark(i))}, runCells(run)...))
		if remark := remarkOn(run); remark != "" {
			remarks = append(remarks, string(mark(i))+" "+remark)
		}
	}
	p.Section("Runs from one start; distance is the best objective reached, less the optimum")
	p.Table(3, rows)
	p.Say(remarks...)
}

func optimumSentence(c *train.Comparison) string {
	reference := &c.Reference.Summary
	lowest := words.Significant(c.Minimum, 7) + penaltyPhrase(reference)
	switch {
	case reference.Status == train.NoOptimum || reference.Status == train.Infeasible:
		return capital(reference.Reason) + "."
	case c.MinimumGap.Known():
		return "The optimum is " + lowest + proofPhrase(c.MinimumGap) + "."
	}
	return "The lowest objective found, " + lowest + ", stands in for the optimum."
}

// runCells returns a run's name, status, iterations, evaluations, time and distance from the optimum.
func runCells(run train.Run) []string {
	evaluations, distance := words.Integer(run.Evaluations), fmt.Sprintf("%.1e", run.Excess)
	if run.Evaluations == 0 { // minibatches are not counted
		evaluations = words.Unknown
	}
	if run.Excess == 0 || !run.Excess.Known() {
		distance = words.Significant(run.Excess, 1)
	}
	took := words.Duration(time.Duration(run.Seconds.Fit * float64(time.Second)))
	return []string{run.Candidate.String(), string(run.Status), words.Integer(run.Iterations), evaluations, took, distance}
}

// remarkOn says what went wrong with a run, if anything did. Only plain descent is
// faulted for turning back, which other methods do by design.
func remarkOn(run train.Run) string {
	switch {
	case run.Status == train.Diverged:
		return "diverges: its step is too large."
	case run.Candidate.Optimizer == "gd" && run.Reversals > 0:
		return "overshoots: " + words.Counted(run.Reversals, "step turns", "steps turn") + " back against the one before."
	case run.Status == train.IterationLimit:
		return "crawls: it was still on its way at --max-iter."
	}
	return ""
}

// descentChart draws F − min F, or returns nil if there is no such curve to draw.
func descentChart(c *train.Comparison) *terminal.Chart {
	chart := &terminal.Chart{Low: math.Inf(1)}
	for i, run := range c.Runs {
		history := diagnosis.Of(run).History
		if history.Parts != 1 {
			continue
		}
		curve := terminal.Curve{Mark: mark(i)}
		for _, point := range history.Points {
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
