package datasets

import (
	"cmp"
	"fmt"

	"github.com/descent/descent/internal/words"
)

// delimited reads CSV and its relatives.
type delimited struct {
	*cutter
	source *source
	totals bool // a last row that is labelled as a total is one
	sums   bool // and so is the last row, whatever its label

	gapRows bool // a row of nothing but separators is data, so that predictions line up with the file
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

	d := &delimited{cutter: h.cutter(top.lines, p), source: s, totals: true, sums: p.endsInSums, gapRows: len(p.expected) > 0}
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
	if g.last && !d.partial && quoteErr == nil {
		d.dropFooter(g)
	}
	width, kept := d.source.width, 0
	for r, fields := range g.fields {
		// Most rows have the right length and start with a character that no blank row has.
		first := g.text[g.marks[g.rows[r]]+1]
		if int(fields) != width || first <= '"' || first == d.separator || first > '~' || len(g.text) > maxRowBytes {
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
	case len(g.rowText(row)) > maxRowBytes:
		return false, errorAt(g.lines[row], errLongRow.message)
	case filled == 0 && s.width == 1: // the only way for one column to have a gap
		return true, nil
	case filled == 0 && d.gapRows && fields >= s.width:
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
		quote(string(g.rowText(row))), words.Count(fields, "field"), words.Count(s.width, "column"), advice))
}
