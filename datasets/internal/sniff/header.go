package sniff

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/parse"
)

// names returns a row's cells as a header, without the # that NumPy puts before one, and without
// single quotes if all have them.
func (f *Dialect) names(row int) []string {
	cells := f.Cells(row)
	if f.Separator == chunk.Aligned && cells[0] == "#" && len(cells) > f.width {
		cells = cells[1:]
	}
	cells[0] = strings.TrimPrefix(cells[0], "# ")
	isBare := func(cell string) bool {
		return cell != "" && (len(cell) < 2 || cell[0] != '\'' || cell[len(cell)-1] != '\'')
	}
	if !slices.ContainsFunc(cells, isBare) {
		for i, cell := range cells {
			cells[i] = strings.Trim(cell, "'")
		}
	}
	return cells
}

// findHeader returns the record that best names the columns, or else -1 and the first of the data.
func (s *profile) findHeader(p *Hints) (header, data int) {
	header, best := -1, 0
	for ; data < len(s.records) && !s.isData(data); data++ {
		if score := s.headerScore(data); score > best || score > 0 && score == best && s.couldFollowTitle(s.records[data]) {
			header, best = data, score
		}
	}
	if !slices.Contains(s.numeric, true) {
		header, data = s.firstOfText(p)
	}
	if header >= 0 {
		return header, header + 1
	}
	// Rows that are mostly gaps do not look like data, but they are.
	for data = min(data, len(s.records)-1); data > 0 && s.spans(s.records[data-1]) && !s.isTitle(s.records[data-1]); {
		data--
	}
	if data > 0 && s.hasSpareNames(data-1) {
		return data - 1, data
	}
	return -1, data
}

// headerScore rates a record above the data as the header. Zero is not one at all.
func (s *profile) headerScore(record int) int {
	row := s.records[record]
	if !s.spans(row) && !s.hasRowNames(record) || s.isTitle(row) && !s.linesUp(record) {
		return 0
	}
	names := s.names(row)
	values, _, words := s.values(names)
	distinct := countDistinct(names)
	if words == 0 && (len(values) == 0 && !s.hasRowNames(record) || 2*distinct <= s.width && !hasMerged(names)) {
		return 0
	}
	score := 4 * distinct
	if !s.isRemark(row) {
		score += 2
	}
	// Of two rows as full, the header has fewer numbers, and the next row right below it.
	if len(values) == 0 && s.follows(record+1) {
		score++
	}
	return score
}

// countDistinct counts the different names that are not blank.
func countDistinct(names []string) int {
	return len(slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" }))
}

// hasSpareNames reports whether a record is a header whose last names have no cells below them.
// Between spaces, one name may as well be two words.
func (s *profile) hasSpareNames(record int) bool {
	row := s.records[record]
	isValue := func(cell string) bool { return s.conventions.Classify(cell) != parse.WordCell }
	return s.Filled(row) > s.Dialect.width && s.Dialect.width > 1 && s.Separator != chunk.Aligned && !s.isRemark(row) && s.follows(record+1) &&
		!slices.ContainsFunc(s.Cells(row)[1:s.Filled(row)], isValue) && !s.isSentence(record, record+1)
}

// couldFollowTitle reports whether a row is more likely the header than the units of the row
// above. Between spaces, a title of the right number of words looks like a header too.
func (s *profile) couldFollowTitle(row int) bool {
	isUnit := func(cell string) bool {
		isSign := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }
		return len(cell) > 1 && slices.Contains(parse.Measures, cell) || strings.ContainsFunc(cell, isSign)
	}
	return s.Separator == chunk.Aligned && !(s.isUnits(row) && slices.ContainsFunc(s.Cells(row), isUnit))
}

// firstOfText finds the header of a table with nothing but text: its first full row, unless
// that row's cells come again below it.
func (s *profile) firstOfText(p *Hints) (header, data int) {
	first := max(0, slices.IndexFunc(s.records, func(row int) bool { return s.spans(row) && !s.isTitle(row) }))
	if first > 0 && s.hasSpareNames(first-1) && !bytes.Contains(s.RowText(s.records[first-1]), []byte{s.Separator, ' '}) {
		first--
	}
	cells, repeated := s.Cells(s.records[first]), 0
	for field, cell := range cells {
		if cell != "" && slices.Contains(s.below(first, field), cell) {
			repeated++
		}
	}
	if 2*repeated > len(cells) || p.Unnamed {
		return -1, first
	}
	return first, first + 1
}

// isUnits reports whether a row holds units, such as "kg" or "(m/s)", or a rule of dashes.
func (s *profile) isUnits(row int) bool {
	units := 0
	for field, cell := range s.Cells(row) {
		if cell == "-" && s.guessing { // a quantity with no unit
			units += 2
		}
		if cell == "" || cell == "-" {
			continue
		}
		bracketed := strings.ContainsAny(cell[:1], "([") && strings.ContainsAny(cell[len(cell)-1:], ")]")
		rule := len(cell) > 2 && strings.Trim(cell, "-:=+") == ""
		short := s.guessing && field < len(s.numeric) && s.numeric[field] && len(cell) <= 8
		if s.conventions.Classify(cell) != parse.WordCell || !bracketed && !rule && !short {
			return false
		}
		units++
		if bracketed || rule {
			units++
		}
	}
	return units > 1
}

// hasRowNames reports whether a record is a header one short of rows that start with a
// name of their own, as R's write.table has it.
func (s *profile) hasRowNames(record int) bool {
	if row := s.records[record]; int(s.Fields[row]) != s.Dialect.width-1 || s.spans(row) || s.isTitle(row) {
		return false
	}
	seen := map[string]bool{}
	for _, row := range s.records[record+1:] {
		name := s.Cell(row, 0)
		if int(s.Fields[row]) != s.Dialect.width || seen[name] || parse.IsNumber(name) && name == s.Raw(row, 0) && name != strconv.Itoa(len(seen)+1) {
			return false
		}
		seen[name] = true
	}
	return len(seen) > 1 && (s.Separator != ',' || s.Raw(s.records[record+1], 0) != s.Cell(s.records[record+1], 0))
}
