package datasets

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/words"
)

// A top is what a file has above its data.
type top struct {
	header []string // nil if there is none
	lines  int      // the lines before the first row of data
	fields int      // the columns that a row may fill
	width  int      // and those up to the last with a name or a value so far
	found  []string
}

// findTop finds the header, if there is one, and the first row of data.
func (f *form) findTop(p *plan) (*top, error) {
	if len(f.records) == 0 || len(bytes.Trim(f.text[margin:], ",;|\t \r\n")) == 0 {
		return nil, cmp.Or(f.err, errors.New("the file has no rows"))
	}
	s := f.survey(p.conventions)
	header, data := s.findHeader(p)
	switch {
	case p.opts.Header == HeaderYes && header < 0:
		header, data = data, data+1
	case p.opts.Header == HeaderNo && header >= 0:
		header, data = -1, header
	}
	if header >= 0 {
		return s.topWithHeader(header, data)
	}
	t := &top{lines: int(f.lines[f.records[data]]), fields: f.width, width: s.width}
	if data > 0 {
		t.found = append(t.found, aboveNote(t.lines))
	}
	if p.opts.Header == HeaderNo {
		return t, nil
	}
	t.found = append(t.found, "no header, so the columns are col1 to col"+strconv.Itoa(t.width))
	return t, s.checkAbove(data)
}

func aboveNote(lines int) string { return words.Count(lines, "line") + " above the table left out" }

func (s *survey) topWithHeader(header, data int) (*top, error) {
	t := &top{header: s.names(s.records[header]), lines: s.span}
	if s.hasRowNames(header) {
		t.header = slices.Insert(t.header, 0, "")
	}
	named := len(t.header)
	for named > 0 && t.header[named-1] == "" {
		named--
	}
	t.fields = max(named, min(len(t.header), s.form.width))
	t.width = max(named, min(s.width, t.fields))
	if header > 0 {
		t.found = append(t.found, aboveNote(int(s.lines[s.records[header]])))
	}
	if data > header+1 {
		t.found = append(t.found, "a row of units below the header left out")
	}
	next := s.records[data-1] + 1
	if next == len(s.rows) {
		return t, s.err
	}
	t.lines = int(s.lines[next])
	return t, nil
}

// checkAbove refuses to take for a title what is more likely a header of the wrong length.
func (s *survey) checkAbove(data int) error {
	if data == 0 {
		return nil
	}
	row := s.records[data-1]
	if s.fields[row] == 1 || s.isTitle(row) || s.records[data] != row+1 {
		return nil
	}
	return errorAt(s.lines[row], fmt.Sprintf("%s has %s, but the rows below have %d; correct it, or pass over it with --skip",
		quote(string(s.rowText(row))), words.Count(int(s.fields[row]), "field"), s.form.width))
}
