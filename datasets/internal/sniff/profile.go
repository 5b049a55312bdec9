package sniff

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/parse"
)

// A profile is a dialect with what its later rows say about each column.
type profile struct {
	*Dialect
	conventions *parse.Conventions
	numeric     []bool // by field: it holds numbers or dates
	guessing    bool   // the rows below the header may be of any kind, as no saved model says otherwise
	width       int    // the fields up to the last that is filled
}

func (f *Dialect) profile(c *parse.Conventions) *profile {
	s := &profile{Dialect: f, conventions: c, guessing: true, numeric: make([]bool, f.width)}
	var body []int
	for _, row := range f.records {
		if int(f.Fields[row]) == f.width {
			body = append(body, row)
		}
	}
	if len(body) > 1 {
		body = body[max(1, len(body)/3, len(body)-12):]
	}
	for field := range f.width {
		var cells [parse.Classes]int
		for _, row := range body {
			cells[c.Classify(f.Cell(row, field))]++
		}
		values := cells[parse.NumberCell] + cells[parse.DateCell]
		s.numeric[field] = values > 0 && values >= cells[parse.WordCell]
	}
	for _, row := range body {
		s.width = max(s.width, f.Filled(row))
	}
	s.width = max(s.width, 1)
	return s
}

// spans reports whether a row has the table's width, give or take a separator at the end.
func (f *Dialect) spans(row int) bool {
	fields, filled := int(f.Fields[row]), f.Filled(row)
	if f.Separator == chunk.Aligned && f.Cell(row, 0) == "#" {
		filled--
	}
	return filled <= f.width && (fields >= f.width || fields == f.width-1 && f.lastIsEmpty())
}

func (f *Dialect) lastIsEmpty() bool {
	return !slices.ContainsFunc(f.records, func(row int) bool { return f.Filled(row) >= f.width })
}

// isTitle reports whether a row is a comment, or a lone text above a wider table.
func (s *profile) isTitle(row int) bool {
	lone := s.width > 1 && s.Filled(row) == 1 && s.conventions.Classify(s.Cell(row, 0)) == parse.WordCell
	return lone || s.isRemark(row)
}

// values returns the values that a row has in the columns of numbers or dates, and their fields, and counts
// the words that it has there.
func (s *profile) values(cells []string) (values []string, fields []int, words int) {
	for field, cell := range cells[:min(len(cells), len(s.numeric))] {
		switch class := s.conventions.Classify(cell); {
		case !s.numeric[field]:
		case class == parse.WordCell:
			words++
		case class > parse.MarkerCell:
			values, fields = append(values, cell), append(fields, field)
		}
	}
	return values, fields, words
}

// isData reports whether a record is surely data, in a table that has numbers or dates.
func (s *profile) isData(record int) bool {
	row := s.records[record]
	if !s.spans(row) || s.isTitle(row) {
		return false
	}
	cells := s.Cells(row)
	values, fields, words := s.values(cells)
	filled := len(slices.DeleteFunc(cells, func(cell string) bool { return s.conventions.Classify(cell) == parse.BlankCell }))
	return len(values) > 0 && 2*filled > s.width && !s.areNames(record, values, fields, words)
}

// areNames reports whether the values in a record are names: years, wavelengths, or the
// 0, 1, 2 that pandas writes. Words are its cells that are not numbers but lie above some.
func (s *profile) areNames(record int, values []string, fields []int, words int) bool {
	numbers, counting, even := make([]float64, len(values)), true, len(values) > 2
	for i, cell := range values {
		n, ok := parse.Number(cell, '.')
		if !ok {
			return words >= len(values)
		}
		numbers[i] = n.Value
		even = even && (i < 2 || n.Value-numbers[i-1] == numbers[1]-numbers[0])
		counting = counting && cell == strconv.Itoa(int(n.Value)) && (i == 0 || n.Value == numbers[i-1]+1)
	}
	backwards := slices.Clone(numbers)
	slices.Reverse(backwards)
	distinct := len(slices.Compact(slices.Clone(numbers)))
	inOrder := distinct > 1 && (slices.IsSorted(numbers) || slices.IsSorted(backwards))
	grouped := record > 0 && hasMerged(s.Cells(s.records[record-1])) && !s.isTitle(s.records[record-1])
	switch last := numbers[len(numbers)-1]; {
	case record+1 == len(s.records):
		return words > 0 && (words >= len(values) || counting)
	case (inOrder || grouped) && s.standOut(record, numbers, fields), record == 0 && inOrder && (s.isLabels(record+1) || even && s.countNovel(record) > 0):
		return true
	case words > 0:
		return words >= len(values) || counting || inOrder && distinct == len(values) && distinct > 3
	case !counting:
		return false
	case last > 1900 && last < 2100 && len(values) > 1:
		return len(values) > 5 || s.isUnlike(record+1, 1800, 2200)
	}
	return values[0] == "0" && len(values) > 2 && (len(values) > 5 || s.isUnlike(record+1, math.Inf(-1), math.Inf(1)))
}

// isUnlike reports whether a record has a number that is not a whole one within some bounds.
func (s *profile) isUnlike(record int, low, high float64) bool {
	return slices.ContainsFunc(s.Cells(s.records[record]), func(cell string) bool {
		n, ok := parse.Number(cell, '.')
		return parse.IsNumber(cell) && (!ok || strings.Contains(cell, ".") || n.Value < low || n.Value > high)
	})
}

// standOut reports whether each of a record's numbers is unlike all those below it: far outside
// their range or, if the record has several, the only whole one.
func (s *profile) standOut(record int, numbers []float64, fields []int) bool {
	const fewest = 5
	for i, field := range fields {
		var below []float64
		whole := 0
		for _, cell := range s.below(record, field) {
			n, ok := parse.Number(cell, '.')
			if !ok {
				n, ok = parse.Number(cell, ',')
			}
			if ok {
				below = append(below, n.Value)
			}
			if ok && !strings.ContainsAny(cell, ".,") {
				whole++
			}
		}
		if len(below) < fewest {
			return false
		}
		low, high := slices.Min(below), slices.Max(below)
		far := numbers[i] > high+2*(high-low) || numbers[i] < low-2*(high-low)
		lone := len(fields) > 2 && 10*whole <= len(below) && numbers[i] >= 100 && !strings.ContainsAny(s.Cell(s.records[record], field), ".,")
		if !far && !lone {
			return false
		}
	}
	return true
}

// below returns the cells of a field in the rows below a record, but for copies of that record.
func (s *profile) below(record, field int) (cells []string) {
	for _, row := range s.records[record+1:] {
		if field < int(s.Fields[row]) && (s.width < 3 || !bytes.Equal(s.RowText(row), s.RowText(s.records[record]))) {
			cells = append(cells, s.Cell(row, field))
		}
	}
	return cells
}

// isLabels reports whether a record has words above the numbers and dates, and no value.
func (s *profile) isLabels(record int) bool {
	values, _, words := s.values(s.Cells(s.records[record]))
	return len(values) == 0 && s.spans(s.records[record]) && (words > 1 || words == 1 && s.countNovel(record) > 1)
}

// countNovel counts a record's texts that never come again, in columns whose other texts do.
func (s *profile) countNovel(record int) (novel int) {
	for field, cell := range s.Cells(s.records[record]) {
		if below := s.below(record, field); field < s.width && !s.numeric[field] && cell != "" && !slices.Contains(below, cell) && 3*countDistinct(below) < len(below) {
			novel++
		}
	}
	return novel
}

// follows reports whether a record is on the line after the one before it.
func (s *profile) follows(record int) bool {
	return record > 0 && record < len(s.records) && s.records[record] == s.records[record-1]+1
}
