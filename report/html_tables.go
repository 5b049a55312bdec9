package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/report/internal/draw"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train"
)

// mostListed is the most columns or notes that a report lists.
const mostListed = 150

// coefficientSection is the summary's table of coefficients, with a drawing in each row.
func coefficientSection(r *train.Result) draw.Section {
	if len(r.Coefficients) == 0 {
		return draw.Section{}
	}
	byClass := splitByClass(r.Table())
	shown, omitted := chooseCoefficients(byClass)
	outputs, inferred := len(byClass), r.StandardErrors != nil && len(byClass) == 1
	table := &draw.Table{Class: "effects", Head: draw.Cells("", "effect")}
	switch {
	case inferred:
		table.Head = append(table.Head, draw.Cells("coefficient", "95% from", "to", "p-value")...)
	case outputs == 1:
		table.Head = append(table.Head, draw.Cell{Text: "coefficient"})
	case outputs <= mostOutputs:
		for k, class := range byClass {
			table.Head = append(table.Head, draw.Cell{Text: classHeading(class[0].Class, outputs), Swatch: draw.Colour(k)})
		}
	default:
		omitted = append(omitted, fmt.Sprintf("Each dot is one of the %s classes; --json lists the numbers.", words.Integer(outputs)))
	}

	effects := make([][]draw.Effect, len(shown))
	for i, j := range shown {
		row := draw.Cells(terminal.Cut(byClass[0][j].Name, 40), "")
		for _, class := range byClass[:min(outputs, mostListed)] {
			c := class[j]
			if outputs <= mostOutputs {
				row = append(row, draw.Cell{Text: estimate(c)})
			}
			if inferred {
				row = append(row, draw.Cells(errorCells(c)[1:]...)...)
			}
			if c.Term != "" && !c.Base {
				effects[i] = append(effects[i], draw.Effect{Value: c.Deviation * float64(c.Estimate), Low: c.Deviation * float64(c.Low), High: c.Deviation * float64(c.High)})
			}
		}
		table.Rows = append(table.Rows, row)
	}
	for i, strip := range draw.Strips(effects) {
		table.Rows[i][1] = strip
	}
	if r.StandardErrors == nil {
		omitted = append(omitted, "Intervals come with maximum-likelihood fits, such as least squares, that have no penalty.")
	} else if r.Errors != "" {
		omitted = append(omitted, "The errors are "+errorsName(&r.Summary)+".")
	}
	text := "The numbers are in the file's units" + scoreMeaning(r) + ". "
	if len(r.Model.Schema.Columns()) > 0 {
		text += "So that they can be compared, the dots of numeric columns and levels are per standard deviation. "
	}
	return draw.Section{Title: "The coefficients", Text: text + strings.Join(omitted, " "), Table: table}
}

// columnSection says what became of each column.
func columnSection(table *datasets.Table, r *train.Result) draw.Section {
	parts := map[string]string{}
	indices, standardised := 0, false
	for _, term := range r.Model.Schema.Terms {
		for _, c := range term.Columns() {
			parts[c.Name] = strings.TrimSpace(parts[c.Name] + " " + treatment(term))
		}
		switch term := term.(type) {
		case terms.Entries:
			indices = len(term.Indices)
		case terms.Number:
			standardised = true
		}
	}
	for _, role := range rolesOf(r) {
		parts[role.column] = strings.TrimSpace(role.part + " " + parts[role.column])
	}
	section := draw.Section{Title: "The columns", Table: &draw.Table{Class: "prose", Left: 3, Head: draw.Cells("column", "kind", "what was done")}}
	switch {
	case !standardised:
	case diagnosis.Of(r).OwnUnits:
		section.Text = "The penalty sees each number in the file's own units."
	case !r.Intercept:
		section.Text = "The fit sees each number divided by its standard deviation in the training rows."
	default:
		section.Text = "The fit sees each number less its mean, and divided by its standard deviation, in the training rows."
	}
	add := func(cells ...string) { section.Table.Rows = append(section.Table.Rows, draw.Cells(cells...)) }
	for j, c := range table.Columns() {
		if j == mostListed {
			section.Text += fmt.Sprintf(" These are the first %d of %s columns.", mostListed, words.Integer(len(table.Columns())))
			break
		}
		part := parts[c.Name]
		if part == "" {
			part = "Left out: " + cmp.Or(table.Unfit(j), "by the command's flags") + "."
		}
		add(terminal.Cut(c.Name, 60), string(c.Kind), part)
	}
	if indices > 0 {
		add(words.Counted(indices, "LIBSVM index", "LIBSVM indices"), "sparse", "Used as they are.")
	}
	return section
}

// A role is what a column does other than predict.
type role struct{ column, part string }

func rolesOf(r *train.Result) []role {
	roles := []role{
		{r.Target, strings.TrimSpace("The target. " + classesSentence(r.Classes))},
		{r.Weights, "Weighs the rows."}, {r.Frequency, "Counts the rows."},
		{r.Model.Offset, "Added to the score."}, {r.Model.Exposure, "Its log is added to the score."},
		{r.Group, "Keeps rows on one side of every split."}, {r.Time, "Orders the splits."},
	}
	for _, c := range r.Model.Computed.Of.Columns() {
		roles = append(roles, role{c.Name, "Part of the offset."})
	}
	for column := range r.Clusters {
		roles = append(roles, role{column, "Clusters the errors."})
	}
	return roles
}

func treatment(term terms.Term) string {
	switch term := term.(type) {
	case terms.Number:
		return numberTreatment(term)
	case terms.Embedding:
		if term.Of.Op != "" {
			return fmt.Sprintf("So is its %s.", strings.ToLower(string(term.Of.Op)))
		}
		return fmt.Sprintf("Embedded by %s, each straight between %s.", words.Count(term.Size().Dense, "curve"), words.Count(len(term.Knots), "knot"))
	case terms.LevelEmbedding:
		return fmt.Sprintf("Each of %s is embedded as %d numbers.", words.Count(len(term.Values), "level"), term.Size().Dense)
	case terms.Category:
		text := fmt.Sprintf("An indicator for each of %s: %s.", words.Count(len(term.Levels), "level"), words.QuoteList(term.Levels, 4))
		if term.Baseline {
			text += " The first is the base, and has none."
		}
		return text
	}
	return fmt.Sprintf("Part of the term %s.", words.Quote(term.Name()))
}

func numberTreatment(f terms.Number) string {
	mean, text := amount(train.Number(f.Mean)), "Mean %s, standard deviation %s."
	if f.Date {
		mean, text = draw.Day(f.Mean), "Turned into days since 1970. Mean %s, standard deviation %s days."
	}
	if f.Indicator {
		text += " Gaps get the mean, and an indicator of their own."
	}
	return fmt.Sprintf(text, mean, amount(train.Number(f.Deviation)))
}
