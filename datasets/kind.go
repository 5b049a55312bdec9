package datasets

import (
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
)

// A columnPlan has the first fields of a Column.
type columnPlan struct {
	Name         string
	Kind         Kind
	Layout, Unit string
	unnamed      bool

	whole       bool // its first cells have no fraction, so they may be codes
	fixed       bool // the user or a model gave the kind
	fixedLayout bool
	usual       string // a model's layout, which holds unless a date shows day and month to be swapped
	suffixed    bool   // its cells are numbers only because they share their Unit
	wasText     bool   // it was read as Text to the end, so the evidence is complete
}

// guess sets a column's kind and layout from its first cells.
func (c *columnPlan) guess(s *source.File, field int, conventions *parse.Conventions) {
	var t, compact evidence.Tally // the second takes 20240131 for a date
	var spellings []string
	c.whole = true
	s.Sampled(field, func(row int, cell string) {
		class := conventions.Classify(cell)
		if class > parse.MarkerCell && (class == parse.WordCell || len(spellings) > 0) {
			spellings = append(spellings, strings.Clone(cell))
		}
		c.whole = c.whole && !(class == parse.NumberCell && strings.ContainsAny(cell, ".,"))
		t.Cells[class]++
		if class == parse.DateCell {
			t.ObserveDate(row, cell)
		} else if class == parse.NumberCell && strings.HasSuffix(cell, "%") {
			c.Unit = "%"
		}
	})
	s.SampledTexts(field, func(row int, cell string) {
		if parse.IsCompactDate(cell) {
			compact.Cells[parse.DateCell]++
			compact.ObserveDate(row, cell)
		}
	})
	if n := compact.Cells[parse.DateCell]; n > 0 && 10*n >= 9*(t.Cells[parse.NumberCell]+t.Cells[parse.WordCell]) && t.Cells[parse.DateCell] == 0 {
		t = compact
	}
	c.become(kindOf(&t, [parse.Classes]int{}), &t, conventions)
	if c.Kind == Date {
		c.relayout(s, field, conventions)
	}
	slices.Sort(spellings)
	c.takeUnit(conventions.SharedUnit(slices.Compact(spellings)))
}

// takeUnit makes a column one of numbers with a suffix, if its cells share one.
func (c *columnPlan) takeUnit(unit string) {
	c.suffixed = unit != ""
	if c.suffixed {
		c.Kind, c.Unit = Number, unit
	}
}

// relayout takes the user's layout, if it reads one of the column's first dates.
func (c *columnPlan) relayout(s *source.File, field int, conventions *parse.Conventions) {
	s.Sampled(field, func(_ int, cell string) {
		if conventions.FitsLayout(cell) {
			c.Layout, c.fixedLayout = conventions.Layout, true
		}
	})
}

// expectDates takes a model's layout, unless the first dates have another: a spreadsheet changes it.
func (c *columnPlan) expectDates(layout string, s *source.File, field int, conventions *parse.Conventions) {
	var all, others evidence.Tally
	c.Layout, c.fixedLayout = layout, true
	s.Sampled(field, func(row int, cell string) {
		if conventions.Classify(cell) > parse.MarkerCell {
			all.ObserveDate(row, cell)
			if _, fits := parse.Date(layout, cell); !fits {
				others.ObserveDate(row, cell)
			}
		}
	})
	if others.Found().Date.Seen() {
		c.fixedLayout = false
		c.become(Date, &others, conventions)
	} else if all.Found().Swappable() {
		c.fixedLayout, c.usual = false, layout
	}
	c.relayout(s, field, conventions)
}

// become gives a column a kind, and a date the layout that the evidence allows. It reports
// whether that is a change.
func (c *columnPlan) become(kind Kind, t *evidence.Tally, conventions *parse.Conventions) bool {
	before, e := *c, t.Found()
	c.Kind = kind
	if kind != Number {
		c.Unit = ""
	} else if !c.fixed && e.Units[0].Unit == "%" {
		c.Unit = "%" // so the plain numbers before it need a second look
	}
	switch fits := parse.AllLayouts &^ e.Misfits; {
	case kind != Date:
		c.Layout, c.fixedLayout = "", false
	case c.fixedLayout:
	case c.usual != "" && (e.Swappable() || !e.Date.Seen()):
		c.Layout = c.usual
	case conventions.Layout != "" && (conventions.FitsLayout(e.Date.Cell) || e.Date.Seen() && fits&(parse.DayFirst|parse.MonthFirst) != 0):
		c.Layout, c.fixedLayout = conventions.Layout, true
	case e.Date.Seen() && fits != 0:
		c.Layout = fits.First()
	case e.Date.Seen():
		c.Layout = parse.AllLayouts.Fitting(e.Date.Cell).First()
	default:
		c.Layout = parse.ISOLayout
	}
	return c.Kind != before.Kind || c.Layout != before.Layout || c.Unit != before.Unit
}

// revise brings the columns into line with the evidence of a whole pass, and reports
// whether any must be read again.
func (p *plan) revise(tallies []evidence.Tally, dictionaries []*levels.Dictionary) (changed bool) {
	for i := range p.columns {
		c, t := &p.columns[i], &tallies[i]
		kind := c.Kind
		switch {
		case c.fixed || c.wasText:
		case kind == Text:
			kind, c.wasText = kindOf(t, dictionaries[i].Distinct), true
			c.takeUnit(p.Conventions.SharedUnit(dictionaries[i].Cells()))
			if c.suffixed {
				kind, changed = Number, true
			}
		case c.suffixed && t.Found().Stray.Seen(): // all its spellings must be seen
			kind = Text
		default:
			if kind = kindOf(t, [parse.Classes]int{}); kind == Text && c.Layout == parse.CompactLayout && !c.fixedLayout {
				kind = Number // which its dates are too
			}
		}
		changed = c.become(kind, t, p.Conventions) || changed
	}
	return changed
}

// kindOf returns the kind of column that the cells make. Numbers or dates with the odd word
// among them are not text: the word is a mistake to report. The counts of distinct
// spellings, where they are known, tell a measurement that is often "unknown" from a code.
func kindOf(t *evidence.Tally, distinct [parse.Classes]int) Kind {
	kind, main, rival := Number, parse.NumberCell, parse.DateCell
	if t.Cells[parse.DateCell] > t.Cells[parse.NumberCell] {
		kind, main, rival = Date, parse.DateCell, parse.NumberCell
	}
	values, others := t.Cells[main], t.Cells[rival]+t.Cells[parse.WordCell]
	switch {
	case others == 0, others == 1 && values > 1, 9*others <= values:
		return kind
	case distinct[main] > 12 && distinct[rival]+distinct[parse.WordCell] <= 3:
		return kind
	}
	return Text
}
