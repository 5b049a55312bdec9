package terminal

import "strings"

// Table adds rows of cells to the section, in aligned columns. So many are aligned left, and the rest right.
func (p *Page) Table(left int, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], Width(Clean(cell)))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for j, cell := range row {
			cell = Clean(cell)
			padding := strings.Repeat(" ", widths[j]-Width(cell))
			if j < left {
				line.WriteString(cell + padding + "  ")
			} else {
				line.WriteString(padding + cell + "  ")
			}
		}
		p.Add(strings.TrimRight(line.String(), " "))
	}
}
