package terminal

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Curve is a line through points, in order of X, drawn with one character.
type Curve struct {
	Mark rune
	X, Y []float64
}

// A Chart draws curves on two logarithmic axes. X runs from 0, and Y between Low and High:
// a curve that leaves by the top ends in an arrow, and one below Low lies on the floor.
type Chart struct {
	Curves    []Curve
	Low, High float64
	Colour    bool
}

const (
	chartColumns = 70
	chartRows    = 16 // at most
	chartMargin  = 7  // for a label such as 1e-100
)

// A dot is a cell of a chart.
type dot struct {
	mark  rune
	curve int
}

// axes map values to cells. The top row stands for 10^top, and each row for a number of decades.
type axes struct {
	top, decades float64
	rows         int
	right        float64
}

func (a axes) column(x float64) float64 {
	return math.Log1p(x) / math.Log1p(a.right) * (chartColumns - 1)
}

func (a axes) row(y float64) float64 {
	return min((a.top-math.Log10(max(y, 0)))/a.decades, float64(a.rows-1))
}

// Lines returns the chart, which holds colour codes if Colour is set.
func (c *Chart) Lines() []string {
	a := c.axes()
	grid := make([][chartColumns]dot, a.rows)
	for i, curve := range c.Curves {
		trace(grid, a, curve, i)
	}
	var lines []string
	for r, row := range grid {
		var line strings.Builder
		if power := a.top - float64(r)*a.decades; r%2 == 0 && power == math.Trunc(power) {
			fmt.Fprintf(&line, "%*s ┤", chartMargin, fmt.Sprintf("1e%d", int(power)))
		} else {
			fmt.Fprintf(&line, "%*s │", chartMargin, "")
		}
		for _, d := range row {
			line.WriteString(c.paint(d))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return append(lines, a.foot()...)
}

func (c *Chart) axes() axes {
	a := axes{top: math.Ceil(math.Log10(c.High)), right: 1, decades: 0.25}
	span := max(1, a.top-math.Floor(math.Log10(c.Low)))
	for span/a.decades > chartRows {
		a.decades += min(a.decades, 0.5)
	}
	a.rows = int(math.Ceil(span/a.decades)) + 1
	for _, curve := range c.Curves {
		a.right = slices.Max(append([]float64{a.right}, curve.X...))
	}
	return a
}

// trace draws a curve. Where curves share cells they take turns, so that each stays visible.
func trace(grid [][chartColumns]dot, a axes, curve Curve, index int) {
	var fromColumn, fromRow float64
	for i, x := range curve.X {
		toColumn, toRow := a.column(x), a.row(curve.Y[i])
		if !(toRow > -1e3) {
			toRow = -1e3 // an overflow goes straight up
		}
		if i == 0 {
			fromColumn, fromRow = toColumn, toRow
		}
		steps := math.Ceil(max(math.Abs(toColumn-fromColumn), math.Abs(toRow-fromRow), 1))
		for s := 0.0; s <= steps; s++ {
			column := int(math.Round(fromColumn + (toColumn-fromColumn)*s/steps))
			row := int(math.Round(fromRow + (toRow-fromRow)*s/steps))
			if row < 0 && staysAbove(a, curve.Y[i:]) {
				grid[0][column] = dot{'↑', index}
				return
			}
			if row >= 0 && (grid[row][column].mark == 0 || column%(index+1) == 0) {
				grid[row][column] = dot{curve.Mark, index}
			}
		}
		fromColumn, fromRow = toColumn, toRow
	}
}

func staysAbove(a axes, ys []float64) bool {
	return !slices.ContainsFunc(ys, func(y float64) bool { return a.row(y) > -0.5 })
}

// foot returns the X axis and its labels.
func (a axes) foot() []string {
	rule, labels := []rune(strings.Repeat("─", chartColumns)), ""
	for x := 0; float64(x) <= a.right; x = max(1, 10*x) {
		if column := int(math.Round(a.column(float64(x)))); x == 0 || column > len(labels) {
			rule[column], labels = '┬', fmt.Sprintf("%-*s%s", column, labels, strconv.Itoa(x))
		}
	}
	if end := strconv.Itoa(int(a.right)); len(labels)+len(end) < chartColumns {
		rule[chartColumns-1], labels = '┬', fmt.Sprintf("%-*s%s", chartColumns-len(end), labels, end)
	}
	margin := strings.Repeat(" ", chartMargin+1)
	return []string{margin + "└" + string(rule), margin + " " + labels}
}

func (c *Chart) paint(d dot) string {
	colours := []int{36, 33, 35, 32, 31, 34}
	switch {
	case d.mark == 0:
		return " "
	case c.Colour:
		return fmt.Sprintf("\x1b[%dm%c\x1b[0m", colours[d.curve%len(colours)], d.mark)
	}
	return string(d.mark)
}

// Sparkline draws values as bars in at most the given number of cells.
func Sparkline(values []float64, cells int) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	low, high := slices.Min(values), slices.Max(values)
	line := make([]rune, min(cells, len(values)))
	for i := range line {
		share := (values[i*(len(values)-1)/max(1, len(line)-1)] - low) / (high - low)
		line[i] = bars[0]
		if share > 0 {
			line[i] = bars[int(math.Round(share*float64(len(bars)-1)))]
		}
	}
	return string(line)
}
