package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/scratch"
)

// A sheet gathers the rows of one tab.
type sheet struct {
	name       string
	from, to   int // the columns in use
	full       int // the rows with more than one cell
	uncomputed int // the first row with a formula that has no result

	merges []merge
	kept   scratch.Buffer
	writer *bufio.Writer // to kept

	row, column int      // the current ones, from 1
	cells       []string // of that row, up to its last that is filled
	value       []byte   // of the current cell
}

func (b *workbook) readSheet(t tab) (*sheet, error) {
	s := &sheet{name: t.name, from: maxColumns, kept: scratch.Buffer{Memory: min(b.file.Memory/8, 16<<20)}}
	s.writer = bufio.NewWriterSize(&s.kept, 64<<10)
	err := b.scan(t.part, func(x *scanner) (err error) {
		switch string(x.name) {
		case "row":
			if err = cmp.Or(b.file.Ctx.Err(), s.endRow()); err == nil {
				row, _ := locate(x.attribute("r"))
				s.row, s.column = max(row, s.row+1), 0
			}
		case "c":
			err = s.readCell(b, x)
		case "mergeCell":
			first, last, _ := bytes.Cut(x.attribute("ref"), []byte(":"))
			top, left := locate(first)
			if bottom, right := locate(last); left > 0 {
				s.merges = append(s.merges, merge{top: top, left: left - 1, bottom: bottom, right: right - 1})
			}
		}
		return s.nameRow(err)
	})
	if err = cmp.Or(err, s.nameRow(s.endRow()), s.writer.Flush()); err != nil {
		s.discard()
		return nil, err
	}
	return s, nil
}

func (s *sheet) nameRow(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("row %d: %w", s.row, err)
}

// locate returns the row and the column, from 1, of a reference such as AB12, with 0 for one that it lacks.
func locate(reference []byte) (row, column int) {
	for _, c := range reference {
		if letter := int(c|('a'-'A')) - 'a'; 0 <= letter && letter < 26 {
			column = min(26*column+letter+1, maxColumns+1)
		} else if '0' <= c && c <= '9' {
			row = min(10*row+int(c-'0'), maxCells+1)
		}
	}
	return row, column
}

// endRow keeps the current row, unless it is empty.
func (s *sheet) endRow() error {
	cells := s.cells
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	s.cells = s.cells[:0]
	if first < 0 {
		return nil
	}
	s.from, s.to = min(s.from, first), max(s.to, len(cells))
	if int64(s.row)*int64(s.to) > maxCells {
		return fmt.Errorf("the sheet is past the limit of %d cells; save it as CSV", maxCells)
	}
	if first < len(cells)-1 {
		s.full++
	}
	return s.keep(cells)
}

// A cell is what its element says, but for the value.
type cell struct {
	column, style       int
	kind                string
	hasValue, isFormula bool
}

// scanCell reads the cell that has just started. Its value or its own text goes into s.value.
func (s *sheet) scanCell(x *scanner) (c cell) {
	for name, value := range x.attributes() {
		switch string(name) {
		case "r":
			_, c.column = locate(value)
		case "s":
			c.style, _ = strconv.Atoi(string(value))
		case "t":
			c.kind = string(value)
		}
	}
	s.value = s.value[:0]
	for depth := x.depth; x.nextWithin(depth); {
		switch string(x.name) {
		case "v":
			s.value, c.hasValue = x.appendText(s.value[:0]), true
		case "is":
			s.value, c.hasValue, c.kind = appendRichText(s.value[:0], x), true, "str"
		case "f":
			c.isFormula = true
		}
	}
	return c
}

func (s *sheet) readCell(b *workbook, x *scanner) error {
	c := s.scanCell(x)
	s.column = max(s.column+1, c.column)
	if s.column > maxColumns {
		return errDamaged
	}
	text := ""
	switch value := bytes.TrimSpace(s.value); {
	case x.err != nil:
		return x.err
	case c.hasValue && (c.kind == "str" || c.kind == "e"): // a formula's result may be the empty text
		text = spellText(s.value)
	case len(value) == 0:
		if c.isFormula && s.uncomputed == 0 {
			s.uncomputed = s.row
		}
	case c.kind == "s":
		i, err := strconv.Atoi(string(value))
		if err != nil || i < 0 || i >= len(b.shared) {
			return errDamaged
		}
		text = b.shared[i]
	case c.kind == "b" && (string(value) == "1" || string(value) == "true"):
		text = "TRUE"
	case c.kind == "b":
		text = "FALSE"
	default:
		text = b.spellNumber(string(value), c.style)
	}
	if text != "" {
		s.cells = append(append(s.cells, make([]string, s.column-1-len(s.cells))...), text)
	}
	return nil
}

// discard deletes the rows of a sheet, which may be nil.
func (s *sheet) discard() {
	if s != nil {
		_ = s.kept.Close() // nothing in it is wanted
	}
}
