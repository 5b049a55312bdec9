package train

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// A comparison says that a sum of terms lies from lower to upper.
type comparison struct {
	terms        []summand
	lower, upper float64
}

// A summand is a multiple of a coefficient, or of what a keyword stands for.
type summand struct {
	factor  float64
	name    string
	keyword bool
	at      place
}

// A place is a position in a constraint's text.
type place struct {
	text   string
	offset int
}

func (p place) fail(problem string) error {
	where := fmt.Sprintf("at character %d", utf8.RuneCountInString(p.text[:p.offset])+1)
	if p.offset == len(p.text) {
		where = "at the end"
	}
	return optionError{fmt.Errorf("--constraint %q, %s: %s", p.text, where, problem)}
}

var (
	keywords = []string{"all", "sum", "l1", "l2"}

	numberPattern   = lazyPattern(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	namePattern     = lazyPattern("^([\\pL_][\\pL\\pN\\pM_.]*|`([^`]|``)+`)")
	relationPattern = lazyPattern(`^(<=|>=|==|=|≤|≥)`)
	signPattern     = lazyPattern(`^[-+]`)
	timesPattern    = lazyPattern(`^\*`)
)

// lazyPattern spares a program that has no constraints the time to compile it.
func lazyPattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// parseConstraints reads expressions such as "2*a-b<=3" and "0<=all<=1".
func parseConstraints(texts []string) (all []comparison, err error) {
	for _, text := range texts {
		p := constraintParser{place{text: text}}
		chain, err := p.chain()
		if err != nil {
			return nil, err
		}
		all = append(all, chain...)
	}
	return all, nil
}

func (o *Options) checkConstraints() error {
	_, err := parseConstraints(o.Constraints)
	return err
}

type constraintParser struct{ place }

// take consumes and returns what the pattern matches next, if anything.
func (p *constraintParser) take(pattern func() *regexp.Regexp) string {
	p.skipSpace()
	found := pattern().FindString(p.text[p.offset:])
	p.offset += len(found)
	return found
}

func (p *constraintParser) skipSpace() {
	p.offset = len(p.text) - len(strings.TrimLeft(p.text[p.offset:], " \t"))
}

func (p *constraintParser) chain() (chain []comparison, err error) {
	left, err := p.side()
	for err == nil && (chain == nil || p.offset < len(p.text)) {
		at, relation := p.place, p.take(relationPattern)
		if relation == "" {
			return nil, p.fail("expected <=, >= or =; a name with spaces or signs goes in backticks")
		}
		var right []summand
		var c comparison
		if right, err = p.side(); err == nil {
			c, err = compareSides(left, relation, right, at)
		}
		chain, left = append(chain, c), right
	}
	return chain, err
}

// side reads a sum of products. A number alone has no name.
func (p *constraintParser) side() (terms []summand, err error) {
	for {
		sign := p.take(signPattern)
		if sign == "" && terms != nil {
			return terms, nil
		}
		term, err := p.product()
		if err != nil {
			return nil, err
		}
		if sign == "-" {
			term.factor = -term.factor
		}
		terms = append(terms, term)
	}
}

func (p *constraintParser) product() (summand, error) {
	term := summand{factor: 1}
	for more := true; more; more = p.take(timesPattern) != "" {
		p.skipSpace()
		at := p.place
		if number := p.take(numberPattern); number != "" {
			value, _ := strconv.ParseFloat(number, 64) // out of range gives an infinity
			if term.factor *= value; !(math.Abs(term.factor) < 1e100) {
				return term, at.fail("the number is too large")
			}
			continue
		}
		switch name := p.take(namePattern); {
		case name == "":
			return term, at.fail("expected a number or a coefficient's name, as in 2*a-b<=3")
		case term.name != "":
			return term, at.fail(fmt.Sprintf("a constraint is linear, so it cannot multiply %q by %q", term.name, name))
		case name[0] == '`':
			term.name, term.at = strings.ReplaceAll(name[1:len(name)-1], "``", "`"), at
		case slices.Contains(keywords, strings.ToLower(name)):
			term.name, term.at, term.keyword = strings.ToLower(name), at, true
		default:
			term.name, term.at = name, at
		}
	}
	return term, nil
}

// compareSides gathers the names on the left and the numbers on the right.
func compareSides(left []summand, relation string, right []summand, at place) (c comparison, err error) {
	limit := 0.0
	for i, term := range slices.Concat(left, right) {
		if i >= len(left) {
			term.factor = -term.factor
		}
		if term.name == "" {
			limit -= term.factor
		} else {
			c.terms = append(c.terms, term)
		}
	}
	switch c.lower, c.upper = limit, limit; relation {
	case "<=", "≤":
		c.lower = math.Inf(-1)
	case ">=", "≥":
		c.upper = math.Inf(1)
	}
	if c.terms == nil {
		return c, at.fail("this compares two numbers; a name that is a number goes in backticks")
	}
	for _, term := range c.terms {
		if !term.keyword || term.name == "sum" {
			continue
		}
		if len(c.terms) > 1 || term.factor == 0 {
			return c, term.at.fail(fmt.Sprintf("%q can only be compared with a number; a column of that name goes in backticks", term.name))
		}
		if lower, _ := c.over(term.factor); term.name != "all" && !math.IsInf(lower, -1) {
			return c, term.at.fail(fmt.Sprintf("a norm can only be limited from above, as in %q", term.name+"<=1"))
		}
	}
	return c, nil
}

// over returns the comparison's ends divided by a factor.
func (c comparison) over(factor float64) (lower, upper float64) {
	if factor < 0 {
		return c.upper/factor + 0, c.lower/factor + 0 // adding 0 turns −0 into 0
	}
	return c.lower / factor, c.upper / factor
}
