package chunk

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// Two separators that are not plain characters.
const (
	Aligned     = ' '  // any run of spaces and tabs
	NoSeparator = '\n' // the file has one column
)

// Tokenize finds the chunk's rows and cells, blank rows included. After an error the rows
// before it are in place.
//
// It works on bit masks of the text, 64 bytes to a word. A quote opens a field only at the
// field's start, so that an inch mark is plain text.
func (g *Grid) Tokenize(separator byte) error {
	g.Reset()
	if separator == Aligned {
		g.Text = g.Text[:Margin+squeeze(g.Text[Margin:])]
	}
	if len(g.Text) > Margin && !IsLineEnd(g.Text[len(g.Text)-1]) {
		g.Text = append(g.Text, '\n')
	}
	words := (len(g.Text) - Margin + 63) / 64
	g.Text = slices.Grow(g.Text, Margin)
	padded := g.Text[Margin : Margin+64*words]
	clear(padded[len(g.Text)-Margin:])

	g.masks = slices.Grow(g.masks[:0], 3*words)[:3*words]
	marks, breaks, quotes := g.masks[:words], g.masks[words:2*words], g.masks[2*words:]
	kernel.MatchBytes(marks, padded, separator, separator)
	kernel.MatchBytes(breaks, padded, '\n', '\r')
	kernel.MatchBytes(quotes, padded, '"', '"')
	count, err := g.findRows(marks, breaks, quotes, separator)

	g.Marks = slices.Grow(g.Marks, 1+count+kernel.PositionsSlack)[:1+count]
	g.Marks[0] = Margin - 1
	kernel.Positions(g.Marks[1:], marks, Margin)
	return err
}

// findRows turns the mask of separators into that of all the marks outside quotes, records
// the rows, and returns the number of marks.
func (g *Grid) findRows(marks, breaks, quotes []uint64, separator byte) (count int, err error) {
	text := g.Text
	var inside uint64                 // all ones within quotes
	closed, checked := -2, 0          // where the last quoted field, and the last checked one, ended
	rowMark, rowLine, line := 0, 0, 0 // where the current row began; the current line
	for w := range marks {
		base, hidden := Margin+64*w, inside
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
					checked = closingQuote(text, at)
					if checked < 0 || !endsField(text[checked+1:], separator) {
						err = &LineError{Line: rowLine, Message: `a quote is opened and not closed; within quotes, write a quote as ""`}
					}
				}
				continue
			}
			mark := 1 + count + bits.OnesCount64(marks[w]&(bit-1))
			if !secondOfPair && err == nil {
				g.AddRow(rowMark, mark-rowMark, rowLine)
			}
			rowMark, rowLine = mark, line
		}
		count += bits.OnesCount64(marks[w])
	}
	g.Span = line
	return count, err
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
		lineStart := n == 0 || IsLineEnd(text[n-1])
		if gap && !lineStart && !IsLineEnd(c) {
			text[n] = ' '
			n++
		}
		end := i
		if c == '"' && (gap || lineStart) {
			end = closingQuote(text, i+1)
			if end < 0 {
				end = len(text) - 1
			}
		}
		text[n] = c
		if end > i {
			copy(text[n:], text[i:end+1])
		}
		n, i, gap = n+end+1-i, end, false
	}
	return n
}

// IsComment reports whether a line is a comment or a Markdown fence, if it is not data.
func IsComment(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\"")
	return bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("```"))
}

// RowText returns a row as the chunk has it.
func (g *Grid) RowText(row int) []byte {
	first := g.Rows[row]
	return g.Text[g.Marks[first]+1 : g.Marks[first+g.Fields[row]]]
}

// MayBePadded reports whether some cell of a tokenized chunk could start with a needless zero.
// Masks of the whole text tell that in a fraction of the time that its cells would.
func (g *Grid) MayBePadded() bool {
	words := len(g.masks) / 3
	text, edges, zeros, points := g.Text[Margin:], g.masks[:words], g.masks[words:2*words], g.masks[2*words:]
	kernel.MatchBytes(zeros, text, '"', ' ')
	for i, mask := range zeros {
		edges[i] |= mask
	}
	kernel.MatchBytes(zeros, text, '0', '0')
	kernel.MatchBytes(points, text, '.', ',')
	edgeBefore, zeroBefore := uint64(1), uint64(0) // carried from the word before
	for i, edge := range edges {
		leading := zeros[i] & (edge<<1 | edgeBefore)
		if (leading<<1|zeroBefore)&^(edge|points[i]) != 0 {
			return true
		}
		edgeBefore, zeroBefore = edge>>63, leading>>63
	}
	return words == 0 // there are no masks to go by
}
