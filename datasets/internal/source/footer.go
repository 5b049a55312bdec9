package source

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/parse"
)

// dropFooter removes what follows the data: empty lines, a closing fence, a count of rows such
// as psql prints, footnotes and a totals row. Rows of gaps that are data stay, unless a footer follows.
func (d *delimited) dropFooter(g *chunk.Grid) {
	kept := false // a row of gaps further down
	sums, dropped, prose := d.sums, 0, 0
	for row := len(g.Rows) - 1; row >= 0 && dropped < chunk.FooterLines-1; row-- {
		text := bytes.TrimSpace(g.RowText(row))
		switch filled := g.Filled(row); {
		case filled == 0 && dropped+prose == 0 && (kept || d.gapRows && int(g.Fields[row]) >= d.width()):
			kept = true
			continue
		case filled == 0 && (d.width() > 1 || len(text) == 0):
			if slices.ContainsFunc(g.RowText(row), func(c byte) bool { return c >= utf8.RuneSelf }) {
				dropped++ // the cutter took its no-break spaces for content
			}
		case filled == 1 && (bytes.HasPrefix(text, []byte("```")) || isRowCount(text)),
			int(g.Fields[row]) != d.width() && chunk.IsComment(text):
			dropped++
		case d.isFootnote(g, row, min(row, chunk.ProseLines-prose)):
			g.Omit(row, footnote)
			if prose < chunk.ProseLines && d.isProse(text) {
				prose++
			} else {
				dropped++
			}
		case d.totals && isTotals(g.Cells(row)), sums:
			g.Omit(row, totals)
			sums, dropped = false, dropped+1
		default:
			return
		}
		g.Truncate(row)
		if len(text) >= chunk.LongLine {
			return
		}
	}
}

func (d *delimited) isProse(text []byte) bool {
	return chunk.IsProse(bytes.Trim(text, string(d.Separator)+"\" \t"))
}

// isFootnote reports whether one of the last rows is a remark and not data. It must hold no value,
// and be set apart: by a sign, by words in place of a number, or by an empty row or another
// footnote within so many rows above it.
func (d *delimited) isFootnote(g *chunk.Grid, row, above int) bool {
	cells, text, numeric := g.Cells(row), g.RowText(row), d.preamble.Numeric
	if d.width() == 1 || cells[0] == "" || bytes.ContainsAny(text, "\r\n") {
		return false
	}
	opening, _, _ := strings.Cut(cells[0], " ")
	first, _ := utf8.DecodeRuneInString(opening)
	signed := strings.ContainsRune("*†‡©", first) || strings.HasSuffix(opening, ":")
	alone := len(cells) == 1 && numeric[0] && !parse.IsMarker(opening) && !strings.ContainsAny(opening, "0123456789") // and no row that was cut off
	if alone || signed && len(cells) != d.width() {
		return true
	}
	for field, cell := range cells[:min(len(cells), len(numeric))] {
		if numeric[field] && (parse.IsNumber(cell) || parse.AllLayouts.Fitting(cell) != 0) {
			return false
		}
	}
	if !signed && !d.isProse(text) || g.Filled(row) > 1 && len(cells) == d.width() && !slices.Contains(numeric, true) {
		return false
	}
	return signed || numeric[0] && strings.Contains(cells[0], " ") || above > 0 && (g.Filled(row-1) == 0 || d.isFootnote(g, row-1, above-1))
}

func isRowCount(line []byte) bool {
	end := parse.SkipDigits(parse.View(line), min(1, len(line)))
	return end > 1 && line[0] == '(' && bytes.HasPrefix(line[end:], []byte(" row"))
}

var totalsLabels = []string{
	"total", "totals", "grand total", "total general", "total général", "sum", "summe", "gesamt",
	"gesamtergebnis", "totale", "totaal", "итого", "合计", "总计", "合計",
}

func IsTotalsLabel(cell string) bool {
	return len(cell) < 20 && slices.Contains(totalsLabels, strings.ToLower(strings.TrimSuffix(cell, ":")))
}

// isTotals reports whether a row is a label such as "Total" followed by nothing but numbers.
func isTotals(cells []string) bool {
	cells = slices.DeleteFunc(cells, parse.IsMarker)
	for len(cells) > 1 && cells[0] == cells[1] && IsTotalsLabel(cells[0]) { // the label is a merged cell
		cells = cells[1:]
	}
	return len(cells) > 1 && IsTotalsLabel(cells[0]) && !slices.ContainsFunc(cells[1:], func(cell string) bool { return !parse.IsNumber(cell) })
}

// hasTotalsLabel reports whether rows of data start as a totals row would.
func hasTotalsLabel(g *chunk.Grid, first int) bool {
	for row := range min(len(g.Rows), sampleRows(1)) {
		if IsTotalsLabel(g.Cell(row, first)) {
			return true
		}
	}
	return false
}
