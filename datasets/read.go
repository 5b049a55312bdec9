package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/share"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/storage"
)

// Read reads files as one table, matching their columns by name. The path "-" is standard
// input, and a folder is its data files. A fault that is confined to one column is that column's
// Err, and not an error here.
func Read(ctx context.Context, opts Options, paths ...string) (*Table, error) {
	inputs, err := source.PathInputs(ctx, paths)
	if err != nil {
		return nil, err
	}
	return read(ctx, opts, inputs)
}

// ReadFrom is Read for the contents of one file. The name is for messages.
func ReadFrom(ctx context.Context, r io.Reader, name string, opts Options) (*Table, error) {
	return read(ctx, opts, []*source.Input{source.ReaderInput(ctx, r, cmp.Or(name, memoryName))})
}

// errReplanned ends a pass that has shown its plan to be wrong.
var errReplanned = errors.New("the plan has changed")

func read(ctx context.Context, opts Options, inputs []*source.Input) (_ *Table, err error) {
	defer source.CloseInputs(inputs)
	defer func() { err = asFields(err) }()
	for mayGuess := true; ; mayGuess = false {
		p, err := newPlan(ctx, opts, len(inputs))
		if err != nil {
			return nil, err
		}
		p.MayGuess = mayGuess
		t, err := p.repeatPasses(func(attempt *pass) (*Table, error) {
			attempt.progress = newProgress(opts, inputs)
			return attempt.read(inputs)
		})
		if err == nil || !p.Guessed { // or else the guess may be all that is wrong
			return t, err
		}
	}
}

// repeatPasses makes passes until one agrees with the plan. Nearly always the first one does.
// Reading again, rather than converting what is stored, recovers each cell as it was spelled.
func (p *plan) repeatPasses(read func(*pass) (*Table, error)) (*Table, error) {
	for {
		attempt := &pass{plan: p}
		t, err := read(attempt)
		if err != nil && attempt.builder != nil {
			attempt.store.Discard()
			if attempt.store.Rows()*len(attempt.columns) > largeTable {
				debug.FreeOSMemory() // or it would still be resident during the next attempt
			}
		}
		if wider, ok := errors.AsType[source.WiderRow](err); ok { // what seemed to be trailing separators are columns
			p.widths[wider.Input], p.first = wider.Width, ""
		} else if err != errReplanned && err != share.ErrRecut {
			return t, err
		}
	}
}

// largeTable is the number of cells from which a table's memory matters.
const largeTable = 1 << 20

// A pass is one reading of all the files.
type pass struct {
	*builder
	plan      *plan
	progress  *progress
	notes     fileNotes
	spelling  Spelling
	replanned bool
}

// begin starts the table, once the plan has its columns.
func (p *pass) begin() {
	p.builder = newBuilder(p.plan, nil)
	p.store.Limit(p.plan.Memory)
}

func (p *pass) read(inputs []*source.Input) (*Table, error) {
	for i, in := range inputs {
		if err := p.readFile(in, i == len(inputs)-1); err != nil {
			return nil, err
		}
	}
	if p.builder == nil {
		return nil, source.FileError(tableName(inputs), chunk.ErrEmpty)
	}
	if p.plan.revise(p.tallies, p.dictionaries) || p.replanned {
		return nil, errReplanned
	}
	name := tableName(inputs)
	if p.store.Rows() == 0 {
		return nil, errNoRows(name)
	}
	return p.conclude(p.finish(name, p.plan.threads), len(inputs), nil)
}

// conclude adds a table's faults and notes, unless its last row proves to be the totals.
func (p *pass) conclude(t *Table, files int, ranks *collective.Group) (*Table, error) {
	if err := p.store.Err(); err != nil {
		return nil, err
	}
	if files == 1 && !p.plan.EndsInSums {
		var err error
		if p.plan.EndsInSums, err = t.endsInSums(ranks); err != nil || p.plan.EndsInSums {
			return nil, cmp.Or(err, errReplanned)
		}
	}
	p.addFaults(t)
	p.spelling.NA = t.spelling.NA
	t.notes, t.spelling = append(p.notes.list(), p.columnNotes()...), p.spelling
	if len(p.plan.Expected) > 0 { // the model's own levels decide what is another spelling
		return t, nil
	}
	return t, t.mergeVariants(p.plan, ranks)
}

func errNoRows(name string) error {
	return fmt.Errorf("%s: there is a header but no rows; if that line is data, pass --no-header", name)
}

func tableName(inputs []*source.Input) string { return nameFiles(inputs[0].Name, len(inputs)) }

func (p *pass) readFile(in *source.Input, last bool) error {
	s, err := p.plan.open(in)
	if err != nil {
		return err
	}
	defer s.Close()
	if s.Empty {
		p.notes.add(s)
		return nil
	}
	if p.builder == nil {
		p.begin()
	}
	tallies, err := p.parse(s, in, last)
	if err == nil {
		p.endFile(in, s, tallies)
	}
	return err
}

// parse adds a file's rows, and returns the evidence in them.
func (p *pass) parse(s *source.File, in *source.Input, last bool) ([]evidence.Tally, error) {
	line := &pipeline{plan: p.plan, file: s, steps: func(w *worker) steps {
		var spans []storage.Span
		return steps{
			inOrder: func() error {
				if w.Widest > s.Width && len(p.plan.Expected) == 0 {
					return source.WiderRow{Input: in, Width: w.Widest}
				}
				p.progress.report(s, in, w.Last)
				p.places = s.AddPlaces(p.places, &w.Grid, p.store.Rows())
				spans = p.reserve(w, last && w.Last)
				return p.store.Err()
			},
			after: func() error { return p.fill(w, spans) },
		}
	}}
	err := line.run()
	var tallies []evidence.Tally
	for _, w := range line.workers {
		tallies = evidence.MergeTallies(tallies, w.tallies)
	}
	return tallies, err
}

// endFile adds a file's evidence to the table's.
func (p *pass) endFile(in *source.Input, s *source.File, tallies []evidence.Tally) {
	if p.plan.settleMark(s, tallies) {
		p.plan.marks[in], p.replanned = parse.OtherMark(s.Decimal.Mark), true
	}
	p.tallies = evidence.MergeTallies(p.tallies, tallies)
	if s.Decimal.Proven && p.spelling.Decimal == "" {
		p.spelling.Decimal = string(s.Decimal.Mark)
	}
	p.spelling.Subheaders = max(p.spelling.Subheaders, s.Subheaders)
	p.notes.add(s)
}
