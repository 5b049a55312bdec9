package datasets

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/kernel"
)

// The reasons that Unfit gives.
const (
	unfitEmpty      = "empty"
	unfitConstant   = "constant"
	unfitIdentifier = "identifies rows"
	unfitFreeText   = "free text"
	unfitLevels     = "too many levels"
)

// Unfit says why a column is left out of a model by default: "empty", "constant",
// "identifies rows", "free text" or "too many levels". It returns "" for a column that is
// fit to use, and for one of numbers or dates whose Err the user should see.
func (t *Table) Unfit(column int) string {
	c := &t.columns[column]
	switch {
	case c.Kind == Text, t.share != nil:
		return c.unfit
	case c.Err != nil:
		return ""
	}
	return t.summarise(c).reason(c, t.Rows())
}

// FreeText reports whether a column holds sentences, and not levels.
func (c *Column) FreeText() bool { return c.unfit == unfitFreeText }

// A valueSummary is what some rows of a Number or Date column say of its fitness. Its fields are
// exported to travel between ranks.
type valueSummary struct {
	Varies, Fractions bool
	Values            []float64 // its first, or as many as could show it to be an identifier
}

// identifierSample is how many distinct values show that a column identifies rows.
const identifierSample = 1 << 20

// summarise reads a column for as long as it could be constant or an identifier.
func (t *Table) summarise(c *Column) (s valueSummary) {
	enough, identifies := 1, c.mayIdentify()
	if identifies { // however the gaps lie, the lower ranks have all but that many values
		enough = max(1, min(identifierSample, identifierSample-t.Share().Before+c.Gaps))
	}
	err := t.eachNumber(c, func(v float64) bool {
		if !math.IsNaN(v) {
			if len(s.Values) < enough {
				s.Values = append(s.Values, v)
			}
			s.Varies, s.Fractions = s.Varies || differ(v, s.Values[0]), s.Fractions || v != math.Trunc(v)
		}
		return !s.Varies && c.Gaps == 0 || identifies && !s.Fractions
	})
	if err != nil { // whoever uses the column meets it again
		return valueSummary{Varies: true, Fractions: true}
	}
	return s
}

func differ(a, b float64) bool { return math.Abs(a-b) > kernel.Rounding(b) }

// reason returns why a column of so many rows is unfit, if it is, given a summary of them all.
func (s valueSummary) reason(c *Column, rows int) string {
	values := s.Values[:min(len(s.Values), identifierSample)]
	slices.Sort(values)
	switch {
	case c.Gaps == rows:
		return unfitEmpty
	case c.Gaps == 0 && !s.Varies && !differ(slices.Min(s.Values), slices.Max(s.Values)):
		return unfitConstant
	case !s.Fractions && c.mayIdentify() && len(slices.Compact(values)) == len(values):
		return unfitIdentifier
	}
	return ""
}

func (c *Column) mayIdentify() bool {
	return c.Kind == Number && (c.unnamed || indexName().MatchString(c.Name) || c.NamedAsID())
}

// NamedAsID reports whether the column's name says that it identifies something, as patient_id does.
func (c *Column) NamedAsID() bool {
	// The pattern is slow, and a table may have 100,000 names.
	return strings.ContainsAny(c.Name, "dDnN") && identifierName().MatchString(c.Name)
}

var (
	indexName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(index|idx|key|no\.?|#|row[ _.]?(id|names?|num(ber)?)?|unnamed: \d+|__index_level_\d+__)$`)
	})
	identifierName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i:(^|[ _.-])id$|^id[ _.-]|(account|client|customer|invoice|order|passenger|patient|policy|record|serial|user)[ _.-]?(id|no\.?|nr|num|number)$)|[a-z]I[dD]$|^ID[a-z]|^[iI]d[A-Z]`)
	})
)

// unfitText judges a text column by its levels and by how many of its rows are filled.
func unfitText(levels []string, filled, rows int) string {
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
	return ""
}

// prose reports whether texts run to more than five words on average.
func prose(texts []string) bool {
	spaces := 0
	for _, text := range texts {
		spaces += strings.Count(text, " ")
	}
	return levels.Prose(spaces, len(texts))
}

// agreeOnUnfit judges the Number and Date columns as [Table.Unfit] would have judged them whole.
func (t *Table) agreeOnUnfit(ranks *collective.Group) error {
	own := make([]valueSummary, len(t.columns))
	for i := range t.columns {
		if c := &t.columns[i]; c.Kind != Text && c.Err == nil {
			own[i] = t.summarise(c)
		}
	}
	all, err := collective.Gather(ranks, own)
	if err != nil {
		return err
	}
	for i := range t.columns {
		var whole valueSummary
		for _, share := range all {
			s := share[i]
			whole = valueSummary{whole.Varies || s.Varies, whole.Fractions || s.Fractions, append(whole.Values, s.Values...)}
		}
		if c := &t.columns[i]; c.Kind != Text && c.Err == nil {
			c.unfit = whole.reason(c, t.share.Total)
		}
	}
	return nil
}
