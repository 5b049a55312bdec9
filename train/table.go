package train

import (
	"cmp"

	"github.com/descent/descent/terms"
)

// A Coefficient is one of a linear model's, with all that is known of it.
type Coefficient struct {
	// Term is empty for the intercept, and Class unless there are more than two.
	Name, Term, Class string
	// Level marks one of a column's levels, and Base the one that the others are set against.
	Level, Base bool

	Estimate, StandardError, Low, High, P Number
	// Deviation is that of its input in the training rows, or 1 if that is not known.
	Deviation float64
}

// Table lists the coefficients term by term, with the base levels. Where there are more than two
// classes, it does so for each but the base class.
func (r *Result) Table() (table []Coefficient) {
	if len(r.Coefficients) == 0 {
		return nil
	}
	table = make([]Coefficient, 0, (len(r.Coefficients)+len(r.Model.Schema.Terms))*len(r.Coefficients[0].Values))
	for k := range r.Coefficients[0].Values {
		class := ""
		if len(r.Classes) > 2 {
			if class = r.Classes[k]; class == r.BaseClass {
				continue
			}
		}
		table = r.appendTable(table, k, class)
	}
	return table
}

func (r *Result) appendTable(table []Coefficient, output int, class string) []Coefficient {
	j := 0 // among the Coefficients
	of := func(values ByInput) Number {
		if len(values) != len(r.Coefficients) || output >= len(values[j].Values) {
			return unknown
		}
		return values[j].Values[output]
	}
	add := func(term string, input terms.Input, level bool) {
		table = append(table, Coefficient{
			Name: input.Name, Term: term, Class: class, Level: level, Deviation: cmp.Or(input.Deviation, 1),
			Estimate: of(r.Coefficients), StandardError: of(r.StandardErrors), Low: of(r.IntervalLow), High: of(r.IntervalHigh), P: of(r.PValues),
		})
		j++
	}
	if r.Intercept {
		add("", intercept, false)
	}
	for _, term := range r.Model.Schema.Terms {
		if isBasis(term) {
			continue
		}
		if base, ok := terms.BaseLevel(term); ok {
			table = append(table, Coefficient{
				Name: base.Name, Term: term.Name(), Class: class, Level: true, Base: true,
				StandardError: unknown, Low: unknown, High: unknown, P: unknown,
			})
		}
		size := term.Size()
		for i := range size.Total() {
			add(term.Name(), term.Input(i), i >= size.Dense && i < size.Dense+size.Levels)
		}
	}
	return table
}
