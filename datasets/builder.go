package datasets

import (
	"fmt"

	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/storage"
)

// A builder gathers one table: all the files for Read, or one chunk for Scan.
type builder struct {
	plan         *plan
	columns      []Column
	store        *storage.Writer
	dictionaries []*levels.Dictionary // by column, for those of Text
	tallies      []evidence.Tally
	kept         [][]string
	places       []source.Place
	spans        []storage.Span // those reserved last
	otherRows    int            // in the shares of other ranks
}

// newBuilder starts a table. Given the one before it in a scan, it reuses what that has learned.
func newBuilder(p *plan, previous *builder) *builder {
	n := len(p.columns)
	b := &builder{
		plan: p, columns: make([]Column, n), dictionaries: make([]*levels.Dictionary, n),
		kept: make([][]string, len(p.opts.Keep)),
	}
	for i, c := range p.columns {
		b.columns[i] = Column{Name: c.Name, Kind: c.Kind, Layout: c.Layout, Unit: c.Unit, unnamed: c.unnamed}
		switch {
		case c.Kind != Text:
		case previous != nil && !previous.dictionaries[i].HalfFull():
			b.dictionaries[i] = previous.dictionaries[i]
		default:
			b.dictionaries[i] = levels.NewDictionary(p.Conventions, c.fixed)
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
			b.store.AddSparse(span, &w.Sparse.Sparse)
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
			c.Gaps, c.padding = t.Gaps, t.Found().Padding
			continue
		}
		var final []int32
		if d.Full.Load() {
			c.Levels, final, c.unfit = []string{Missing}, make([]int32, 1+len(d.Entries)), unfitLevels
			c.Err = fmt.Errorf("%s: column %q has %s", name, c.Name, d.Excess())
		} else {
			c.Levels, final = d.Levels(b.usedCodes(c, d))
			rows := b.store.Rows() + b.otherRows
			c.unfit = unfitText(c.Levels, rows-t.Cells[parse.BlankCell], rows)
		}
		finals = append(finals, final)
	}
	t := newTable(name, b.columns, b.store, finals, threads)
	t.unread, t.kept, t.spelling.NA = b.plan.unread, b.kept, b.plan.Conventions.Markers
	return t
}

// newTable finishes a store, whose text columns have the given final codes.
func newTable(name string, columns []Column, store *storage.Writer, finals [][]int32, threads int) *Table {
	return &Table{blocks: store.Finish(finals, threads).Handle(), name: name, columns: columns, sparse: store.Indices.List()}
}

// usedCodes returns which of a dictionary's codes are in a column, or nil if all are.
func (b *builder) usedCodes(c *Column, d *levels.Dictionary) []bool {
	if len(d.Order) == 0 { // no earlier table has had it
		return nil
	}
	used := make([]bool, len(d.Entries))
	for _, span := range b.spans {
		for _, code := range span.Codes(c) {
			used[code] = true
		}
	}
	return used
}
