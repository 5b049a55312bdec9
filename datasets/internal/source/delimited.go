package source

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/sniff"
	"github.com/descent/descent/internal/words"
)

// delimited reads CSV and its relatives.
type delimited struct {
	*chunk.Cutter
	source   *File
	preamble sniff.Preamble
	starts   [128]uint64 // by first byte, a bit for the length of each first cell that the header has
	totals   bool        // a last row that is labelled as a total is one
	sums     bool        // and so is the last row, whatever its label

	gapRows bool // a row of nothing but separators is data, so that predictions line up with the file
}

func (s *File) openDelimited(h *chunk.Head, p *Settings, separator byte) error {
	if line, rest := chunk.CutLine(h.Text); sniff.DeclaredSeparator(line) != 0 {
		separator, h.Text = cmp.Or(separator, sniff.DeclaredSeparator(line)), rest
		s.Line++
	}
	f := sniff.Separator(h, separator, &p.Hints)
	if err := chunk.CheckText(f.Text[chunk.Margin:], s.encoding); err != nil {
		return err
	}
	preamble, err := f.FindPreamble(&p.Hints, s.Line-1)
	if err != nil {
		return err
	}
	if name := sniff.SeparatorNames[f.Separator]; name != "" && p.Separator == 0 {
		s.Found = append(s.Found, name)
	}
	s.Found = append(s.Found, preamble.Found...)
	if err := s.setNames(preamble.Header, preamble.Fields); err != nil {
		return err
	}
	s.Width, s.Line, s.Subheaders = len(s.parts)+preamble.Width, s.Line+preamble.Lines, preamble.Subheaders
	s.Decimal = evidence.DecimalMark{Separator: f.Separator}

	d := &delimited{Cutter: h.Cutter(preamble.Lines, p.ChunkBytes), source: s, preamble: *preamble, totals: true, sums: p.EndsInSums, gapRows: len(p.Expected) > 0}
	d.preamble.Rows = slices.DeleteFunc(d.preamble.Rows, func(cells []string) bool { // numbers, or a few words among words, may well be data
		isWord := func(cell string) bool { return p.Conventions.Classify(cell) == parse.WordCell }
		return !slices.ContainsFunc(cells, isWord) || preamble.Width < 3 && !slices.Contains(preamble.Numeric, true)
	})
	for _, cells := range d.preamble.Rows {
		if name := cells[0]; name != "" && name[0] <= '~' {
			d.starts[name[0]] |= 1 << (len(name) & 63)
		}
	}
	d.Separator, d.Quoted, s.Chunker = f.Separator, true, d
	d.takeSample(h)
	d.totals = !hasTotalsLabel(&s.Sample, len(s.parts)) && !p.TotalsAreData
	if !d.totals {
		d.takeSample(h)
	}
	return nil
}

// Split tokenizes a chunk, and keeps the rows that are data.
func (d *delimited) Split(g *chunk.Grid) error {
	g.Reset()
	if err := chunk.CheckText(g.Text[chunk.Margin:], d.source.encoding); err != nil {
		return err
	}
	fault := g.Tokenize(d.Separator)
	if g.Last && !d.Partial && fault == nil {
		d.dropFooter(g)
	}
	width, kept := d.width(), 0
	for r, fields := range g.Fields {
		// Most rows have the right length, and start as neither a blank row nor the header does.
		marks := g.Marks[g.Rows[r]:]
		first, length := g.Text[marks[0]+1], marks[1]-marks[0]-1
		if int(fields) != width || first <= '"' || first == d.Separator || first > '~' || len(g.Text) > chunk.MaxRowBytes || d.starts[first]>>(length&63)&1 != 0 {
			data, err := d.isData(g, r)
			if err != nil {
				fault = err
				break
			}
			if !data {
				continue
			}
		}
		g.Rows[kept], g.Fields[kept], g.Lines[kept] = g.Rows[r], fields, g.Lines[r]
		kept++
	}
	g.Truncate(kept)
	d.source.addParts(g)
	return fault
}

// width returns the number of fields that count, without those that the file's path gives.
func (d *delimited) width() int { return d.source.Width - len(d.source.parts) }

// repeatsHeader reports whether a row is one of the header's again, as in files that were joined.
func (d *delimited) repeatsHeader(g *chunk.Grid, row, filled int) bool {
	return slices.ContainsFunc(d.preamble.Rows, func(cells []string) bool {
		same := len(cells) == filled
		for field := 0; same && field < filled; field++ {
			cell := g.Cell(row, field)
			same = cell == cells[field] || field == 0 && chunk.Cell(cell) == cells[0] // behind a byte-order mark
		}
		return same
	})
}

// isData tells data from empty rows and comments, and refuses a row of the wrong length.
func (d *delimited) isData(g *chunk.Grid, row int) (bool, error) {
	s, width := d.source, d.width()
	fields, filled := int(g.Fields[row]), g.Filled(row)
	switch {
	case len(g.RowText(row)) > chunk.MaxRowBytes:
		return false, chunk.ErrorAt(g.Lines[row], chunk.ErrLongRow.Message)
	case filled == 0 && width == 1: // the only way for one column to have a gap
		return true, nil
	case filled == 0 && d.gapRows && fields >= width:
		return true, nil
	case filled == 0:
		g.Empty++
		return false, nil
	case d.repeatsHeader(g, row, filled):
		g.Omit(row, repeatedHeader)
		return false, nil
	case fields >= width && len(s.parts)+filled <= len(s.Names):
		g.Widest = max(g.Widest, len(s.parts)+filled)
		return true, nil
	case chunk.IsComment(g.RowText(row)):
		return false, nil
	}
	advice := "is the row cut off, or does a line break need quotes?"
	if fields > width {
		advice = "put quotes around a value that holds the separator"
	}
	return false, chunk.ErrorAt(g.Lines[row], fmt.Sprintf("%s has %s, but the table has %s; %s",
		words.Quote(string(g.RowText(row))), words.Count(fields, "field"), words.Count(width, "column"), advice))
}
