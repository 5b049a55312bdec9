package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train"
)

// topWords lists the words of each text that move the score most, and returns the result without their coefficients.
func (p *page) topWords(r *train.Result) *train.Result {
	const shown = 12
	rest, m := *r, *r.Model
	rest.Model = &m
	for _, term := range r.Model.Schema.Terms {
		if _, isText := term.(terms.Words); !isText || r.Coefficients == nil {
			continue
		}
		m.Schema.Terms = slices.DeleteFunc(slices.Clone(m.Schema.Terms), func(other terms.Term) bool { return other.Name() == term.Name() })
		prefix := term.Name() + "="
		isWord := func(c train.InputValues) bool { return strings.HasPrefix(c.Name, prefix) }
		own := slices.DeleteFunc(slices.Clone(rest.Coefficients), func(c train.InputValues) bool { return !isWord(c) })
		rest.Coefficients = slices.DeleteFunc(slices.Clone(rest.Coefficients), isWord)
		p.Section(fmt.Sprintf("Words that matter most in %s, of %s", term.Name(), words.Counted(len(own), "word or pair", "words and pairs")))
		for _, side := range sidesOf(r) {
			var top []string
			for _, c := range greatest(own, shown, func(c train.InputValues) float64 { return side.sign * float64(c.Values[side.output]) }) {
				top = append(top, strings.TrimPrefix(c.Name, prefix))
			}
			p.Say(side.name + ": " + cmp.Or(strings.Join(top, ", "), "none") + ".")
		}
	}
	return &rest
}

// A side is a way in which a coefficient can move a prediction.
type side struct {
	name   string
	output int
	sign   float64
}

func sidesOf(r *train.Result) (sides []side) {
	switch len(r.Classes) {
	case 0:
		return []side{{"Higher", 0, 1}, {"Lower", 0, -1}}
	case 2:
		return []side{{"For " + words.Quote(r.Classes[1]), 0, 1}, {"For " + words.Quote(r.Classes[0]), 0, -1}}
	}
	for k, class := range r.Classes[:min(len(r.Classes), mostConfused)] {
		sides = append(sides, side{"For " + words.Quote(class), k, 1})
	}
	return sides
}

// greatest returns at most n coefficients of a positive size, the greatest first.
func greatest(all train.ByInput, n int, size func(train.InputValues) float64) (top train.ByInput) {
	for _, c := range all {
		if s := size(c); s > 0 && (len(top) < n || s > size(top[n-1])) {
			at, _ := slices.BinarySearchFunc(top, s, func(other train.InputValues, s float64) int { return cmp.Compare(s, size(other)) })
			top = slices.Insert(top, at, c)[:min(len(top)+1, n)]
		}
	}
	return top
}
