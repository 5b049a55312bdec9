package datasets

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// dropFooter removes what follows the data: empty lines, a closing fence, a count of rows
// such as psql prints, and a totals row.
func (d *delimited) dropFooter(g *grid) {
	for row, dropped := len(g.rows)-1, 0; row >= 0 && dropped < footerLines-1; row-- {
		text := bytes.TrimSpace(g.rowText(row))
		switch filled := g.filled(row); {
		case filled == 0 && (d.source.width > 1 || len(text) == 0):
			if slices.ContainsFunc(g.rowText(row), func(c byte) bool { return c >= utf8.RuneSelf }) {
				dropped++ // the cutter took its no-break spaces for content
			}
		case filled == 1 && (bytes.HasPrefix(text, []byte("```")) || isRowCount(text)),
			int(g.fields[row]) != d.source.width && isComment(text):
			dropped++
		case d.totals && isTotals(g.cells(row)), d.sums && len(g.footers) == 0:
			g.footers = append(g.footers, g.lines[row])
			dropped++
		default:
			return
		}
		g.truncate(row)
	}
}

func isRowCount(line []byte) bool {
	end := skipDigits(view(line), min(1, len(line)))
	return end > 1 && line[0] == '(' && bytes.HasPrefix(line[end:], []byte(" row"))
}

var totalsLabels = []string{
	"total", "totals", "grand total", "total general", "total général", "sum", "summe", "gesamt",
	"gesamtergebnis", "totale", "totaal", "итого", "合计", "总计", "合計",
}

func isTotalsLabel(cell string) bool {
	return len(cell) < 20 && slices.Contains(totalsLabels, strings.ToLower(strings.TrimSuffix(cell, ":")))
}

// isTotals reports whether a row is a label such as "Total" followed by nothing but numbers.
func isTotals(cells []string) bool {
	cells = slices.DeleteFunc(cells, isMarker)
	return len(cells) > 1 && isTotalsLabel(cells[0]) && !slices.ContainsFunc(cells[1:], func(cell string) bool { return !isNumber(cell) })
}

// hasTotalsLabel reports whether rows of data start as a totals row would.
func (g *grid) hasTotalsLabel() bool {
	for row := range min(len(g.rows), sampleRows(1)) {
		if isTotalsLabel(g.cell(row, 0)) {
			return true
		}
	}
	return false
}

func (p *plan) expectsTotalsLabel() bool {
	return slices.ContainsFunc(p.opts.Expect, func(c Column) bool { return slices.ContainsFunc(c.Levels, isTotalsLabel) })
}

// endsInSums reports whether the last row is a totals row that no label gives away: in most
// of the columns that it fills, it holds the sum of the rows above.
func (t *Table) endsInSums() bool {
	var spare Block
	block, err := t.Block(t.Blocks()-1, &spare)
	if err != nil || t.sparse != nil {
		return false
	}
	filled, sums := 0, 0
	for i := range t.columns {
		c := &t.columns[i]
		if c.Kind != Number || math.IsNaN(block.Numbers(c)[block.Rows-1]) {
			continue
		}
		if filled++; t.addsUpTo(c, block.Numbers(c)[block.Rows-1]) {
			sums++
		}
	}
	return sums > 0 && 2*sums > filled
}

// addsUpTo reports whether the cells above a column's last one are many, none of them
// negative, and come to total. For most columns a few cells disprove it.
func (t *Table) addsUpTo(c *Column, total float64) bool {
	const fewest, tolerance = 8, 1e-9
	sum, terms, rows := 0.0, 0, 0
	return t.all(c, func(v float64) bool {
		if rows++; rows < t.rows && v > 0 {
			sum, terms = sum+v, terms+1
		}
		return !(v < 0) && sum <= total*(1+tolerance)
	}) && terms >= fewest && sum >= total*(1-tolerance)
}
