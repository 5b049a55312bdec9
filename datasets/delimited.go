package datasets

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// delimited reads CSV and its relatives.
type delimited struct {
	*cutter
	source *source
	totals bool // a last row that is labelled as a total is one
}

func (s *source) openDelimited(h *head, p *plan, separator byte) error {
	if line, rest := cutLine(h.text); declaredSeparator(line) != 0 {
		separator, h.text = cmp.Or(separator, declaredSeparator(line)), rest
		s.line++
	}
	f := sniff(h, separator, p)
	if err := checkText(f.text[margin:]); err != nil {
		return err
	}
	top, err := f.findTop(p)
	if err != nil {
		return err
	}
	if name := separatorNames[f.separator]; name != "" && p.separator == 0 {
		s.found = append(s.found, name)
	}
	s.found = append(s.found, top.found...)
	if err := s.setNames(top.header, top.fields); err != nil {
		return err
	}
	s.width, s.line = top.width, s.line+top.lines
	s.decimal = decimalMark{separator: f.separator}

	d := &delimited{cutter: h.cutter(top.lines, p), source: s, totals: true}
	d.separator, d.quoted, s.chunker = f.separator, true, d
	s.takeSample(h)
	if d.totals = !s.sample.hasTotalsLabel() && !p.expectsTotalsLabel(); !d.totals {
		s.takeSample(h)
	}
	return nil
}

// split tokenizes a chunk, and keeps the rows that are data.
func (d *delimited) split(g *grid) error {
	g.reset()
	if err := checkText(g.text[margin:]); err != nil {
		return err
	}
	quoteErr := g.tokenize(d.separator)
	if g.last && quoteErr == nil {
		d.dropFooter(g)
	}
	width, kept := d.source.width, 0
	for r, fields := range g.fields {
		// Most rows have the right length and start with a character that no blank row has.
		first := g.text[g.marks[g.rows[r]]+1]
		if int(fields) != width || first <= '"' || first == d.separator || first > '~' {
			data, err := d.isData(g, r)
			if err != nil {
				g.truncate(kept)
				return err
			}
			if !data {
				continue
			}
		}
		g.rows[kept], g.fields[kept], g.lines[kept] = g.rows[r], fields, g.lines[r]
		kept++
	}
	g.truncate(kept)
	return quoteErr
}

// isData tells data from empty rows and comments, and refuses a row of the wrong length.
func (d *delimited) isData(g *grid, row int) (bool, error) {
	s := d.source
	fields, filled := int(g.fields[row]), g.filled(row)
	switch {
	case filled == 0 && s.width == 1: // the only way for one column to have a gap
		return true, nil
	case filled == 0:
		g.empty++
		return false, nil
	case fields >= s.width && filled <= len(s.names):
		g.widest = max(g.widest, filled)
		return true, nil
	case isComment(g.rowText(row)):
		return false, nil
	}
	advice := "is the row cut off, or does a line break need quotes?"
	if fields > s.width {
		advice = "put quotes around a value that holds the separator"
	}
	return false, errorAt(g.lines[row], fmt.Sprintf("%s has %s, but the table has %s; %s",
		quote(string(g.rowText(row))), counted(fields, "field"), counted(s.width, "column"), advice))
}

// dropFooter removes what follows the data: empty lines, a closing fence, a count of rows
// such as psql prints, and a totals row.
func (d *delimited) dropFooter(g *grid) {
	for row, dropped := len(g.rows)-1, 0; row >= 0 && dropped < footerLines-1; row-- {
		text := bytes.TrimSpace(g.rowText(row))
		switch filled := g.filled(row); {
		case filled == 0 && (d.source.width > 1 || len(text) == 0):
		case filled == 1 && (bytes.HasPrefix(text, []byte("```")) || isRowCount(text)),
			int(g.fields[row]) != d.source.width && isComment(text):
			dropped++
		case d.totals && isTotals(g.cells(row)):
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
