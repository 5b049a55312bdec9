package datasets

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// blame gives the table its places, and each column the error of its first faulty cell.
func (b *builder) blame(t *Table) {
	t.places = b.places
	for i := range t.columns {
		if c, e := &t.columns[i], b.tallies[i].more; c.Kind != Text && e != nil {
			c.Unit = cmp.Or(c.Unit, e.units[0].unit)
			if at, fault := b.plan.columns[i].fault(e); at.seen() {
				c.Err = fmt.Errorf("%s: column %q: %s %s", t.Locate(at.row), c.Name, quote(at.cell), fault)
			}
		}
	}
}

// fault returns the cell that makes a Number or Date column unusable, if any, and what is wrong with it.
func (c *columnPlan) fault(e *evidence) (sighting, string) {
	fits := allLayouts &^ e.misfits
	switch twoWay := cmp.Or(e.twoWay[:]...); {
	case e.stray.seen():
		return e.stray, c.strayFault(e.stray.cell)
	case c.Kind == Date && !c.fixedLayout && fits&dayFirst != 0 && fits&monthFirst != 0:
		spell := strings.NewReplacer("2006", "YYYY", "06", "YY", "2", "DD", "1", "MM").Replace
		return e.date, fmt.Sprintf("could have the day or the month first; say which with --date-format %s or --date-format %s",
			spell((fits & dayFirst).first()), spell((fits & monthFirst).first()))
	case twoWay.seen():
		return twoWay, "could have a decimal mark or a thousands separator; name the decimal mark with --decimal . or --decimal ,"
	case c.fixed && c.Unit != "" && e.units[0].seen() && e.units[0].unit != c.Unit:
		return e.units[0], fmt.Sprintf("is not in %s, as the training rows were; convert it", quote(c.Unit))
	}
	return e.units[1], fmt.Sprintf("is in another unit than %s; convert it, or read the column as text with --categorical", quote(e.units[0].cell))
}

func (c *columnPlan) strayFault(cell string) string {
	advice := "correct it, mark it as missing with --na, or read the column as text with --categorical"
	if c.fixed {
		advice = "correct it, or mark it as missing with --na"
	}
	n, _ := parseNumber(cell, '.')
	switch {
	case c.Kind == Date && allLayouts.fitting(cell) != 0:
		return "is not a date like " + exampleDate(c.Layout) + "; correct it, or give the layout with --date-format"
	case c.Kind == Date:
		return "is not a date; " + advice
	case math.IsInf(n.value, 0):
		return "is infinite; correct it, or mark it as missing with --na"
	case isNumber(cell):
		return "has another decimal mark than the rest of the file; correct it, or name the mark with --decimal"
	}
	return "is not a number; " + advice
}
