package terminal

import "strings"

// A Table is rows of cells in aligned columns.
type Table struct {
	// Left is the number of columns that are aligned left. The rest are aligned right.
	Left int
	rows [][]string
}

// Add appends a row, and cleans its cells.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for j, cell := range cells {
		row[j] = Clean(cell)
	}
	t.rows = append(t.rows, row)
}

// Lines returns a line for each row.
func (t *Table) Lines() []string {
	var widths []int
	for _, row := range t.rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], Width(cell))
		}
	}
	lines := make([]string, len(t.rows))
	for i, row := range t.rows {
		padded := make([]string, len(row))
		for j, cell := range row {
			padding := strings.Repeat(" ", widths[j]-Width(cell))
			if padded[j] = padding + cell; j < t.Left {
				padded[j] = cell + padding
			}
		}
		lines[i] = strings.TrimRight(strings.Join(padded, "  "), " ")
	}
	return lines
}
