package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/train"
)

// SideBySide returns the text that train show prints for several fits, each under its name. Each
// that is nested with the one before gets a likelihood-ratio test.
func SideBySide(names []string, fits []*train.Result) string {
	header := []string{""}
	for _, name := range names {
		header = append(header, terminal.Cut(name, 24))
	}
	rows, omitted := coefficientsSideBySide(fits)

	var p page
	p.Section("Coefficients, with standard errors in brackets")
	p.Table(1, slices.Concat([][]string{header}, rows, factsSideBySide(fits)))
	if omitted != nil {
		p.Say("Left out for their length: " + words.QuoteList(omitted, 6) + "; " + listsThemAll)
	}
	p.Section("Likelihood-ratio tests")
	for i := 1; i < len(fits); i++ {
		pair := words.Quote(names[i]) + " against " + words.Quote(names[i-1])
		test, err := train.LikelihoodRatio(fits[i-1], fits[i])
		if err != nil {
			p.Say(fmt.Sprintf("There is no test of %s, as %v.", pair, err))
			continue
		}
		p.Say(fmt.Sprintf("%s: χ² %s with %s, p-value %s.", pair, words.Significant(test.Statistic, 5),
			words.Counted(test.DF, "degree of freedom", "degrees of freedom"), pValue(test.P)))
		if fits[i].Errors != "classical" || fits[i-1].Errors != "classical" {
			p.Say("That assumes what classical errors do, and these are not classical: the Wald tests of whole terms are safer.")
		}
	}
	return p.String()
}

// coefficientsSideBySide has a row for each input of any fit, term by term, and names the terms that are too long.
func coefficientsSideBySide(fits []*train.Result) (rows [][]string, omitted []string) {
	var order []string
	byTerm, byName := map[string][][]string{}, map[string][]string{}
	for i, fit := range fits {
		for _, c := range fit.Table() {
			name := c.Name
			if c.Class != "" {
				name = c.Class + ": " + name
			}
			if byName[name] == nil {
				if byTerm[c.Term] == nil {
					order = append(order, c.Term)
				}
				byName[name] = append([]string{terminal.Cut(name, 40)}, make([]string, len(fits))...)
				byTerm[c.Term] = append(byTerm[c.Term], byName[name])
			}
			byName[name][i+1] = estimate(c)
			if c.StandardError.Known() {
				byName[name][i+1] += " (" + words.Significant(c.StandardError, 4) + ")"
			}
		}
	}
	for _, term := range order {
		if len(byTerm[term]) > mostCoefficients {
			omitted = append(omitted, term)
		} else {
			rows = append(rows, byTerm[term]...)
		}
	}
	return rows, omitted
}

// factsSideBySide has a blank row, and then one for each fact that some fit has.
func factsSideBySide(fits []*train.Result) [][]string {
	rows := [][]string{make([]string, 1+len(fits))}
	add := func(name string, of func(*train.Result) string) {
		row, filled := []string{name}, false
		for _, fit := range fits {
			row = append(row, terminal.Cut(of(fit), 24))
			filled = filled || of(fit) != ""
		}
		if filled {
			rows = append(rows, row)
		}
	}
	known := func(v train.Number, digits int) string {
		if v == 0 || !v.Known() {
			return ""
		}
		return words.Significant(v, digits)
	}
	add("target", func(s *train.Result) string { return s.Model.Transform.Name(s.Target) })
	add("model", func(s *train.Result) string { return s.Kind })
	add("loss", func(s *train.Result) string { return s.Loss })
	add("loss parameter", func(s *train.Result) string { return known(train.Number(s.LossParameter), 4) })
	add("l1", func(s *train.Result) string { return known(train.Number(s.L1), 4) })
	add("l2", func(s *train.Result) string { return known(train.Number(s.L2), 4) })
	add("training rows", func(s *train.Result) string { return words.Integer(s.Metrics.Train.Rows) })
	add("errors", func(s *train.Result) string { return s.Errors })
	add("parameters", func(s *train.Result) string {
		if s.Parameters == 0 {
			return ""
		}
		return strconv.Itoa(s.Parameters)
	})
	for _, f := range likelihoodFigures {
		add(f.name, func(s *train.Result) string { return known(f.of(&s.Summary), f.digits) })
	}
	return rows
}
