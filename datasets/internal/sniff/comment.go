package sniff

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/parse"
)

// linesUp reports whether a comment is laid out as the rows below it are, and so names their columns.
func (s *profile) linesUp(record int) bool {
	row, data := s.records[record], record+1
	for data < len(s.records) && s.isRemark(s.records[data]) {
		data++
	}
	if !s.isRemark(row) || s.Filled(row) == 1 && s.width > 1 || strings.HasPrefix(s.Cell(row, 0), "```") || data == len(s.records) {
		return false
	}
	if s.Separator != chunk.Aligned {
		return !s.isSentence(record, data)
	}
	comment, below := s.line(row), s.line(s.records[data])
	if !bytes.Contains(comment, []byte("  ")) && !bytes.Contains(below, []byte("  ")) {
		isProse := func(name string) bool { return parse.IsNumber(name) || strings.TrimRight(name, ",:;.") != name }
		return data == record+1 && !slices.ContainsFunc(s.names(row), isProse)
	}
	const slack = 2 // as the # may push a name aside
	word := regexp.MustCompile(`[^\s#]+`)
	names, cells := word.FindAllIndex(comment, -1), word.FindAllIndex(below, -1)
	for i := range min(len(names), len(cells)) {
		name, cell := names[i], cells[i]
		apart := name[0] >= cell[1]+slack || cell[0] >= name[1]+slack
		if apart || i > 0 && name[0] < cells[i-1][1] || i+1 < len(cells) && name[1] > cells[i+1][0] {
			return false
		}
	}
	return len(names) == len(cells)
}

// line returns the first line of a row, with all its spaces.
func (s *profile) line(row int) (line []byte) {
	rest := s.original
	for range s.Lines[row] + 1 {
		line, rest = chunk.CutLine(rest)
	}
	return line
}

// isSentence reports whether a record has several words in a cell and a space after each separator,
// which a record of data has not.
func (s *profile) isSentence(record, data int) bool {
	spaced := func(record int) bool {
		row := s.records[record]
		return bytes.Count(s.RowText(row), []byte{s.Separator, ' '}) >= max(1, int(s.Fields[row])-1)
	}
	hasWords := func(name string) bool { return strings.Contains(name, " ") }
	return spaced(record) && !spaced(data) && slices.ContainsFunc(s.names(s.records[record]), hasWords)
}

// isRemark reports whether a row is a comment, rather than data that starts with # as a colour does.
func (f *Dialect) isRemark(row int) bool {
	text := bytes.TrimPrefix(f.RowText(row), []byte(`"`))
	return chunk.IsComment(text) && (len(text) < 2 || text[1] == ' ' || text[1] == '#' || text[1] == '`')
}
