package draw

import (
	"fmt"
	"html/template"
	"math"
	"strings"
)

// An Effect is an estimate and its interval, whose ends are NaN if it has none.
type Effect struct{ Value, Low, High float64 }

// Strips draws each row's effects on one shared scale, in the [Colour] of their positions.
func Strips(rows [][]Effect) []Cell {
	values := []float64{0}
	for _, row := range rows {
		for _, e := range row {
			values = append(values, e.Value, e.Low, e.High)
		}
	}
	scale := axis{}.fitted(values)
	percent := func(v float64) float64 { return 100 * min(max(scale.share(v), 0), 1) }
	cells := make([]Cell, len(rows))
	for j, row := range rows {
		var svg strings.Builder
		fmt.Fprintf(&svg, `<svg class="strip" aria-hidden="true"><line class="zero" x1="%.1f%%" x2="%.1[1]f%%" y2="28"/>`, percent(0))
		for k, e := range row {
			if math.IsNaN(e.Value) {
				continue
			}
			if e.Low <= e.High {
				fmt.Fprintf(&svg, `<line class="%s" x1="%.1f%%" x2="%.1f%%" y1="14" y2="14"/>`, Colour(k), percent(e.Low), percent(e.High))
			}
			fmt.Fprintf(&svg, `<circle class="%s" cx="%.1f%%" cy="14" r="4"/>`, Colour(k), percent(e.Value))
		}
		cells[j].SVG = template.HTML(svg.String() + "</svg>")
	}
	return cells
}
