package datasets

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Level returns the level that a text cell stands for: the cell trimmed and
// NFC-normalised, or Missing if nothing is left.
func Level(cell string) string {
	if cell = tidy(cell); cell == "" {
		return Missing
	}
	return cell
}

// tidy removes the differences between two texts that a reader cannot see.
func tidy(text string) string {
	return norm.NFC.String(strings.ReplaceAll(trim(text), "\u00a0", " "))
}

// trim removes outer spaces, and the padding and byte-order marks that exports leave.
func trim(text string) string {
	if n := len(text); n == 0 || text[0]-'!' <= '~'-'!' && text[n-1]-'!' <= '~'-'!' {
		return text
	}
	return strings.TrimFunc(text, func(r rune) bool { return r == 0 || r == '\ufeff' || unicode.IsSpace(r) })
}

// A rankedLevel is a level with its place in the order worked out: numbers by value, so that 2
// comes before 10, then other text by code point, then Missing.
type rankedLevel struct {
	rank float64
	text string
	code int32
}

func rankLevel(level string) rankedLevel {
	if level == Missing {
		return rankedLevel{rank: math.Inf(1), text: level}
	}
	// The test of the characters spares most words the cost of a parse error.
	if strings.Trim(level, "0123456789+-.eE") == "" {
		if v, err := strconv.ParseFloat(level, 64); err == nil {
			return rankedLevel{rank: v, text: level}
		}
	}
	return rankedLevel{rank: math.MaxFloat64, text: level}
}

func (a rankedLevel) compare(b rankedLevel) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	return strings.Compare(a.text, b.text)
}

// A levelOrder holds the levels of a column's provisional codes, sorted.
type levelOrder []rankedLevel

// extend adds the levels of the next codes.
func (o levelOrder) extend(levels []string) levelOrder {
	added := make(levelOrder, len(levels))
	for i, level := range levels {
		added[i] = rankLevel(level)
		added[i].code = int32(len(o) + i)
	}
	slices.SortFunc(added, rankedLevel.compare)
	end := len(o)
	o = append(o, added...)
	for i, level := range slices.Backward(added) { // merged from the end, in place
		at, _ := slices.BinarySearchFunc(o[:end], level, rankedLevel.compare)
		copy(o[at+i+1:], o[at:end])
		o[at+i], end = level, at
	}
	return o
}

// number returns the distinct levels of the codes in use, and each such code's position
// among them. If used is nil, all are in use.
func (o levelOrder) number(used []bool) (levels []string, final []int32) {
	final = make([]int32, len(o))
	for i := range o {
		level := &o[i]
		if used != nil && !used[level.code] {
			continue
		}
		if len(levels) == 0 || level.text != levels[len(levels)-1] {
			levels = append(levels, level.text)
		}
		final[level.code] = int32(len(levels) - 1)
	}
	return levels, final
}
