package datasets

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/descent/descent/internal/storage"
)

// An unfitness is a reason that Unfit gives.
type unfitness uint8

const (
	fit unfitness = iota
	unfitEmpty
	unfitConstant
	unfitIdentifier
	unfitFreeText
	unfitLevels
)

// Unfit says why a column is left out of a model by default: "empty", "constant",
// "identifies rows", "free text" or "too many levels". It returns "" for a column that is
// fit to use, and for one of numbers or dates whose Err the user should see.
func (t *Table) Unfit(column int) string {
	return [...]string{
		unfitEmpty: "empty", unfitConstant: "constant", unfitIdentifier: "identifies rows",
		unfitFreeText: "free text", unfitLevels: "too many levels",
	}[t.unfit(&t.columns[column])]
}

func (t *Table) unfit(c *Column) unfitness {
	switch {
	case c.Kind == Text, t.share != nil:
		return c.unfit
	case c.Err != nil:
		return fit
	case c.Gaps == t.Rows():
		return unfitEmpty
	case c.Gaps == 0 && t.constant(c):
		return unfitConstant
	case c.mayIdentify() && distinctIntegers(t.firstIntegers(c, identifierSample)):
		return unfitIdentifier
	}
	return fit
}

func (c *Column) mayIdentify() bool {
	return c.Kind == Number && (c.unnamed || identifierName().MatchString(c.Name))
}

var identifierName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i:^(index|idx|key|no\.?|#|row[ _.]?(id|names?|num(ber)?)?|unnamed: \d+|__index_level_\d+__)$)` +
		`|(?i:(^|[ _.-])id$|^id[ _.-]|(customer|passenger|user|patient|order|record)id$)|[a-z]I[dD]$`)
})

// all reports whether every cell of a Number or Date column passes a test.
func (t *Table) all(c *Column, pass func(float64) bool) bool {
	passed := true
	err := t.eachBlock(c, func(b *storage.Block) bool {
		passed = !slices.ContainsFunc(b.Numbers(c), func(v float64) bool { return !pass(v) })
		return passed
	})
	return passed && err == nil // whoever uses the column meets the same error
}

func (t *Table) constant(c *Column) bool {
	first := math.NaN()
	return t.all(c, func(v float64) bool {
		if math.IsNaN(first) {
			first = v
		}
		return v == first
	})
}

// identifierSample is how many distinct values show that a column identifies rows.
const identifierSample = 1 << 20

// firstIntegers returns a column's first values, and whether all of its values are whole.
func (t *Table) firstIntegers(c *Column, enough int) (values []float64, integers bool) {
	integers = t.all(c, func(v float64) bool {
		if len(values) < enough && !math.IsNaN(v) {
			values = append(values, v)
		}
		return math.IsNaN(v) || v == math.Trunc(v)
	})
	return values, integers
}

func distinctIntegers(values []float64, integers bool) bool {
	slices.Sort(values)
	n := len(values)
	return integers && len(slices.Compact(values)) == n
}

// unfitText judges a text column by its levels and by how many of its rows are filled.
func unfitText(levels []string, filled, rows int) unfitness {
	distinct := len(levels)
	if distinct > 0 && levels[distinct-1] == Missing {
		distinct--
	}
	switch {
	case distinct == 0:
		return unfitEmpty
	case len(levels) == 1:
		return unfitConstant
	case distinct > 20 && 10*distinct > filled && prose(levels):
		return unfitFreeText
	case distinct > 20 && 2*distinct > filled, distinct > 2 && distinct == rows:
		return unfitIdentifier
	}
	return fit
}

// prose reports whether texts run to more than five words on average.
func prose(texts []string) bool {
	spaces := 0
	for _, text := range texts {
		spaces += strings.Count(text, " ")
	}
	return spaces >= 5*len(texts)
}
