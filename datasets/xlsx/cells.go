package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"

	"github.com/descent/descent/internal/format"
)

// A rowReader spells the rows of a sheet as lines of CSV.
type rowReader struct {
	*workbook
	sheet *sheet
	row   row
	value []byte // of the current cell
}

func (b *workbook) readSheet(t tab) (*sheet, error) {
	r := &rowReader{workbook: b, sheet: newSheet(t.name, b.memory)}
	err := b.scan(t.part, "sheetData", func(s *scanner) error {
		for e := range s.children() {
			if e.Name.Local != "row" {
				continue
			}
			if err := r.readRow(s, e); err != nil {
				return fmt.Errorf("row %d: %w", r.row.number, err)
			}
		}
		return nil
	})
	if err = cmp.Or(err, r.sheet.writer.Flush()); err != nil {
		r.sheet.discard()
		return nil, err
	}
	return r.sheet, nil
}

func (r *rowReader) readRow(s *scanner, start xml.StartElement) error {
	number, _ := parseIndex(attribute(start, "r"))
	r.row = row{number: max(number, r.row.number+1), text: r.row.text[:0]}
	column := -1
	for e := range s.children() {
		if e.Name.Local != "c" {
			continue
		}
		if column = max(column+1, columnOf(attribute(e, "r"))); column >= maxColumns {
			return errDamaged
		}
		if err := r.readCell(s, e, column); err != nil {
			return err
		}
	}
	return r.sheet.add(&r.row)
}

// columnOf returns the column, from zero, of a reference such as AB12, or -1 if there is none.
func columnOf(reference string) int {
	column := 0
	for _, c := range []byte(reference) {
		if letter := c&^0x20 - 'A'; letter < 26 {
			column = min(26*column+int(letter)+1, maxColumns+1)
		}
	}
	return column - 1
}

// The types of cell.
const (
	numberCell = iota
	sharedCell
	booleanCell
	textCell // of its own, a formula's result, an error or an ISO date
)

func typeOf(code string) int {
	switch code {
	case "", "n":
		return numberCell
	case "s":
		return sharedCell
	case "b":
		return booleanCell
	}
	return textCell
}

func (r *rowReader) readCell(s *scanner, start xml.StartElement, column int) error {
	kind := typeOf(attribute(start, "t"))
	styled, _ := parseIndex(attribute(start, "s"))
	r.value = r.value[:0]
	formula := false
	for e := range s.children() {
		switch e.Name.Local {
		case "v":
			r.value = s.appendText(r.value[:0])
			if kind == textCell { // a formula's result may be the empty text
				r.value, formula = decodeUnits(r.value), false
			} else {
				r.value = bytes.TrimSpace(r.value)
			}
		case "is":
			r.value, kind = appendString(r.value[:0], s), textCell
		case "f":
			formula = true
		}
	}
	if len(r.value) == 0 {
		if formula && r.sheet.uncomputed == 0 {
			r.sheet.uncomputed = r.row.number
		}
		return nil
	}
	return r.addCell(column, kind, styled)
}

func (r *rowReader) addCell(column, kind, styled int) error {
	row := &r.row
	switch kind {
	case sharedCell:
		i, ok := parseIndex(r.value)
		if !ok || i+1 >= len(r.ends) {
			return errDamaged
		}
		if field := r.shared[r.ends[i]:r.ends[i+1]]; len(field) > 0 {
			row.text = append(row.reach(column), field...)
		}
	case booleanCell:
		word := "FALSE"
		if string(r.value) == "1" || string(r.value) == "true" {
			word = "TRUE"
		}
		row.text = append(row.reach(column), word...)
	case numberCell:
		var s style
		if styled < len(r.styles) {
			s = r.styles[styled]
		}
		row.text = r.appendNumber(row.reach(column), r.value, s)
	default:
		row.text = appendField(row.reach(column), r.value)
	}
	if len(row.text) > format.MaxRowBytes {
		return fmt.Errorf("it is longer than the limit of %d MB", format.MaxRowBytes>>20)
	}
	return nil
}
