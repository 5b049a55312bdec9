package datasets

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/source"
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
	file *source.File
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

func newColumnar(p *plan, s *source.File, size int64) *columnar {
	c := &columnar{Columns: s.Columns, plan: p, file: s, size: size, pool: parallel.New(p.threads), paused: map[int]format.Cursor{}}
	c.readers = make([]columnReader, c.pool.Workers())
	return c
}

func (c *columnar) Next(g *chunk.Grid) error {
	const fewest, enough = 64, 256 << 20 // rows in a chunk, and bytes after which to report progress
	rowBytes := int64(8 * max(1, len(c.plan.columns)))
	most := int(max(fewest, c.plan.batchBytes/rowBytes))
	g.Reset()
	for c.segments = c.segments[:0]; c.group < len(c.Groups); {
		rows := min(c.Groups[c.group]-c.row, most)
		inParts := rows < c.Groups[c.group]
		if g.Span > 0 && (inParts || g.Span+rows > min(most, int(enough/rowBytes))) {
			break
		}
		c.segments, g.Span = append(c.segments, segment{group: c.group, from: c.row, rows: rows}), g.Span+rows
		c.row += rows
		if c.row == c.Groups[c.group] {
			c.group, c.row = c.group+1, 0
		}
		if inParts {
			break
		}
	}
	c.file.Done.Store(c.size * int64(c.group) / int64(len(c.Groups)))
	g.Lines, g.Last = append(g.Lines, 0), c.group == len(c.Groups)
	return nil
}

func (*columnar) Split(*chunk.Grid) error { return nil }

// convert fills the spans that were reserved for the current chunk, and keeps its cells of Options.Keep.
func (c *columnar) convert(spans []storage.Span, b *builder, tallies []evidence.Tally) error {
	c.place(spans)
	var failure atomic.Pointer[error]
	columns := len(c.plan.columns)
	c.pool.Run(len(c.segments)*columns, func(worker, task int) {
		s, column := &c.segments[task/columns], task%columns
		if failure.Load() != nil {
			return
		}
		r := &c.readers[worker]
		r.plan, r.file, r.tally = c.plan, c.file, evidence.Tally{}
		if err := c.visit(s, column, c.file.Fields[column], func(from format.Cursor) error { return r.read(from, s, b, column) }); err != nil && err != errGivenUp {
			failure.Store(new(err))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		tallies[column].Merge(&r.tally)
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
	for k, field := range c.file.Kept {
		for i := range c.segments {
			s := &c.segments[i]
			if err := c.visit(s, len(c.plan.columns)+k, field, func(from format.Cursor) error {
				return source.EachText(from, s.rows, func(raw string) { kept[k] = append(kept[k], strings.Clone(chunk.Unquote(raw))) })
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
	if held := c.held + int64(cursor.Held()); err == nil && s.from+s.rows < c.Groups[s.group] && held <= storage.Spare(c.plan.Memory)/3 {
		c.paused[column], c.held = cursor, held
	} else {
		cursor.Close()
	}
	return err
}
