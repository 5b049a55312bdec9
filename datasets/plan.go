package datasets

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/sniff"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/internal/words"
)

// A plan says how to read each column. It is guessed from the first rows, and revised if
// the whole file says otherwise.
type plan struct {
	source.Settings
	opts       Options
	threads    int
	batchBytes int64 // the most that the rows of a columnar file's chunk may take

	first   string // the name of the first file, which sets the columns
	sparse  bool
	columns []columnPlan
	unread  []string
	widths  map[*source.Input]int  // where a late row filled more fields than the first ones
	marks   map[*source.Input]byte // where a late row settled the decimal mark
}

func newPlan(ctx context.Context, opts Options, files int) (*plan, error) {
	p := &plan{
		opts: opts, threads: cmp.Or(max(opts.Threads, 0), runtime.GOMAXPROCS(0)),
		widths: map[*source.Input]int{}, marks: map[*source.Input]byte{},
	}
	p.Settings = source.Settings{
		Ctx: ctx, Several: files > 1, Skip: opts.Skip, Sheet: opts.Sheet, Encoding: opts.Encoding, ChunkBytes: opts.chunkBytes,
		Memory: cmp.Or(opts.Memory, storage.DefaultMemory()),
		Hints: sniff.Hints{
			Header: opts.Header == HeaderYes, NoHeader: opts.Header == HeaderNo,
			Expected: map[string]bool{}, Numeric: map[string]bool{}, Subheaders: opts.Spelling.Subheaders,
		},
	}
	p.batchBytes = storage.Spare(p.Memory) / 3
	for _, c := range opts.Expect {
		if c.Kind != Number && c.Kind != Date && c.Kind != Text {
			return nil, fmt.Errorf("datasets: expected column %q has the unknown kind %q", c.Name, c.Kind)
		}
		p.Expected[parse.FoldName(c.Name)] = true
		p.Numeric[parse.FoldName(c.Name)] = c.Kind != Text
		p.TotalsAreData = p.TotalsAreData || slices.ContainsFunc(c.Levels, source.IsTotalsLabel)
	}
	p.Unnamed = p.expectsNoHeader()
	if opts.Memory < 0 {
		return nil, fmt.Errorf("--memory %d is negative", opts.Memory)
	}
	if opts.Skip < 0 {
		return nil, fmt.Errorf("--skip %d is negative", opts.Skip)
	}
	if opts.Decimal != "" && opts.Decimal != "." && opts.Decimal != "," {
		return nil, fmt.Errorf(`--decimal %s is neither "." nor ","`, words.Quote(opts.Decimal))
	}
	var err error
	if p.Separator, err = sniff.ParseSeparator(opts.Separator); err != nil {
		return nil, err
	}
	p.Conventions, err = parse.NewConventions(slices.Concat(opts.Spelling.NA, opts.NA), opts.DateFormat)
	return p, err
}

// expectsNoHeader reports whether the model was trained on a file without a header.
func (p *plan) expectsNoHeader() bool {
	return len(p.Expected) > 0 && !slices.ContainsFunc(p.opts.Expect, func(c Column) bool {
		_, err := strconv.Atoi(strings.TrimPrefix(c.Name, "col"))
		return err != nil || !strings.HasPrefix(c.Name, "col")
	})
}

// open opens an input and matches its columns to the plan's, which the first input sets.
func (p *plan) open(in *source.Input) (*source.File, error) {
	s, err := source.Open(in, &p.Settings)
	if err != nil || s.Empty {
		return s, err
	}
	s.Width = max(s.Width, p.widths[in], s.Sample.Widest)
	if p.first == "" {
		err = p.chooseColumns(s)
	}
	if err == nil {
		err = p.match(s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	p.guessMark(s, in)
	if s.Columns != nil {
		s.Chunker = newColumnar(p, s, in.Size)
	}
	s.Sample, s.Index = chunk.Grid{}, nil // large in a wide file, and of no more use
	return s, nil
}

// chooseColumns sets the columns from the first file.
func (p *plan) chooseColumns(s *source.File) error {
	p.first, p.sparse, p.columns, p.unread = s.Name, s.Sparse, nil, nil
	given := map[int]Column{}
	for _, name := range p.opts.Categorical {
		field, err := s.Index.Find(name)
		if err != nil && len(p.Expected) == 0 {
			return err
		} else if len(p.Expected) == 0 {
			given[field] = Column{Kind: Text}
		}
	}
	for _, c := range p.opts.Expect {
		for _, field := range s.Index.Candidates(c.Name) {
			given[field], s.Width = c, max(s.Width, field+1)
		}
	}
	p.columns = make([]columnPlan, 0, cmp.Or(len(p.opts.Expect), s.Width))
	for field, name := range s.Names[:s.Width] {
		model, fixed := given[field]
		if !fixed && len(p.opts.Expect) > 0 {
			p.unread = append(p.unread, name)
			continue
		}
		c := columnPlan{Name: name, Kind: model.Kind, Unit: model.Unit, unnamed: s.Blank[field], fixed: fixed || s.Sparse}
		switch {
		case model.Kind == Date:
			c.expectDates(cmp.Or(model.Layout, parse.ISOLayout), s, field, p.Conventions)
		case !fixed && s.Declared != nil && s.Declared[field].Nominal:
			c.Kind, c.fixed = Text, true
		case !fixed && s.Sparse:
			c.Kind = Number
		case !fixed && s.IsTyped(field) && (p.Conventions.Layout == "" || s.Declared[field].Kind == format.Date):
			c.become(Kind(s.Declared[field].Kind), new(evidence.Tally), p.Conventions)
		case !fixed:
			c.guess(s, field, p.Conventions)
		}
		p.columns = append(p.columns, c)
	}
	return nil
}

// match finds the plan's columns in a file.
func (p *plan) match(s *source.File) error {
	if s.Sparse != p.sparse {
		return fmt.Errorf("%s and %s cannot be one table, as only one is a LIBSVM file", p.first, s.Name)
	}
	s.Fields = make([]int, 0, len(p.columns))
	for _, c := range p.columns {
		field, err := s.Index.Find(c.Name)
		if err != nil {
			return fmt.Errorf("%w (the files of one table need the columns of %s)", err, p.first)
		}
		s.Fields, s.Width = append(s.Fields, field), max(s.Width, field+1)
	}
	for field := 0; field < s.Width && s.Width > len(s.Fields) && len(p.Expected) == 0; field++ {
		if !slices.Contains(s.Fields, field) {
			return fmt.Errorf("%s: column %q is not in %s; the files of one table need the same columns", s.Name, s.Names[field], p.first)
		}
	}
	for _, name := range p.opts.Keep {
		field, err := s.Index.Find(name)
		if err != nil {
			return err
		}
		s.Kept, s.Width = append(s.Kept, field), max(s.Width, field+1)
	}
	return nil
}
