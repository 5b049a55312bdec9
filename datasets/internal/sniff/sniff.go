// Package sniff works out from the head of a text its separator, and where its header and its data begin.
package sniff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/words"
)

// Hints are what is known of a file before it is read.
type Hints struct {
	Header, NoHeader bool // the user's word on whether the first row names the columns
	Conventions      *parse.Conventions
	Expected         map[string]bool // the folded names of a saved model's columns
	Numeric          map[string]bool // and which of them hold numbers or dates
	Subheaders       int             // the rows below the header of that model's file
	Unnamed          bool            // that model's file had no header
}

// count returns how many of some names are expected.
func (p *Hints) count(names []string) (matches int) {
	for _, name := range names {
		if p.Expected[parse.FoldName(name)] {
			matches++
		}
	}
	return matches
}

// SniffRows is how many rows decide the separator and the header.
const SniffRows = 100

var SeparatorNames = map[byte]string{
	'\t': "tab-separated", ';': "semicolon-separated", '|': "pipe-separated", chunk.Aligned: "space-separated",
}

// ParseSeparator reads Options.Separator. Zero is none given.
func ParseSeparator(s string) (byte, error) {
	named := map[string]byte{
		"": 0, "auto": 0, "tab": '\t', `\t`: '\t', "space": chunk.Aligned, "whitespace": chunk.Aligned, "comma": ',', "semicolon": ';', "pipe": '|',
	}
	if separator, ok := named[strings.ToLower(s)]; ok {
		return separator, nil
	}
	if len(s) != 1 || s[0] == 0 || s[0] == '"' || chunk.IsLineEnd(s[0]) || s[0] > '~' {
		return 0, fmt.Errorf("--separator %s is not one ASCII character, \"tab\" or \"space\"", words.Quote(s))
	}
	return s[0], nil
}

// DeclaredSeparator returns the separator that a line such as Excel's "sep=;" names, or zero.
func DeclaredSeparator(line []byte) byte {
	line = bytes.Trim(line, `"`)
	if len(line) < 5 || !bytes.EqualFold(line[:4], []byte("sep=")) || len(bytes.Trim(line[5:], ",;\t\" ")) > 0 {
		return 0
	}
	separator, _ := ParseSeparator(string(line[4:5]))
	return separator
}

// A Dialect is the head of a file as one separator splits it.
type Dialect struct {
	chunk.Grid
	Separator byte
	original  []byte // the text, which the tokenizer changes
	err       error  // what stopped the tokenizer
	records   []int  // the first rows that are not empty
	width     int    // the most common number of fields

	steady  int     // the records of that width
	share   float64 // and their share of those from the first of them on
	numeric float64 // the share of numbers among their filled cells
	garbled float64 // and of cells that hold another separator
	header  int     // the record that names most of the expected columns
	matches int     // and how many it names
}

// Separator splits the head with the given separator or, given zero, with the one that fits best.
func Separator(h *chunk.Head, separator byte, p *Hints) *Dialect {
	text, rest := h.Lines(), h.Lines()
	for n := 0; n < SniffRows && len(rest) > 0; {
		var line []byte
		line, rest = chunk.CutLine(rest)
		if len(line) > 0 && !chunk.IsComment(line) {
			n++
		}
	}
	if end := len(text) - len(rest); !chunk.OddQuotes(text[:end]) {
		text = text[:end]
	}
	if separator != 0 {
		return newDialect(text, separator, p)
	}
	var best *Dialect
	for _, separator := range []byte{'\t', ';', '|', ',', chunk.Aligned, chunk.NoSeparator} {
		if separator != chunk.NoSeparator && bytes.IndexByte(text, separator) < 0 || separator == chunk.NoSeparator && best != nil && len(p.Expected) == 0 {
			continue
		}
		if f := newDialect(text, separator, p); f.plausible() && (best == nil || f.beats(best)) {
			best = f
		}
	}
	return best
}

func newDialect(text []byte, separator byte, p *Hints) *Dialect {
	f := &Dialect{Separator: separator, original: text, width: 1}
	f.Text = append(f.EmptyText(len(text)), text...)
	chunk.DoubleQuotes(f.Text[chunk.Margin:], separator)
	f.err = f.Tokenize(separator)
	counts := map[int]int{}
	for row, fields := range f.Fields {
		if f.Filled(row) == 0 {
			continue
		}
		f.records = append(f.records, row)
		if n := int(fields); n > 1 && !f.isRemark(row) {
			counts[n]++
			if counts[n] >= f.steady {
				f.width, f.steady = n, counts[n]
			}
		}
	}
	f.measure()
	f.matchExpected(p)
	return f
}

// measure works out share, numeric and garbled.
func (f *Dialect) measure() {
	const enough = 400 // cells
	rows, numbers, garbled, cells := 0, 0, 0, 0
	for _, row := range slices.Backward(f.records) {
		if f.isRemark(row) {
			continue
		}
		rows++
		if int(f.Fields[row]) != f.width {
			continue
		}
		f.share = float64(f.steady) / float64(rows)
		for field := 0; field < f.width && cells < enough; field++ {
			cell := f.Cell(row, field)
			if cell == "" {
				continue
			}
			cells++
			if parse.IsNumber(cell) && !strings.HasSuffix(cell, ",") && !strings.Contains(cell, ":") {
				numbers++
			} else if raw := f.Raw(row, field); raw == chunk.Unquote(raw) && holdsSeparator(cell) {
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

func (f *Dialect) matchExpected(p *Hints) {
	for i, row := range f.records {
		if len(p.Expected) == 0 || f.matches == len(p.Expected) {
			return
		}
		if !f.spans(row) {
			continue
		}
		if matches := p.count(f.names(row)); matches > f.matches {
			f.header, f.matches = i, matches
		}
	}
}

// plausible reports whether the separator could be the file's.
func (f *Dialect) plausible() bool {
	switch {
	case f.Separator == chunk.NoSeparator:
		return true
	case f.width == 1:
		return false
	case f.Separator == chunk.Aligned: // words have spaces between them too
		return f.matches > 1 || f.share >= 0.8 && f.numeric > 0 && f.steady > 1 || f.numeric == 1 && len(f.records) == 1
	}
	return f.share >= 0.5 && f.steady > 1 || f.Fields[f.records[0]] > 1
}

// beats reports whether f reads the file better than a dialect with a more usual separator.
func (f *Dialect) beats(other *Dialect) bool {
	if f.matches != other.matches {
		return f.matches > other.matches
	}
	if f.Separator == chunk.Aligned && other.Separator == '\t' && other.share >= 0.8 && other.numeric > 0 && 2*other.steady > f.steady {
		return false // the spaces are within the fields
	}
	return f.score() > other.score()
}

func (f *Dialect) score() float64 {
	score := float64(f.steady) * (2 + f.numeric - 2*f.garbled)
	if f.Separator == chunk.Aligned {
		score *= 0.95
	}
	return score
}
