package datasets

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// Two separators that are not plain characters.
const (
	aligned     = ' '  // any run of spaces and tabs
	noSeparator = '\n' // the file has one column
)

// tokenize finds the chunk's rows and cells, blank rows included. After an error the rows
// before it are in place.
//
// It works on bit masks of the text, 64 bytes to a word. A quote opens a field only at the
// field's start, so that an inch mark is plain text.
func (g *grid) tokenize(separator byte) error {
	g.reset()
	if separator == aligned {
		g.text = g.text[:margin+squeeze(g.text[margin:])]
	}
	if len(g.text) > margin && !isLineEnd(g.text[len(g.text)-1]) {
		g.text = append(g.text, '\n')
	}
	words := (len(g.text) - margin + 63) / 64
	g.text = slices.Grow(g.text, margin)
	padded := g.text[margin : margin+64*words]
	clear(padded[len(g.text)-margin:])

	g.masks = slices.Grow(g.masks[:0], 3*words)[:3*words]
	marks, breaks, quotes := g.masks[:words], g.masks[words:2*words], g.masks[2*words:]
	kernel.MatchBytes(marks, padded, separator, separator)
	kernel.MatchBytes(breaks, padded, '\n', '\r')
	kernel.MatchBytes(quotes, padded, '"', '"')
	count, err := g.findRows(marks, breaks, quotes, separator)

	g.marks = slices.Grow(g.marks, 1+count+kernel.PositionsSlack)[:1+count]
	g.marks[0] = margin - 1
	kernel.Positions(g.marks[1:], marks, margin)
	return err
}

// findRows turns the mask of separators into that of all the marks outside quotes, records
// the rows, and returns the number of marks.
func (g *grid) findRows(marks, breaks, quotes []uint64, separator byte) (count int, err error) {
	text := g.text
	var inside uint64                 // all ones within quotes
	closed, checked := -2, 0          // where the last quoted field, and the last checked one, ended
	rowMark, rowLine, line := 0, 0, 0 // where the current row began; the current line
	for w := range marks {
		base, hidden := margin+64*w, inside
		for q := quotes[w]; q != 0; q &= q - 1 {
			at := base + bits.TrailingZeros64(q)
			if inside != 0 {
				closed = at
			} else if text[at-1] != separator && at != closed+1 && !startsField(text, at, separator) {
				continue
			}
			inside = ^inside
			hidden ^= -(q & -q)
		}
		marks[w] = (marks[w] | breaks[w]) &^ hidden
		for b := breaks[w]; b != 0; b &= b - 1 {
			bit, at := b&-b, base+bits.TrailingZeros64(b)
			secondOfPair := text[at] == '\n' && text[at-1] == '\r'
			if !secondOfPair {
				line++
			}
			if hidden&bit != 0 {
				if at > checked && err == nil {
					if checked = closingQuote(text, at); checked < 0 || !endsField(text[checked+1:], separator) {
						err = &lineError{rowLine, `a quote is opened and not closed; within quotes, write a quote as ""`}
					}
				}
				continue
			}
			mark := 1 + count + bits.OnesCount64(marks[w]&(bit-1))
			if !secondOfPair && err == nil {
				g.addRow(rowMark, mark-rowMark, rowLine)
			}
			rowMark, rowLine = mark, line
		}
		count += bits.OnesCount64(marks[w])
	}
	g.span = line
	return count, err
}

// endsField reports whether only spaces come before the next separator or line end.
func endsField(text []byte, separator byte) bool {
	for _, c := range text {
		if c == separator || c != ' ' {
			return c == separator || isLineEnd(c)
		}
	}
	return true
}

// squeeze leaves one space between the fields of aligned text, and none at the ends of a
// line. It works in place and returns the new length.
func squeeze(text []byte) int {
	n, gap := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == ' ' || c == '\t' {
			gap = true
			continue
		}
		lineStart := n == 0 || isLineEnd(text[n-1])
		if gap && !lineStart && !isLineEnd(c) {
			text[n] = ' '
			n++
		}
		end := i
		if c == '"' && (gap || lineStart) {
			if end = closingQuote(text, i+1); end < 0 {
				end = len(text) - 1
			}
		}
		if text[n] = c; end > i {
			copy(text[n:], text[i:end+1])
		}
		n, i, gap = n+end+1-i, end, false
	}
	return n
}

// isComment reports whether a line is a comment or a Markdown fence, if it is not data.
func isComment(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\"")
	return bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("```"))
}

// rowText returns a row as the chunk has it.
func (g *grid) rowText(row int) []byte {
	first := g.rows[row]
	return g.text[g.marks[first]+1 : g.marks[first+g.fields[row]]]
}
