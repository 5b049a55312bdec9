package datasets

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/storage"
)

// A plan says how to read each column. It is guessed from the first rows, and revised if
// the whole file says otherwise.
type plan struct {
	ctx         context.Context
	opts        Options
	conventions *conventions
	separator   byte
	threads     int
	memory      int64           // for the table and its users
	batchBytes  int64           // the most that the rows of a columnar file's chunk may take
	expected    map[string]bool // the folded names in Options.Expect

	first   string // the name of the first file, which sets the columns
	sparse  bool
	columns []columnPlan
	unread  []string
	widths  map[*input]int  // where a late row filled more fields than the first ones
	marks   map[*input]byte // where a late row settled the decimal mark

	endsInSums bool // the one file's last row has proved to be its totals
}

// A columnPlan has the first fields of a Column.
type columnPlan struct {
	Name         string
	Kind         Kind
	Layout, Unit string
	unnamed      bool

	whole       bool // its first cells have no fraction, so they may be codes
	fixed       bool // the user or a model gave the kind
	fixedLayout bool
	wasText     bool // it was read as Text to the end, so the evidence is complete
}

func newPlan(ctx context.Context, opts Options) (*plan, error) {
	p := &plan{
		ctx: ctx, opts: opts, threads: cmp.Or(max(opts.Threads, 0), runtime.GOMAXPROCS(0)),
		expected: map[string]bool{}, widths: map[*input]int{}, marks: map[*input]byte{},
	}
	p.memory = cmp.Or(opts.Memory, storage.DefaultMemory())
	p.batchBytes = storage.Spare(p.memory) / 3
	for _, c := range opts.Expect {
		if c.Kind != Number && c.Kind != Date && c.Kind != Text {
			return nil, fmt.Errorf("datasets: expected column %q has the unknown kind %q", c.Name, c.Kind)
		}
		p.expected[foldName(c.Name)] = true
	}
	if opts.Memory < 0 {
		return nil, fmt.Errorf("--memory %d is negative", opts.Memory)
	}
	if opts.Skip < 0 {
		return nil, fmt.Errorf("--skip %d is negative", opts.Skip)
	}
	if opts.Decimal != "" && opts.Decimal != "." && opts.Decimal != "," {
		return nil, fmt.Errorf(`--decimal %s is neither "." nor ","`, quote(opts.Decimal))
	}
	var err error
	if p.separator, err = parseSeparator(opts.Separator); err != nil {
		return nil, err
	}
	p.conventions, err = newConventions(&opts)
	return p, err
}

// expectsNoHeader reports whether the model was trained on a file without a header.
func (p *plan) expectsNoHeader() bool {
	return len(p.expected) > 0 && !slices.ContainsFunc(p.opts.Expect, func(c Column) bool {
		_, err := strconv.Atoi(strings.TrimPrefix(c.Name, "col"))
		return err != nil || !strings.HasPrefix(c.Name, "col")
	})
}

// open opens an input and matches its columns to the plan's, which the first input sets.
func (p *plan) open(in *input) (*source, error) {
	s, err := p.openSource(in)
	if err != nil {
		return nil, err
	}
	s.width = max(s.width, p.widths[in], s.sample.widest)
	if p.first == "" {
		err = p.chooseColumns(s)
	}
	if err == nil {
		err = p.match(s)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	p.guessMark(s, in)
	s.sample, s.index = grid{}, nil // large in a wide file, and of no more use
	return s, nil
}

// widen starts afresh, with columns that seemed to be only trailing separators.
func (p *plan) widen(in *input, width int) error {
	p.widths[in], p.first = width, ""
	return errReplanned
}

// chooseColumns sets the columns from the first file.
func (p *plan) chooseColumns(s *source) error {
	p.first, p.sparse, p.columns, p.unread = s.name, s.sparse, nil, nil
	given := map[int]Column{}
	for _, name := range p.opts.Categorical {
		field, err := s.index.find(name)
		if err != nil && len(p.expected) == 0 {
			return err
		} else if len(p.expected) == 0 {
			given[field] = Column{Kind: Text}
		}
	}
	for _, c := range p.opts.Expect {
		for _, field := range s.index.candidates(c.Name) {
			given[field], s.width = c, max(s.width, field+1)
		}
	}
	p.columns = make([]columnPlan, 0, cmp.Or(len(p.opts.Expect), s.width))
	for field, name := range s.names[:s.width] {
		model, fixed := given[field]
		if !fixed && len(p.opts.Expect) > 0 {
			p.unread = append(p.unread, name)
			continue
		}
		c := columnPlan{Name: name, Kind: model.Kind, Unit: model.Unit, unnamed: s.blank[field], fixed: fixed || s.sparse}
		switch {
		case model.Kind == Date:
			c.Layout, c.fixedLayout = cmp.Or(model.Layout, isoLayout), true
			c.relayout(s, field, p.conventions)
		case !fixed && s.sparse:
			c.Kind = Number
		case !fixed && s.isTyped(field) && p.conventions.layout == "":
			c.become(Kind(s.columnar.Fields[field].Kind), new(tally), p.conventions)
		case !fixed:
			c.guess(s, field, p.conventions)
		}
		p.columns = append(p.columns, c)
	}
	return nil
}

// match finds the plan's columns in a file.
func (p *plan) match(s *source) error {
	if s.sparse != p.sparse {
		return fmt.Errorf("%s and %s cannot be one table, as only one is a LIBSVM file", p.first, s.name)
	}
	s.fields = make([]int, 0, len(p.columns))
	for _, c := range p.columns {
		field, err := s.index.find(c.Name)
		if err != nil {
			return fmt.Errorf("%w (the files of one table need the columns of %s)", err, p.first)
		}
		s.fields, s.width = append(s.fields, field), max(s.width, field+1)
	}
	for field := 0; field < s.width && s.width > len(s.fields) && len(p.expected) == 0; field++ {
		if !slices.Contains(s.fields, field) {
			return fmt.Errorf("%s: column %q is not in %s; the files of one table need the same columns", s.name, s.names[field], p.first)
		}
	}
	for _, name := range p.opts.Keep {
		field, err := s.index.find(name)
		if err != nil {
			return err
		}
		s.kept, s.width = append(s.kept, field), max(s.width, field+1)
	}
	return nil
}

// sampled calls f with the first cells of a column.
func (s *source) sampled(field int, f func(row int, cell string)) {
	if s.columnar != nil {
		s.columnar.sampled(field, f)
		return
	}
	g := &s.sample
	for row := range g.rows {
		if row == sampleRows(int(g.fields[0])) {
			return
		}
		if field < int(g.fields[row]) {
			f(row, g.cell(row, field))
		}
	}
}

// guess sets a column's kind and layout from its first cells.
func (c *columnPlan) guess(s *source, field int, conventions *conventions) {
	var t tally
	c.whole = true
	s.sampled(field, func(row int, cell string) {
		class := conventions.classify(cell)
		c.whole = c.whole && !(class == numberCell && strings.ContainsAny(cell, ".,"))
		if t.cells[class]++; class == dateCell {
			t.weighDate(row, cell)
		} else if class == numberCell && strings.HasSuffix(cell, "%") {
			c.Unit = "%"
		}
	})
	c.become(t.kind([classes]int{}), &t, conventions)
	if c.Kind == Date {
		c.relayout(s, field, conventions)
	}
}

// relayout takes the user's layout, if it reads one of the column's first dates.
func (c *columnPlan) relayout(s *source, field int, conventions *conventions) {
	s.sampled(field, func(_ int, cell string) {
		if conventions.fitsLayout(cell) {
			c.Layout, c.fixedLayout = conventions.layout, true
		}
	})
}

// become gives a column a kind, and a date the layout that the evidence allows. It reports
// whether that is a change.
func (c *columnPlan) become(kind Kind, t *tally, conventions *conventions) bool {
	before, e := *c, t.found()
	if c.Kind = kind; kind != Number {
		c.Unit = ""
	} else if !c.fixed && e.units[0].unit == "%" {
		c.Unit = "%" // so the plain numbers before it need a second look
	}
	switch fits := allLayouts &^ e.misfits; {
	case kind != Date:
		c.Layout, c.fixedLayout = "", false
	case c.fixedLayout:
	case conventions.layout != "" && (conventions.fitsLayout(e.date.cell) || e.date.seen() && fits&(dayFirst|monthFirst) != 0):
		c.Layout, c.fixedLayout = conventions.layout, true
	case e.date.seen() && fits != 0:
		c.Layout = fits.first()
	case e.date.seen():
		c.Layout = allLayouts.fitting(e.date.cell).first()
	default:
		c.Layout = isoLayout
	}
	return c.Kind != before.Kind || c.Layout != before.Layout || c.Unit != before.Unit
}

// revise brings the columns into line with the evidence of a whole pass, and reports
// whether any must be read again.
func (p *plan) revise(tallies []tally, dictionaries []*dictionary) (changed bool) {
	for i := range p.columns {
		c, t := &p.columns[i], &tallies[i]
		kind := c.Kind
		switch {
		case c.fixed || c.wasText:
		case kind == Text:
			kind, c.wasText = t.kind(dictionaries[i].distinct), true
		default:
			kind = t.kind([classes]int{})
		}
		changed = c.become(kind, t, p.conventions) || changed
	}
	return changed
}
