package datasets

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/words"
)

// addFaults gives the table its places, and each column the error of its first faulty cell.
func (b *builder) addFaults(t *Table) {
	t.places = b.places
	for i := range t.columns {
		if c, e := &t.columns[i], b.tallies[i].More; c.Kind != Text && e != nil {
			c.Unit = cmp.Or(c.Unit, e.Units[0].Unit)
			if at, fault := b.plan.columns[i].fault(e); at.Seen() {
				c.Err = fmt.Errorf("%s: column %q: %s %s", t.Locate(at.Row), c.Name, words.Quote(at.Cell), fault)
			}
		}
	}
}

// fault returns the cell that makes a Number or Date column unusable, if any, and what is wrong with it.
func (c *columnPlan) fault(e *evidence.Details) (evidence.Example, string) {
	fits := parse.AllLayouts &^ e.Misfits
	switch twoWay := cmp.Or(e.TwoWay[:]...); {
	case e.Stray.Seen():
		return e.Stray, c.strayFault(e.Stray.Cell)
	case c.Kind == Date && !c.fixedLayout && c.usual == "" && e.Swappable():
		spell := strings.NewReplacer("2006", "YYYY", "06", "YY", "2", "DD", "1", "MM").Replace
		return e.Date, fmt.Sprintf("could have the day or the month first; say which with --date-format %s or --date-format %s",
			spell((fits & parse.DayFirst).First()), spell((fits & parse.MonthFirst).First()))
	case twoWay.Seen():
		return twoWay, "could have a decimal mark or a thousands separator; name the decimal mark with --decimal . or --decimal ,"
	case c.fixed && c.Unit != "" && e.Units[0].Seen() && !parse.SameUnit(e.Units[0].Unit, c.Unit):
		return e.Units[0], fmt.Sprintf("is not in %s, as the training rows were; convert it", words.Quote(c.Unit))
	case c.fixed && c.Unit == "" && e.Units[0].Unit == format.Hours:
		return e.Units[0], "is a time, and the training rows had plain numbers; convert it, or train again"
	}
	return e.Units[1], fmt.Sprintf("is in another unit than %s; convert it, or read the column as text with --categorical", words.Quote(e.Units[0].Cell))
}

func (c *columnPlan) strayFault(cell string) string {
	advice := "correct it, mark it as missing with --na, or read the column as text with --categorical"
	if c.fixed {
		advice = "correct it, or mark it as missing with --na"
	}
	n, _ := parse.Number(cell, '.')
	switch {
	case c.Kind == Date && parse.AllLayouts.Fitting(cell) != 0:
		return "is not a date like " + parse.ExampleDate(c.Layout) + "; correct it, or give the layout with --date-format"
	case c.Kind == Date:
		return "is not a date; " + advice
	case math.IsInf(n.Value, 0):
		return "is infinite; correct it, or mark it as missing with --na"
	case parse.IsChoices(cell):
		return "could be a list or have a decimal comma; read the column as text with --categorical, or pass --decimal ,"
	case parse.IsNumber(cell):
		return "has another decimal mark than the rest of the file; correct it, or name the mark with --decimal"
	}
	return "is not a number; " + advice
}
