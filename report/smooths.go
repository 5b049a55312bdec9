package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report/internal/draw"
	"github.com/descent/descent/train"
)

const mostSmooths = 25 // that a summary lists

// smooths adds a line for each term that chose its own penalty, the largest effect first.
func (p *page) smooths(r *train.Result) {
	if len(r.Smooths) == 0 {
		return
	}
	p.Section("Terms that chose their own smoothness" + scoreMeaning(r))
	rows, all := [][]string{{"", "shape", "from", "to", "edf", "effect"}}, largestSmooths(r)
	for _, s := range all[:min(len(all), mostSmooths)] {
		shape, from, to := "", "", ""
		if c := s.Curve; c != nil {
			from, to = position(c, c.X[0]), position(c, c.X[len(c.X)-1])
			if len(c.Effect) == 1 {
				shape = sparkline(c)
			}
		}
		rows = append(rows, []string{terminal.Cut(s.Name, 32), shape, from, to, fmt.Sprintf("%.1f", s.EDF), words.Significant(s.Deviation, 3)})
	}
	p.Table(2, rows)
	p.Say("edf: the degrees of freedom used; effect: its deviation in the score.")
	if more := len(all) - mostSmooths; more > 0 {
		p.Say(words.Counted(more, "more term has a smaller effect", "more terms have smaller effects") + "; --json lists them all.")
	}
}

func largestSmooths(r *train.Result) []train.Smooth {
	return slices.SortedStableFunc(slices.Values(r.Smooths), func(a, b train.Smooth) int { return cmp.Compare(b.Deviation, a.Deviation) })
}

func position(c *train.Curve, x float64) string {
	if c.Date {
		return draw.Day(x)
	}
	return words.Significant(x, 4)
}

// sparkline draws a curve at every other quantile of its variable.
func sparkline(c *train.Curve) string {
	var heights []float64
	for q := 0; q < len(c.Quantiles); q += 2 {
		at, _ := slices.BinarySearch(c.X, c.Quantiles[q])
		heights = append(heights, c.Effect[0][min(at, len(c.X)-1)])
	}
	return terminal.Sparkline(heights, len(heights))
}

// smoothSection draws the curves that move the score most.
func smoothSection(r *train.Result) draw.Section {
	const most = 24
	curves := slices.DeleteFunc(largestSmooths(r), func(s train.Smooth) bool { return s.Curve == nil })
	section := draw.Section{
		Title: "The curves",
		Text:  "Each is what its term adds to the score" + scoreMeaning(r) + ", with its 95% band. A twentieth of the rows lie between two of the dots.",
	}
	if len(curves) > most {
		section.Text += fmt.Sprintf(" These are the largest %d of %d.", most, len(curves))
	}
	for _, s := range curves[:min(len(curves), most)] {
		section.Figures = append(section.Figures, draw.Smooth(s, r.Classes))
	}
	return section
}
