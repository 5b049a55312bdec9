package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// Importance draws a bar for each of the named columns.
func Importance(e *train.Explanation, names []string) Figure {
	longest := 0.0
	for _, name := range names {
		if e.Importance[name].Known() {
			longest = max(longest, float64(e.Importance[name]))
		}
	}
	table := &Table{Class: "bars"}
	for _, name := range names {
		row := Cells(terminal.Cut(name, 40), "", Rise(e.Importance[name]))
		if length := 100 * float64(e.Importance[name]) / longest; length > 0 {
			row[1].SVG = template.HTML(fmt.Sprintf(`<svg class="bar" aria-hidden="true"><rect width="%.1f%%" height="100%%" rx="2"/></svg>`, min(length, 100)))
		}
		table.Rows = append(table.Rows, row)
	}
	f := Figure{Title: "Importance", Table: table}
	if len(names) < len(e.Importance) {
		f.Caption = fmt.Sprintf("The first %d of %d columns.", len(names), len(e.Importance))
	}
	return f
}

// Rise writes an importance. A squared loss makes huge ones, whose later digits are chance.
func Rise(importance train.Number) string {
	if size := math.Abs(float64(importance)); size >= 100 && size < 1e9 {
		unit := math.Pow(10, math.Floor(math.Log10(size))-1)
		return words.Integer(int(math.Round(float64(importance)/unit) * unit))
	}
	return words.Significant(importance, 2)
}

// Curves draws those of the named columns on one scale, so that their heights can be compared.
// Of more than two classes it draws the eight whose curves move most.
func Curves(e *train.Explanation, names []string, output string, classes []string) (figures []Figure) {
	var heights []float64
	moves := map[int]train.Number{}
	for _, name := range names {
		for k, predictions := range e.Curves[name].Predictions {
			moves[k] += slices.Max(predictions) - slices.Min(predictions)
		}
	}
	outputs := slices.SortedFunc(maps.Keys(moves), func(a, b int) int { return cmp.Or(cmp.Compare(moves[b], moves[a]), a-b) })
	outputs = slices.Sorted(slices.Values(outputs[:min(len(outputs), 8)]))
	for _, name := range names {
		for _, k := range outputs {
			for _, p := range e.Curves[name].Predictions[k] {
				heights = append(heights, float64(p))
			}
		}
	}
	scale := axis{title: "mean " + terminal.Cut(output, 40)}.fitted(heights)
	for _, name := range names {
		c := curveChart(e.Curves[name], scale, outputs)
		for i := 0; len(moves) > 1 && i < len(outputs); i++ {
			c.series[i].name = terminal.Cut(classes[outputs[i]], 20)
		}
		figures = append(figures, c.figure(terminal.Cut(name, 60), ""))
	}
	return figures
}

// curveChart lists a text's levels downwards, where their names have room.
func curveChart(curve train.EffectCurve, scale axis, outputs []int) chart {
	c := chart{y: scale}
	if curve.Kind == datasets.Date {
		c.x.scale = days
	}
	if levels := len(curve.Levels); levels > 0 {
		c.x, c.y = scale, axis{low: float64(-levels) + 0.5, high: 0.5, names: curve.Levels}
	}
	for i, k := range outputs {
		s := series{style: Colour(i)}
		for j, p := range curve.Predictions[k] {
			if curve.Levels == nil {
				s.points = append(s.points, point{curve.Values[j], float64(p)})
			} else {
				s.style, s.mark, s.points = Colour(i)+" large", dots, append(s.points, point{float64(p), float64(-j)})
			}
		}
		c.add(s)
	}
	return c
}

// Day writes the date that is so many days after 1970.
func Day(days float64) string { return time.Unix(int64(days*24*60*60), 0).UTC().Format(time.DateOnly) }
