package levels

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets/internal/parse"
)

// A RankedLevel is a level with its place in the order worked out: numbers by value, so that 2
// comes before 10, then other text by code point, then Missing.
type RankedLevel struct {
	rank float64
	text string
	code int32
}

func RankLevel(level string) RankedLevel {
	if level == parse.Missing {
		return RankedLevel{rank: math.Inf(1), text: level}
	}
	// The test of the characters spares most words the cost of a parse error.
	if strings.Trim(level, "0123456789+-.eE") == "" {
		if v, err := strconv.ParseFloat(level, 64); err == nil {
			return RankedLevel{rank: v, text: level}
		}
	}
	return RankedLevel{rank: math.MaxFloat64, text: level}
}

func (a RankedLevel) Compare(b RankedLevel) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	return strings.Compare(a.text, b.text)
}

// An Order holds the levels of a column's provisional codes, sorted.
type Order []RankedLevel

// Extend adds the levels of the next codes.
func (o Order) Extend(levels []string) Order {
	added := make(Order, len(levels))
	for i, level := range levels {
		added[i] = RankLevel(level)
		added[i].code = int32(len(o) + i)
	}
	slices.SortFunc(added, RankedLevel.Compare)
	end := len(o)
	o = append(o, added...)
	for i, level := range slices.Backward(added) { // merged from the end, in place
		at, _ := slices.BinarySearchFunc(o[:end], level, RankedLevel.Compare)
		copy(o[at+i+1:], o[at:end])
		o[at+i], end = level, at
	}
	return o
}

// Number returns the distinct levels of the codes in use, and each such code's position
// among them. If used is nil, all are in use.
func (o Order) Number(used []bool) (levels []string, final []int32) {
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
