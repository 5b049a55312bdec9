package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train"
)

// inference says what the errors are, or how to get some, and tests the terms of several coefficients.
func (p *page) inference(r *train.Result) {
	if r.Errors == "" {
		const ask = "--errors auto, with no penalty, --constraint or --optimizer."
		switch {
		case family.Describe(r.Model.Loss).Likelihood == nil, r.Coefficients == nil:
		case len(r.Coefficients) >= r.Metrics.Train.Rows: // too many to fit without a penalty
		case r.Selection != nil, r.Calibration != nil: // --model best and --class-weight refuse --errors
		case r.Smooths != nil:
			p.Say("A fit with smooths has no standard errors; for them, write a formula with poly() or cut() in their place, and use " + ask)
		case r.L1+r.L2 > 0:
			p.Say("A penalised fit has no standard errors; for them, use " + ask)
		}
		return
	}
	p.Say("The errors are " + errorsName(&r.Summary) + ".")
	var figures []string
	for _, f := range likelihoodFigures {
		if v := f.of(&r.Summary); v.Known() {
			figures = append(figures, f.name+" "+words.Significant(v, f.digits))
		}
	}
	if figures != nil {
		p.Say(capital(strings.Join(figures, ", ")) + ".")
	}
	p.termTests(r)
}

func (p *page) termTests(r *train.Result) {
	rows := [][]string{{"", "df", "χ²", "p-value"}}
	if r.Model.Loss.Traits().Quadratic {
		rows[0][2] = "F"
	}
	for _, term := range r.Model.Schema.Terms {
		if test := r.TermTests[term.Name()]; test.DF > 1 && len(rows) <= mostCoefficients {
			rows = append(rows, []string{terminal.Cut(term.Name(), 40), strconv.Itoa(test.DF), words.Significant(test.Statistic, 4), pValue(test.P)})
		}
	}
	if len(rows) > 1 {
		p.Section("Wald tests of whole terms")
		p.Table(1, rows)
	}
}

var likelihoodFigures = []struct {
	name   string
	digits int
	of     func(*train.Summary) train.Number
}{
	{"dispersion", 4, func(s *train.Summary) train.Number { return s.Dispersion }},
	{"log-likelihood", 7, func(s *train.Summary) train.Number { return s.LogLikelihood }},
	{"AIC", 7, func(s *train.Summary) train.Number { return s.AIC }},
	{"BIC", 7, func(s *train.Summary) train.Number { return s.BIC }},
}

func errorsName(s *train.Summary) string {
	var ways []string
	for _, column := range slices.Sorted(maps.Keys(s.Clusters)) {
		ways = append(ways, fmt.Sprintf("%s (%s)", words.Quote(column), words.Count(s.Clusters[column], "cluster")))
	}
	switch s.Errors {
	case "robust":
		return "robust (HC1)"
	case "hc3":
		return "robust (HC3)"
	case "clustered":
		return "clustered by " + strings.Join(ways, " and ")
	}
	return s.Errors
}
