package main

import (
	"math"
	"strconv"

	"github.com/descent/descent/train"
)

// coefficientsCSV returns a linear model's whole table. It has the columns that the fit can fill.
func coefficientsCSV(r *train.Result) (text []byte) {
	for i, c := range r.Table() {
		names, cells := coefficientCells(r, c)
		if i == 0 {
			text = appendRecord(text, names...)
		}
		text = appendRecord(text, cells...)
	}
	return text
}

func coefficientCells(r *train.Result, c train.Coefficient) (names, cells []string) {
	text := func(name, cell string) { names, cells = append(names, name), append(cells, cell) }
	number := func(name string, v train.Number) { text(name, string(appendNumber(nil, float64(v)))) }
	exp := func(n train.Number) train.Number { return train.Number(math.Exp(float64(n))) }

	text("name", c.Name)
	text("term", c.Term)
	if len(r.Classes) > 2 {
		text("class", c.Class)
	}
	text("base", strconv.FormatBool(c.Base))
	number("estimate", c.Estimate)
	if r.StandardErrors != nil {
		number("standard_error", c.StandardError)
		number("interval_low", c.Low)
		number("interval_high", c.High)
		number("p_value", c.P)
	}
	if ratio := ratioName(r); ratio != "" {
		number(ratio, exp(c.Estimate))
		if r.StandardErrors != nil {
			number(ratio+"_low", exp(c.Low))
			number(ratio+"_high", exp(c.High))
		}
	}
	total := func(name string, totals map[string]float64) {
		if v, found := totals[c.Name]; found {
			number(name, train.Number(v))
		} else if totals != nil {
			text(name, "")
		}
	}
	total("rows", r.Levels.Rows)
	total("weight", r.Levels.Weight)
	total("exposure", r.Levels.Exposure)
	return names, cells
}

// ratioName says what the exponential of a coefficient is, if anything.
func ratioName(r *train.Result) string {
	switch traits := r.Model.Loss.Traits(); {
	case traits.LogLink:
		return "rate_ratio"
	case traits.LogitLink, traits.Probabilistic && (len(r.Classes) == 2 || r.BaseClass != ""):
		return "odds_ratio"
	}
	return ""
}
