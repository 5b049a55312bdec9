package screen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/datasets"
)

// mostCategories is the most values that categories suit even where they lie on a curve: enough for
// the hours of a day.
const mostCategories = 25

// findCodes notes a feature of whole numbers that may be the names of categories.
func (s *screen) findCodes(c *datasets.Column, use quantity) error {
	codes := codesOf(s.cells[c])
	if codes == nil {
		return nil
	}
	suspect := func(weight float64, sign string) {
		s.categories = append(s.categories, finding{c.Name, weight, fmt.Sprintf(
			"%q is taken as a quantity, but %s; if it is a code, name it in --categorical.", c.Name, sign)})
	}
	if sign := signOfCodes(c, codes); sign != "" {
		suspect(1, sign)
		return nil
	}
	few := len(codes) <= mostCategories
	if !s.complete || few && !use.straight || len(codes) > len(s.rows)/2 {
		return nil
	}
	residuals, err := s.residuals()
	if err != nil || s.fitsExactly(residuals) {
		return err
	}
	const worthwhile = 0.1
	if few {
		if share := lackOfFit(s.cells[c], codes, residuals, offTheLine); share > worthwhile {
			s.categories = append(s.categories, finding{c.Name, share, fmt.Sprintf(
				"%q has a few whole numbers that do not act in a line, and would predict better as categories; name it in --categorical.", c.Name)})
		}
	} else if share := lackOfFit(s.withoutRuns(s.cells[c]), codes, residuals, betweenNeighbours); share > worthwhile {
		suspect(share, "each of its numbers has an effect unlike that of the next")
	}
	return nil
}

// withoutRuns blanks each cell that repeats the one before, unless the sample has most of the rows. A
// stretch of a sorted file has few of a quantity's values, in rows that are alike in other ways too.
func (s *screen) withoutRuns(cells []float64) []float64 {
	kept := slices.Clone(cells)
	for i := 1; i < len(cells) && len(cells) < s.Rows.Total()/2; i++ {
		if cells[i] == cells[i-1] {
			kept[i] = math.NaN()
		}
	}
	return kept
}

// codesOf returns the distinct cells in order, if they are whole numbers, and more than two.
func codesOf(cells []float64) []float64 {
	if slices.ContainsFunc(cells, func(v float64) bool { return v > math.Floor(v) }) {
		return nil
	}
	codes := slices.DeleteFunc(slices.Clone(cells), math.IsNaN)
	slices.Sort(codes)
	if codes = slices.Compact(codes); len(codes) <= 2 {
		return nil
	}
	return codes
}

// signOfCodes says what marks a column's numbers as codes whatever their effect, if anything does.
func signOfCodes(c *datasets.Column, codes []float64) string {
	const datePart = 2 // digits, to which months and minutes are padded too
	if least := c.Label(codes[0]); least[0] == '0' && len(least) > datePart {
		return "has leading zeros, as in " + least
	}
	if name := strings.ToLower(c.Name); c.NamedAsID() || strings.HasSuffix(name, "code") || strings.HasSuffix(name, "zip") {
		return "its name suggests otherwise"
	}
	return ""
}

// fitsExactly reports whether a regression's residuals are only rounding, whose patterns mean nothing.
func (s *screen) fitsExactly(residuals [][]float64) bool {
	return s.Model.Classes == nil && !slices.ContainsFunc(residuals[0], func(r float64) bool { return math.Abs(r) > 1e-6*s.Deviation })
}

// findResiduals returns the target less its prediction in each row of the sample: for each class if the
// model gives probabilities, and nil if it gives only classes.
func (s *screen) findResiduals() ([][]float64, error) {
	table, err := s.table(s.columns)
	if err != nil {
		return nil, err
	}
	predicted, err := s.Model.Predict(s.Rows.Context, table)
	if err != nil || s.Model.Classes != nil && predicted.Probabilities(0) == nil {
		return nil, err
	}
	residuals := make([][]float64, max(1, len(s.Model.Classes)))
	for row, y := range s.cells[s.Target] {
		if s.Model.Classes == nil {
			residuals[0] = append(residuals[0], y-predicted.Values[row])
			continue
		}
		label := s.Target.Label(y)
		if s.Target.Kind == datasets.Text {
			label = s.Target.Levels[int(y)]
		}
		for class, p := range predicted.Probabilities(row) {
			if s.Model.Classes[class] == label {
				p--
			}
			residuals[class] = append(residuals[class], -p)
		}
	}
	return residuals, nil
}
