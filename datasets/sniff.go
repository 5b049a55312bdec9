package datasets

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// sniffRows is how many rows decide the separator and the header.
const sniffRows = 100

var separatorNames = map[byte]string{
	'\t': "tab-separated", ';': "semicolon-separated", '|': "pipe-separated", aligned: "space-separated",
}

// parseSeparator reads Options.Separator. Zero is none given.
func parseSeparator(s string) (byte, error) {
	switch strings.ToLower(s) {
	case "", "auto":
		return 0, nil
	case "tab", `\t`:
		return '\t', nil
	case "space", "whitespace":
		return aligned, nil
	case "comma":
		return ',', nil
	case "semicolon":
		return ';', nil
	case "pipe":
		return '|', nil
	}
	if len(s) != 1 || s[0] == 0 || s[0] == '"' || isLineEnd(s[0]) || s[0] > '~' {
		return 0, fmt.Errorf("--separator %s is not one ASCII character, \"tab\" or \"space\"", quote(s))
	}
	return s[0], nil
}

// declaredSeparator returns the separator that a line such as Excel's "sep=;" names, or zero.
func declaredSeparator(line []byte) byte {
	line = bytes.Trim(line, `"`)
	if len(line) < 5 || !bytes.EqualFold(line[:4], []byte("sep=")) || len(bytes.Trim(line[5:], ",;\t\" ")) > 0 {
		return 0
	}
	separator, _ := parseSeparator(string(line[4:5]))
	return separator
}

// A form is the head of a file as one separator splits it.
type form struct {
	grid
	separator byte
	err       error // what stopped the tokenizer
	records   []int // the first rows that are not empty
	width     int   // the most common number of fields

	steady  int     // the records of that width
	share   float64 // and their share of those from the first of them on
	numeric float64 // the share of numbers among their filled cells
	garbled float64 // and of cells that hold another separator
	header  int     // the record that names most of the expected columns
	matches int     // and how many it names
}

// sniff splits the head with the given separator or, given zero, with the one that fits best.
func sniff(h *head, separator byte, p *plan) *form {
	text, rest := h.lines(), h.lines()
	for n := 0; n < sniffRows && len(rest) > 0; {
		var line []byte
		if line, rest = cutLine(rest); len(line) > 0 && !isComment(line) {
			n++
		}
	}
	if end := len(text) - len(rest); !oddQuotes(text[:end]) {
		text = text[:end]
	}
	if separator != 0 {
		return newForm(text, separator, p)
	}
	var best *form
	for _, separator := range []byte{'\t', ';', '|', ',', aligned, noSeparator} {
		if separator != noSeparator && bytes.IndexByte(text, separator) < 0 || separator == noSeparator && best != nil && len(p.expected) == 0 {
			continue
		}
		if f := newForm(text, separator, p); f.plausible() && (best == nil || f.beats(best)) {
			best = f
		}
	}
	return best
}

func newForm(text []byte, separator byte, p *plan) *form {
	f := &form{separator: separator, width: 1}
	f.text = append(f.emptyText(len(text)), text...)
	f.err = f.tokenize(separator)
	counts := map[int]int{}
	for row, fields := range f.fields {
		if f.filled(row) == 0 {
			continue
		}
		f.records = append(f.records, row)
		if n := int(fields); n > 1 && !f.isRemark(row) {
			if counts[n]++; counts[n] >= f.steady {
				f.width, f.steady = n, counts[n]
			}
		}
	}
	f.measure()
	f.matchExpected(p)
	return f
}

// isRemark reports whether a row is a comment, rather than data that starts with # as a colour does.
func (f *form) isRemark(row int) bool {
	text := f.rowText(row)
	return isComment(text) && (len(text) < 2 || text[1] == ' ' || text[1] == '#' || text[1] == '`')
}

// measure works out share, numeric and garbled.
func (f *form) measure() {
	const enough = 400 // cells
	rows, numbers, garbled, cells := 0, 0, 0, 0
	for _, row := range slices.Backward(f.records) {
		if f.isRemark(row) {
			continue
		}
		if rows++; int(f.fields[row]) != f.width {
			continue
		}
		f.share = float64(f.steady) / float64(rows)
		for field := 0; field < f.width && cells < enough; field++ {
			cell := f.cell(row, field)
			if cell == "" {
				continue
			}
			if cells++; isNumber(cell) && !strings.HasSuffix(cell, ",") {
				numbers++
			} else if raw := f.raw(row, field); raw == unquote(raw) && holdsSeparator(cell) {
				garbled++
			}
		}
	}
	f.numeric, f.garbled = float64(numbers)/float64(max(cells, 1)), float64(garbled)/float64(max(cells, 1))
}

// holdsSeparator reports whether a cell looks like several that were not split.
func holdsSeparator(cell string) bool {
	return strings.ContainsAny(cell, ",;|\t\"") || strings.Contains(cell, "  ")
}

func (f *form) matchExpected(p *plan) {
	for i, row := range f.records {
		if len(p.expected) == 0 || f.matches == len(p.expected) {
			return
		}
		if !f.spans(row) {
			continue
		}
		matches := 0
		for _, cell := range f.names(row) {
			if p.expected[foldName(cell)] {
				matches++
			}
		}
		if matches > f.matches {
			f.header, f.matches = i, matches
		}
	}
}

// plausible reports whether the separator could be the file's.
func (f *form) plausible() bool {
	switch {
	case f.separator == noSeparator:
		return true
	case f.width == 1:
		return false
	case f.separator == aligned: // words have spaces between them too
		return f.matches > 1 || f.share >= 0.8 && f.numeric > 0 && f.steady > 1 || f.numeric == 1 && len(f.records) == 1
	}
	return f.share >= 0.5 && f.steady > 1 || f.fields[f.records[0]] > 1
}

// beats reports whether f reads the file better than a form with a more usual separator.
func (f *form) beats(other *form) bool {
	if f.matches != other.matches {
		return f.matches > other.matches
	}
	if f.separator == aligned && other.separator == '\t' && other.share >= 0.8 && other.numeric > 0 && 2*other.steady > f.steady {
		return false // the spaces are within the fields
	}
	return f.score() > other.score()
}

func (f *form) score() float64 {
	score := float64(f.steady) * (2 + f.numeric - 2*f.garbled)
	if f.separator == aligned {
		score *= 0.95
	}
	return score
}
