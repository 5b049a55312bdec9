package sniff

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/words"
)

// A Preamble is what a file has above its data.
type Preamble struct {
	Header []string // nil if there is none
	Lines  int      // the lines before the first row of data
	Fields int      // the columns that a row may fill
	Width  int      // and those up to the last with a name or a value so far
	Found  []string

	Rows       [][]string // the cells of the header's rows and of those below it that are no data
	Subheaders int        // how many of them are not part of the names
	Numeric    []bool     // by field: it holds numbers or dates
}

// FindPreamble finds the header, if there is one, and the first row of data. Some lines of the file
// may have been skipped before the dialect's.
func (f *Dialect) FindPreamble(p *Hints, skipped int) (*Preamble, error) {
	if len(f.records) == 0 || len(bytes.Trim(f.Text[chunk.Margin:], ",;|\t \r\n")) == 0 {
		return nil, cmp.Or(f.err, errors.New("the file has no rows"))
	}
	s := f.profile(p.Conventions)
	header, data := s.findHeader(p)
	first, last := header, header
	if header >= 0 {
		first, last = s.extend(header)
	}
	if s.matches > 0 && (first == last || p.count(s.join(first, last)) <= s.matches) {
		first, last, s.guessing = s.header, s.header, p.Subheaders > 0
		for field, name := range s.names(s.records[first])[:min(s.width, s.Filled(s.records[first]))] {
			s.numeric[field] = s.numeric[field] || p.Numeric[parse.FoldName(name)]
		}
	}
	switch {
	case p.Header && first < 0:
		if s.follows(data) && s.spans(s.records[data-1]) && s.isRemark(s.records[data-1]) {
			data--
		}
		first, last = data, data
	case p.NoHeader && first >= 0:
		data = first
		if s.isRemark(s.records[first]) {
			data = min(last+1, len(s.records)-1)
		}
		first = -1
	}
	if first >= 0 {
		t, err := s.preambleWithHeader(first, last)
		return t, cmp.Or(s.checkAbove(first, skipped), err)
	}
	t := &Preamble{Lines: int(f.Lines[f.records[data]]), Fields: f.width, Width: s.width, Numeric: s.numeric}
	if data > 0 {
		t.Found = append(t.Found, aboveNote(t.Lines))
	}
	if p.NoHeader {
		return t, s.checkAbove(data, skipped)
	}
	t.Found = append(t.Found, "no header, so the columns are col1 to col"+strconv.Itoa(t.Width)+" unless you pass --header")
	return t, cmp.Or(s.checkAbove(data, skipped), s.checkLength(data))
}

func aboveNote(lines int) string { return words.Count(lines, "line") + " above the table left out" }

func (s *profile) preambleWithHeader(header, last int) (*Preamble, error) {
	t := &Preamble{Header: s.join(header, last), Lines: s.Span, Numeric: s.numeric}
	data := last + 1
	for data+1 < len(s.records) && (s.isUnits(s.records[data]) || s.guessing && s.isLabels(data)) {
		data, t.Subheaders = data+1, t.Subheaders+1
	}
	for _, row := range s.records[header:data] {
		t.Rows = append(t.Rows, s.Cells(row)[:s.Filled(row)])
	}
	if s.hasRowNames(header) {
		t.Header = slices.Insert(t.Header, 0, "")
	}
	named := len(t.Header)
	for named > 0 && t.Header[named-1] == "" {
		named--
	}
	t.Fields = max(named, min(len(t.Header), s.Dialect.width))
	t.Width = max(named, min(s.width, t.Fields))
	if header > 0 {
		t.Found = append(t.Found, aboveNote(int(s.Lines[s.records[header]])))
	}
	if last > header {
		t.Found = append(t.Found, "names joined from "+words.Count(last+1-header, "row"))
	} else if s.Separator == chunk.Aligned && s.isRemark(s.records[header]) {
		t.Found = append(t.Found, "names taken from a comment, which --no-header would change")
	}
	if s.hasSpareNames(header) {
		t.Width = s.Dialect.width
		t.Found = append(t.Found, "names with no cells below them left out: "+words.QuoteList(t.Header[min(t.Width, named):named], 3))
	}
	if t.Subheaders > 0 {
		t.Found = append(t.Found, words.Count(t.Subheaders, "row")+" of units or labels below the header left out")
	}
	next := s.records[data-1] + 1
	if next == len(s.Rows) {
		return t, s.err
	}
	t.Lines = int(s.Lines[next])
	return t, nil
}

// checkLength refuses to take for a title what is more likely a header of the wrong length.
func (s *profile) checkLength(data int) error {
	if data == 0 {
		return nil
	}
	row := s.records[data-1]
	if s.Fields[row] == 1 || s.isTitle(row) || s.records[data] != row+1 {
		return nil
	}
	return chunk.ErrorAt(s.Lines[row], fmt.Sprintf("%s has %s, but the rows below have %d; correct it, or pass over it with --skip",
		words.Quote(string(s.RowText(row))), words.Count(int(s.Fields[row]), "field"), s.Dialect.width))
}

// checkAbove refuses to take data for a title: a row that is mostly numbers, or a run of rows that
// agree on where their numbers are.
func (s *profile) checkAbove(top, skipped int) error {
	const enough = 20 // cells in a run
	var previous []parse.Class
	run := 0
	for _, row := range s.records[:top] {
		var classes []parse.Class
		var counts [parse.Classes]int
		for _, cell := range s.Cells(row)[:s.Filled(row)] {
			class := s.conventions.Classify(cell)
			classes = append(classes, class)
			counts[class]++
		}
		if !slices.Equal(classes, previous) {
			previous, run = classes, 0
		}
		run += len(classes)
		numbers := counts[parse.NumberCell]
		if s.isRemark(row) || numbers == 0 || run < enough && numbers <= max(1, counts[parse.WordCell]) {
			continue
		}
		line := s.Lines[s.records[top]]
		return chunk.ErrorAt(line, fmt.Sprintf("a table of %s begins here, but %s on line %d reads as data too; split the file, or pass over what is above with --skip %d",
			words.Count(s.width, "column"), words.Quote(string(s.RowText(row))), skipped+1+int(s.Lines[row]), skipped+int(line)))
	}
	return nil
}
