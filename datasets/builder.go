package datasets

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/descent/descent/internal/storage"
)

// A builder gathers one table: all the files for Read, or one chunk for Scan.
type builder struct {
	plan         *plan
	columns      []Column
	store        *storage.Writer
	dictionaries []*dictionary // by column, for those of Text
	tallies      []tally
	kept         [][]string
	places       []place
	spans        []storage.Span // those reserved last
	otherRows    int            // in the shares of other ranks
}

// newBuilder starts a table. Given the one before it in a scan, it reuses what that has learned.
func newBuilder(p *plan, previous *builder) *builder {
	n := len(p.columns)
	b := &builder{
		plan: p, columns: make([]Column, n), dictionaries: make([]*dictionary, n),
		tallies: make([]tally, n), kept: make([][]string, len(p.opts.Keep)),
	}
	for i, c := range p.columns {
		switch b.columns[i] = c.Column; {
		case c.Kind != Text:
		case previous != nil && !previous.dictionaries[i].worn():
			b.dictionaries[i] = previous.dictionaries[i]
		default:
			b.dictionaries[i] = newDictionary(p.conventions, c.fixed)
		}
	}
	b.store = newStore(b.columns, p.sparse)
	return b
}

// newStore returns a writer of blocks for the columns, and gives each its slot.
func newStore(columns []Column, sparse bool) *storage.Writer {
	layout := storage.Layout{Sparse: sparse}
	for i := range columns {
		columns[i].slot = layout.Add(columns[i].Kind == Text)
	}
	return storage.NewWriter(layout)
}

// reserve does the part of adding a worker's rows that must be done in order.
func (b *builder) reserve(w *worker, last bool) []storage.Span {
	w.keep(b.kept)
	b.spans = b.store.Reserve(w.count(), last)
	if b.plan.sparse {
		for _, span := range b.spans {
			b.store.AddSparse(span, &w.sparse.Sparse)
		}
	}
	return b.spans
}

// fill does the rest.
func (b *builder) fill(w *worker, spans []storage.Span) error {
	if err := w.convert(spans, b); err != nil {
		return err
	}
	for _, span := range spans {
		b.store.Commit(span)
	}
	return nil
}

// finish sorts the levels and returns the table, as yet without its places and faults.
func (b *builder) finish(name string, threads int) *Table {
	var finals [][]int32
	for i, d := range b.dictionaries {
		c, t := &b.columns[i], &b.tallies[i]
		if d == nil {
			c.Gaps = t.gaps
			continue
		}
		var final []int32
		if d.full.Load() {
			c.Levels, c.unfit = []string{Missing}, unfitLevels
			c.Err = fmt.Errorf("%s: column %q has %s", name, c.Name, d.excess())
		} else {
			c.Levels, final = d.levels(b.usedCodes(c, d))
			rows := b.store.Rows() + b.otherRows
			c.unfit = unfitText(c.Levels, rows-t.cells[blankCell], rows)
		}
		finals = append(finals, final)
	}
	t := newTable(name, b.columns, b.store, finals, threads)
	t.unread, t.kept, t.spelling.NA = b.plan.unread, b.kept, b.plan.conventions.markers
	return t
}

// newTable finishes a store, whose text columns have the given final codes.
func newTable(name string, columns []Column, store *storage.Writer, finals [][]int32, threads int) *Table {
	return &Table{blocks: store.Finish(finals, threads).Handle(), name: name, columns: columns, sparse: store.Indices.List()}
}

// usedCodes returns which of a dictionary's codes are in a column, or nil if all are.
func (b *builder) usedCodes(c *Column, d *dictionary) []bool {
	if len(d.order) == 0 { // no earlier table has had it
		return nil
	}
	used := make([]bool, len(d.entries))
	for _, span := range b.spans {
		for _, code := range span.Codes(c) {
			used[code] = true
		}
	}
	return used
}

// blame gives the table its places, and each column the error of its first faulty cell.
func (b *builder) blame(t *Table) {
	t.places = b.places
	for i := range t.columns {
		if c := &t.columns[i]; c.Kind != Text {
			c.Unit = cmp.Or(c.Unit, b.tallies[i].units[0].unit)
			if at, fault := b.plan.columns[i].fault(&b.tallies[i]); at.seen() {
				c.Err = fmt.Errorf("%s: column %q: %s %s", t.Locate(at.row), c.Name, quote(at.cell), fault)
			}
		}
	}
}

// fault returns the cell that makes a Number or Date column unusable, and what is wrong with it.
func (c *columnPlan) fault(t *tally) (sighting, string) {
	fits := allLayouts &^ t.misfits
	switch {
	case t.stray.seen():
		return t.stray, c.strayFault(t.stray.cell)
	case c.Kind == Date && !c.fixedLayout && fits&dayFirst != 0 && fits&monthFirst != 0:
		spell := strings.NewReplacer("2006", "YYYY", "06", "YY", "2", "DD", "1", "MM").Replace
		return t.date, fmt.Sprintf("could have the day or the month first; say which with --date-format %s or --date-format %s",
			spell((fits & dayFirst).first()), spell((fits & monthFirst).first()))
	case t.twoWay.seen():
		return t.twoWay, "could have a decimal mark or a thousands separator; name the decimal mark with --decimal . or --decimal ,"
	case c.fixed && c.Unit != "" && t.units[0].seen() && t.units[0].unit != c.Unit:
		return t.units[0], fmt.Sprintf("is not in %s, as the training rows were; convert it", quote(c.Unit))
	}
	return t.units[1], fmt.Sprintf("is in another unit than %s; convert it, or read the column as text with --categorical", quote(t.units[0].cell))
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
