package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/terminal"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train"
)

const (
	mostCoefficients = 40 // that are listed
	mostOutputs      = 7  // that fit side by side
	listsThemAll     = "train show MODEL --coefficients lists them all."
)

func (p *page) coefficients(r *train.Result) {
	if len(r.Coefficients) == 0 {
		return
	}
	p.Section("Coefficients, in the file's units" + scoreMeaning(r))
	if outputs := len(r.Coefficients[0].Values); outputs > mostOutputs {
		p.Say(fmt.Sprintf("There are %s for each of %s classes; %s", words.Integer(len(r.Coefficients)), words.Integer(outputs), listsThemAll))
		return
	}
	byClass := splitByClass(r.Table())
	shown, omitted := chooseCoefficients(byClass)
	rows := coefficientRows(r, byClass, shown)
	for _, row := range rows {
		row[0] = terminal.Cut(row[0], 40)
	}
	p.Table(1, rows)
	p.Say(omitted...)
}

// splitByClass returns each class's part of a table. They list the same inputs.
func splitByClass(table []train.Coefficient) [][]train.Coefficient {
	each := slices.IndexFunc(table, func(c train.Coefficient) bool { return c.Class != table[0].Class })
	if each < 0 {
		return [][]train.Coefficient{table}
	}
	return slices.Collect(slices.Chunk(table, each))
}

// coefficientRows has the classes side by side, or one below another if they have errors.
func coefficientRows(r *train.Result, byClass [][]train.Coefficient, shown []int) (rows [][]string) {
	if r.StandardErrors == nil {
		rows = [][]string{{""}}
		for _, j := range shown {
			rows = append(rows, []string{byClass[0][j].Name})
		}
		for _, class := range byClass {
			rows[0] = append(rows[0], cmp.Or(classHeading(class[0].Class, len(byClass)), "coefficient"))
			for i, j := range shown {
				rows[i+1] = append(rows[i+1], estimate(class[j]))
			}
		}
		return rows
	}
	for _, class := range byClass {
		rows = append(rows, []string{class[0].Class, "coefficient", "std. error", "95% from", "to", "p-value"})
		for _, j := range shown {
			rows = append(rows, append([]string{class[j].Name, estimate(class[j])}, errorCells(class[j])...))
		}
	}
	return rows
}

// errorCells returns a coefficient's error, interval and p-value.
func errorCells(c train.Coefficient) []string {
	if c.Base {
		return make([]string, 4)
	}
	return []string{words.Significant(c.StandardError, 4), words.Significant(c.Low, 4), words.Significant(c.High, 4), pValue(c.P)}
}

func estimate(c train.Coefficient) string {
	if c.Base {
		return "base"
	}
	return words.Significant(c.Estimate, 5)
}

// scoreMeaning says what scale the score is on, unless that is the target's own.
func scoreMeaning(r *train.Result) string {
	s := &r.Summary
	switch scale := family.Describe(r.Model.Loss).Scale; {
	case r.Model.Transform != "":
		return ", on " + r.Model.Transform.Name(r.Target)
	case s.BaseClass != "":
		return ", on the log odds against " + words.Quote(s.BaseClass)
	case scale == "":
		return ""
	case len(s.Classes) == 2:
		return ", on " + scale + " of " + words.Quote(s.Classes[1])
	default:
		return ", on " + scale
	}
}

func pValue(p train.Number) string {
	if p < 1e-4 {
		return "<0.0001"
	}
	return share(p)
}

// A group is coefficients that are listed together or not at all: a column's levels, or any other alone.
type group struct {
	first, count int
	effect       float64 // on the score, for its inputs' spread
}

func groupCoefficients(byClass [][]train.Coefficient) (groups []group) {
	for j, c := range byClass[0] {
		if previous := byClass[0][max(j-1, 0)]; j == 0 || !c.Level || !previous.Level || previous.Term != c.Term {
			groups = append(groups, group{first: j})
		}
		g, largest := &groups[len(groups)-1], 0.0
		for _, class := range byClass {
			largest = max(largest, math.Abs(float64(class[j].Estimate)))
		}
		g.count, g.effect = g.count+1, math.Hypot(g.effect, largest*c.Deviation)
		if c.Term == "" {
			g.effect = math.Inf(1)
		}
	}
	return groups
}

// chooseCoefficients returns the positions of those to list, and says what it left out.
func chooseCoefficients(byClass [][]train.Coefficient) (shown []int, omitted []string) {
	table, groups := byClass[0], groupCoefficients(byClass)
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.effect, a.effect) })
	var zeros, omissions, singles int
	var columns, bases []string
	for _, g := range groups {
		first := table[g.first]
		switch {
		case len(table) > mostCoefficients && g.effect == 0:
			zeros += g.count
		case len(shown)+g.count <= mostCoefficients:
			for j := range g.count {
				shown = append(shown, g.first+j)
			}
			continue
		case first.Level:
			omissions, columns = omissions+g.count, append(columns, first.Term)
		default:
			omissions, singles = omissions+1, singles+1
		}
		if first.Base {
			bases = append(bases, first.Name)
		}
	}
	if omissions > 0 {
		omitted = append(omitted, words.Counted(omissions, "more is", "more are")+" left out for room; "+listsThemAll)
	}
	if columns != nil {
		omitted = append(omitted, "Those include all the levels of "+words.QuoteList(columns, 6)+", whatever their effects.")
	}
	if singles > 0 {
		omitted = append(omitted, "Levels aside, those listed move the score most for their spread.")
	}
	if bases != nil {
		omitted = append(omitted, "The base levels left out are "+words.QuoteList(bases, len(bases))+".")
	}
	if zeros > 0 {
		omitted = append(omitted, words.Counted(zeros, "more is zero.", "more are zero."))
	}
	slices.Sort(shown)
	return shown, omitted
}
