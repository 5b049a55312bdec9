package datasets

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/storage"
)

// dropFooter removes what follows the data: empty lines, a closing fence, a count of rows
// such as psql prints, and a totals row. Rows of gaps that are data stay, unless a footer follows.
func (d *delimited) dropFooter(g *grid) {
	kept := false // a row of gaps further down
	for row, dropped := len(g.rows)-1, 0; row >= 0 && dropped < footerLines-1; row-- {
		text := bytes.TrimSpace(g.rowText(row))
		switch filled := g.filled(row); {
		case filled == 0 && dropped == 0 && (kept || d.gapRows && int(g.fields[row]) >= d.source.width):
			kept = true
			continue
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
		if g.truncate(row); len(text) >= longLine {
			return
		}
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
func (t *Table) endsInSums(ranks *collective.Group) (bool, error) {
	const fewest = 8
	if t.sparse != nil {
		return false, nil
	}
	last := t.lastNumbers()
	if err := ranks.Sum(last); err != nil {
		return false, err
	}
	n := len(last)
	above := make([]float64, 2*n) // each column's sum, and then each one's number of terms
	for i, total := range last {
		if !math.IsNaN(total) {
			above[i], above[n+i] = t.sumAbove(&t.columns[i], total)
		}
	}
	err := ranks.Sum(above)
	filled, sums := 0, 0
	for i, total := range last {
		if math.IsNaN(total) {
			continue
		}
		if filled++; above[n+i] >= fewest && math.Abs(above[i]-total) <= total*sumTolerance {
			sums++
		}
	}
	return sums > 0 && 2*sums > filled, err
}

const sumTolerance = 1e-9

// lastNumbers returns the file's last row, with NaN for what is no number. A share that
// lacks the row gives zeros.
func (t *Table) lastNumbers() []float64 {
	row := make([]float64, len(t.columns))
	if share := t.Share(); t.Rows() == 0 || share.Before+t.Rows() < share.Total {
		return row
	}
	block, err := storage.Of(t).Block(storage.Of(t).Blocks()-1, nil)
	for i := range row {
		if row[i] = math.NaN(); err == nil && t.columns[i].Kind == Number {
			row[i] = block.Numbers(&t.columns[i])[block.Rows-1]
		}
	}
	return row
}

// sumAbove adds up the cells above the file's last one. It returns NaN as soon as one is
// negative or they exceed total, which for most columns takes a few cells.
func (t *Table) sumAbove(c *Column, total float64) (sum, terms float64) {
	share := t.Share()
	rows := share.Before
	err := t.eachNumber(c, func(v float64) bool {
		if rows++; rows < share.Total && v > 0 {
			sum, terms = sum+v, terms+1
		}
		if v < 0 || sum > total*(1+sumTolerance) {
			sum = math.NaN()
		}
		return !math.IsNaN(sum)
	})
	if err != nil { // whoever uses the column meets it again
		return math.NaN(), 0
	}
	return sum, terms
}
