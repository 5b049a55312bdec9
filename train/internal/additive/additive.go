// Package additive writes the terms of an additive model with pairwise interactions (Lou, Caruana,
// Gehrke and Hooker 2013). Each has a prior, so that the fit shrinks away what does not help.
package additive

import (
	"math"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/terms"
)

// Choosing the priors' strengths takes the cube of the number of inputs, so the curves and the
// pairs each have a budget of them, which grows slowly with the rows.
func curveBudget(rows, outputs float64) float64 {
	return max(400, 10*math.Sqrt(rows)) / math.Sqrt(outputs)
}
func pairBudget(rows, outputs float64) float64 {
	return min(max(900, 14*math.Sqrt(rows)), 2400) / math.Sqrt(outputs)
}

// firstKnots is the most that a curve has until a fit has shown how much it bends.
const firstKnots = 32

// mostKnots returns how many each of so many curves may have.
func mostKnots(rows, outputs, curves int) int {
	const fewest, most = 3, 128
	knots := min(max(math.Sqrt(float64(rows))/2, firstKnots), most)
	return int(max(min(knots, curveBudget(float64(rows), float64(outputs))/float64(curves)), fewest))
}

// Mains returns a term for each of the usual ones: a curve for a number, shrunk levels for a
// category, and for a date a curve and its parts. The curve of the time column, which may be nil,
// is a trend. The model has so many rows and outputs.
func Mains(table *datasets.Table, usual []terms.Term, time *datasets.Column, rows, outputs int) (mains []terms.Term) {
	numbers := 0
	for _, term := range usual {
		if _, is := term.(terms.Number); is {
			numbers++
		}
	}
	knots := min(mostKnots(rows, outputs, numbers), firstKnots)
	add := func(title string, v terms.Variable) {
		mains = append(mains, terms.Product{Title: title, Variables: []terms.Variable{v}, Shrunk: true})
	}
	for _, term := range usual {
		switch term := term.(type) {
		case terms.Category:
			add(term.Column, terms.Variable{Name: term.Column, Category: &term})
		case terms.Number:
			j, _ := table.Find(term.Column) // which is where the term came from
			cell, spline := terms.CellOf(&table.Columns()[j]), curve(knots)
			spline.Trend = time != nil && time.Name == term.Column
			add("s("+term.Column+")", terms.Variable{Name: term.Column, Of: cell, Spline: spline})
			for _, part := range partsOf(cell) {
				name := strings.ToLower(string(part)) + "(" + term.Column + ")"
				add(name, terms.Variable{Name: name, Of: part.Of(cell), Bins: &terms.Bins{}})
			}
		default:
			mains = append(mains, term)
		}
	}
	return mains
}

func curve(knots int) *terms.Spline { return &terms.Spline{Degree: 1, Most: knots, Trimmed: true} }

func partsOf(cell terms.Expression) []terms.Op {
	switch {
	case !cell.Date:
		return nil
	case !strings.Contains(strings.Replace(cell.Layout, "2006", "", 1), "2"): // the layout has no day
		return []terms.Op{terms.Month}
	}
	return []terms.Op{terms.Month, terms.Weekday, terms.Hour}
}

// IsConstantPart reports whether a learned term is a part of a date with one level, such as the hour of dates that have none.
func IsConstantPart(term terms.Term) bool {
	p, ok := term.(terms.Product)
	return ok && p.Shrunk && p.Size().Levels == 1 && p.Variables[0].Of.Op.OfDate()
}
