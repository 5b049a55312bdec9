package datasets

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/storage"
)

// columnar reads a file that stores its columns apart, such as Parquet. Its lines are its rows.
//
// A chunk is some whole groups of rows. Each column of each is a task, which decodes straight
// into the table's blocks, so a thread holds one page at a time. Only a group that is too large
// for memory is taken in parts.
type columnar struct {
	*format.Columns
	plan *plan
	file *source
	size int64

	group, row int       // where the next chunk starts
	segments   []segment // of the current one

	pool    *parallel.Pool
	readers []columnReader // by worker of the pool

	mu     sync.Mutex
	paused map[int]format.Cursor // by column, those that are amid a group
	held   int64                 // by them
}

// A segment is some rows of one group, and their place in the table.
type segment struct {
	group, from, rows int
	spans             []storage.Span
}

func (s *source) openColumnar(columns *format.Columns, in *input, p *plan) error {
	names := make([]string, len(columns.Fields))
	for i, f := range columns.Fields {
		names[i] = f.Name
	}
	if len(names) == 0 {
		return errors.New("the file has no column that can be read")
	}
	if !slices.ContainsFunc(columns.Groups, func(rows int) bool { return rows > 0 }) {
		return errors.New("the file has no rows")
	}
	c := &columnar{Columns: columns, plan: p, file: s, size: in.size, pool: parallel.New(p.threads), paused: map[int]format.Cursor{}}
	c.readers = make([]columnReader, c.pool.Workers())
	s.chunker, s.columnar, s.width, s.decimal = c, c, len(names), decimalMark{separator: ','}
	return s.setNames(names, s.width)
}

// isTyped reports whether the file holds a field as numbers or dates, and not as their spellings.
func (s *source) isTyped(field int) bool {
	return s.columnar != nil && s.columnar.Fields[field].Kind != format.Text
}

func (c *columnar) next(g *grid) error {
	const fewest, enough = 64, 256 << 20 // rows in a chunk, and bytes after which to report progress
	rowBytes := int64(8 * max(1, len(c.plan.columns)))
	most := int(max(fewest, c.plan.batchBytes/rowBytes))
	g.reset()
	for c.segments = c.segments[:0]; c.group < len(c.Groups); {
		rows := min(c.Groups[c.group]-c.row, most)
		inParts := rows < c.Groups[c.group]
		if g.span > 0 && (inParts || g.span+rows > min(most, int(enough/rowBytes))) {
			break
		}
		c.segments, g.span = append(c.segments, segment{group: c.group, from: c.row, rows: rows}), g.span+rows
		if c.row += rows; c.row == c.Groups[c.group] {
			c.group, c.row = c.group+1, 0
		}
		if inParts {
			break
		}
	}
	c.file.done.Store(c.size * int64(c.group) / int64(len(c.Groups)))
	g.lines, g.last = append(g.lines, 0), c.group == len(c.Groups)
	return nil
}

func (*columnar) split(*grid) error { return nil }

// convert fills the spans that were reserved for the current chunk, and keeps its cells of Options.Keep.
func (c *columnar) convert(spans []storage.Span, b *builder, tallies []tally) error {
	c.place(spans)
	storage.Touch(spans, c.pool)
	var failure atomic.Pointer[error]
	columns := len(c.plan.columns)
	c.pool.Run(len(c.segments)*columns, func(worker, task int) {
		s, column := &c.segments[task/columns], task%columns
		if failure.Load() != nil {
			return
		}
		r := &c.readers[worker]
		r.plan, r.file, r.tally = c.plan, c.file, tally{}
		if err := c.visit(s, column, c.file.fields[column], func(from format.Cursor) error { return r.read(from, s, b, column) }); err != nil && err != errGivenUp {
			failure.Store(new(err))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		tallies[column].merge(&r.tally)
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return c.keep(b.kept)
}

// place deals spans to the segments.
func (c *columnar) place(spans []storage.Span) {
	var rest storage.Span
	for i := range c.segments {
		s := &c.segments[i]
		for rows := s.rows; rows > 0; {
			if rest.Rows == 0 {
				rest, spans = spans[0], spans[1:]
			}
			var first storage.Span
			first, rest = rest.Cut(rows)
			s.spans, rows = append(s.spans, first), rows-first.Rows
		}
	}
}

func (c *columnar) keep(kept [][]string) error {
	for k, field := range c.file.kept {
		for i := range c.segments {
			s := &c.segments[i]
			if err := c.visit(s, len(c.plan.columns)+k, field, func(from format.Cursor) error {
				return eachText(from, s.rows, func(raw string) { kept[k] = append(kept[k], strings.Clone(unquote(raw))) })
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// visit has a field of a segment read for some column. If the group goes on, the cursor is kept
// for its next part, as far as memory allows. The others must decode their page again.
func (c *columnar) visit(s *segment, column, field int, read func(format.Cursor) error) error {
	c.mu.Lock()
	cursor, paused := c.paused[column]
	if paused {
		delete(c.paused, column)
		c.held -= int64(cursor.Held())
	}
	c.mu.Unlock()
	if !paused {
		cursor = c.Open(field, s.group, s.from)
	}
	err := read(cursor)

	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.held + int64(cursor.Held()); err == nil && s.from+s.rows < c.Groups[s.group] && held <= storage.Spare(c.plan.memory)/3 {
		c.paused[column], c.held = cursor, held
	} else {
		cursor.Close()
	}
	return err
}

// sampled calls f with the first cells of a field. Their faults wait until they are read in earnest.
func (c *columnar) sampled(field int, f func(row int, cell string)) {
	row, enough := 0, sampleRows(len(c.Fields))
	for group := 0; group < len(c.Groups) && row < enough; group++ {
		cursor := c.Open(field, group, 0)
		_ = eachText(cursor, min(c.Groups[group], enough-row), func(raw string) {
			f(row, trim(unquote(raw)))
			row++
		})
		cursor.Close()
	}
}

// eachText calls f with a view of each of the next n cells, as CSV has it.
func eachText(from format.Cursor, n int, f func(raw string)) error {
	for n > 0 {
		words, positions, err := from.Texts(n)
		if err != nil {
			return err
		}
		for _, position := range positions {
			f(view(words.Word(position)))
		}
		n -= len(positions)
	}
	return nil
}
