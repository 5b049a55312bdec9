package sniff

import (
	"slices"
	"strings"
)

// hasMerged reports whether some name stands above several columns in a row, but not above all.
func hasMerged(names []string) bool {
	for i := 1; i < len(names); i++ {
		if names[i] != "" && names[i] == names[i-1] {
			return countDistinct(names) > 1
		}
	}
	return false
}

// join returns the names that the records from first to last spell together. A blank in an upper
// row continues the name to its left, as a merged cell does once it is saved as text.
func (s *profile) join(first, last int) []string {
	if first == last {
		return s.names(s.records[first])
	}
	parts := make([][]string, s.Dialect.width)
	for record := first; record <= last; record++ {
		cells := s.names(s.records[record])
		for field := range min(len(cells), s.width) {
			if cells[field] == "" && field > 0 && record == first {
				cells[field] = cells[field-1]
			}
			if cells[field] != "" {
				parts[field] = append(parts[field], cells[field])
			}
		}
	}
	names := make([]string, len(parts))
	for field := range names {
		names[field] = strings.Join(slices.Compact(parts[field]), " ")
	}
	return names
}

// extend returns the rows of a header around the one that is given: those that are needed to tell
// the columns apart, those with merged names, and the one in which pandas names its index.
func (s *profile) extend(header int) (first, last int) {
	first, last = header, header
	lacking := func() bool {
		names := s.join(first, last)
		names = names[:min(len(names), s.width)]
		return countDistinct(names[1:]) < len(names)-1 // the first may be the labels of the rows
	}
	for ; s.follows(first); first-- {
		row := s.records[first-1]
		if !s.spans(row) || s.isTitle(row) || !hasMerged(s.names(row)) && (!lacking() || countDistinct(s.names(row)) < 2) {
			break
		}
	}
	for ; s.follows(last+1) && last+2 < len(s.records) && !s.isData(last+1); last++ {
		row := s.records[last+1]
		values, _, words := s.values(s.Cells(row))
		index := last > first && s.Filled(row) == 1 && (s.numeric[0] && words == 1 || s.join(first, last)[0] == "")
		if !index && (len(values)+words < 2 || !s.spans(row) || !hasMerged(s.names(s.records[last])) && !(lacking() && s.isLabels(last+1))) {
			break
		}
	}
	return first, last
}
