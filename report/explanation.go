package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report/internal/draw"
	"github.com/descent/descent/train"
)

// How many columns are listed, and how many have their curves drawn.
const mostRanked, mostCurves = 25, 12

func explanationTitle(r *train.Result) string {
	return "What drives the prediction of " + words.Quote(r.Target)
}

// Explanation returns the text that train explain prints.
func Explanation(table *datasets.Table, r *train.Result, e *train.Explanation) string {
	var p page
	p.Section(explanationTitle(r) + ", on " + rowsOf(table, e.Rows))
	rows, ranked := [][]string{{"", "importance", "effect", ""}}, e.Ranked()
	for _, name := range ranked[:min(len(ranked), mostRanked)] {
		shape, ends := curveInWords(r, e.Curves[name])
		rows = append(rows, []string{terminal.Cut(name, 24), draw.Rise(e.Importance[name]), shape, ends})
	}
	p.Table(4, rows)
	if more := len(ranked) - mostRanked; more > 0 {
		p.Say("There are " + words.Integer(more) + " more, which --json lists.")
	}
	p.Section("How to read it")
	p.Say(importanceSentence, curveSentence(r))
	return p.String()
}

const importanceSentence = "A column's importance is the rise in the mean loss when it is shuffled."

func curveSentence(r *train.Result) string {
	return fmt.Sprintf("Its effect is the mean %s when every row is given one value of it, which need not be what changing it would cause.", outputName(r))
}

// outputName says what a curve's predictions are.
func outputName(r *train.Result) string {
	name := "score"
	switch {
	case r.Classes == nil:
		return "prediction"
	case r.Model.Loss.Traits().Probabilistic:
		name = "probability"
	}
	if len(r.Classes) == 2 {
		return name + " of " + words.Quote(r.Classes[1])
	}
	return name + " of a class"
}

// curveInWords returns a curve's shape, and where it is lowest and highest. Of several classes it
// takes the one that moves most.
func curveInWords(r *train.Result, c train.EffectCurve) (shape, ends string) {
	var heights []float64
	output, widest := 0, -1.0
	for k, predictions := range c.Predictions {
		if width := float64(slices.Max(predictions) - slices.Min(predictions)); width > widest {
			output, widest = k, width
		}
	}
	if widest <= 0 {
		return "", ""
	}
	for _, p := range c.Predictions[output] {
		heights = append(heights, float64(p))
	}
	at := func(height float64) string {
		return words.Significant(height, 3) + " at " + valueOf(c, slices.Index(heights, height))
	}
	ends = at(slices.Min(heights)) + ", " + at(slices.Max(heights))
	if len(c.Predictions) > 1 {
		ends = terminal.Cut(r.Classes[output], 12) + ": " + ends
	}
	return terminal.Sparkline(heights, 8), ends
}

func valueOf(c train.EffectCurve, i int) string {
	switch c.Kind {
	case datasets.Text:
		return terminal.Cut(c.Levels[i], 16)
	case datasets.Date:
		return draw.Day(c.Values[i])
	}
	if v := c.Values[i]; v == math.Trunc(v) && math.Abs(v) < 1e9 {
		return strconv.Itoa(int(v))
	}
	return words.Significant(c.Values[i], 3)
}

// ExplanationPage is [FitPage] for an explanation.
func ExplanationPage(table *datasets.Table, r *train.Result, e *train.Explanation, command string) ([]byte, error) {
	section := driverSection(r, e, mostRanked, mostCurves-1)
	section.Title = "The columns, by importance"
	p := draw.Page{
		Title: explanationTitle(r), Sections: []draw.Section{section}, Command: command,
		Subtitle: modelName(&r.Summary) + ", on " + rowsOf(table, e.Rows),
	}
	return p.HTML()
}

// driverSection draws so many importances, and the curves of so many of those columns.
func driverSection(r *train.Result, e *train.Explanation, bars, curves int) draw.Section {
	ranked := e.Ranked()
	if len(ranked) == 0 {
		return draw.Section{}
	}
	var drawn []string
	for _, name := range ranked {
		if len(drawn) < curves && e.Curves[name].Predictions != nil {
			drawn = append(drawn, name)
		}
	}
	return draw.Section{
		Title: "What drives it", Text: importanceSentence + " " + curveSentence(r), Class: "thirds",
		Figures: append([]draw.Figure{draw.Importance(e, ranked[:min(len(ranked), bars)])}, draw.Curves(e, drawn, outputName(r), r.Classes)...),
	}
}
