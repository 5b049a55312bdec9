package datasets

import (
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/kernel"
)

// Label spells a value of a Number column for use as a name, such as that of a class. One
// that the file wrote with leading zeros, as 007 or 02134, has them again.
func (c *Column) Label(value float64) string {
	label := strconv.FormatFloat(value+0, 'f', -1, 64) // the sum turns -0 into 0
	if c.padding == nil || value < 0 || strings.Contains(label, ".") {
		return label
	}
	digits := c.padding.Widest
	if c.padding.Digits != nil {
		digits = c.padding.Digits[value]
	}
	return strings.Repeat("0", max(0, digits-len(label))) + label
}

// A padding records which whole numbers of a column have leading zeros. Its fields are
// exported to travel between ranks.
type padding struct {
	// Digits is the length of each such number. It is nil if they are too many to list, and
	// then all are taken to be as long as the Widest.
	Digits map[float64]int
	Widest int
}

// add returns a padding, which may have been nil, with one more number.
func (p *padding) add(value float64, digits int) *padding {
	const mostListed = 4096
	if p == nil {
		p = &padding{Digits: map[float64]int{}}
	}
	if p.Widest = max(p.Widest, digits); p.Digits != nil && p.Digits[value] < digits {
		if p.Digits[value] = digits; len(p.Digits) > mostListed {
			p.Digits = nil
		}
	}
	return p
}

// merge returns the union of two paddings, either of which may be nil.
func (p *padding) merge(other *padding) *padding {
	if other == nil {
		return p
	}
	if other.Digits == nil {
		p = p.add(0, other.Widest)
		p.Digits = nil
	}
	for value, digits := range other.Digits {
		p = p.add(value, digits)
	}
	return p
}

// mayBePadded reports whether some cell of a tokenized chunk could start with a needless zero.
// Masks of the whole text tell that in a fraction of the time that its cells would.
func (g *grid) mayBePadded() bool {
	words := len(g.masks) / 3
	text, edges, zeros, points := g.text[margin:], g.masks[:words], g.masks[words:2*words], g.masks[2*words:]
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
	return false
}

// notePadding records the leading zeros in a run of numbers.
func (w *worker) notePadding(values []float64, r run) {
	marks := w.marks[r.field:]
	for i, row := range w.rows[r.from:][:len(values)] {
		cell := view(w.text[marks[row]+1 : marks[row+1]])
		if len(cell) < 2 || cell[0] > '0' {
			continue
		}
		if cell = trim(unquote(cell)); len(cell) > 1 && cell[0] == '0' && skipDigits(cell, 1) == len(cell) && !math.IsNaN(values[i]) {
			e := r.record()
			e.padding = e.padding.add(values[i], len(cell))
		}
	}
}
