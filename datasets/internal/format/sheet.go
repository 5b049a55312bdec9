package format

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/scratch"
)

// maxSheetBytes keeps a small file from filling the disk.
const maxSheetBytes = 16 << 30

// A Sheet keeps rows, in memory and then on disk, until the last has shown which columns there
// are. A text in it has quotes, from [Quote]. A stored number, date or time has none.
type Sheet struct {
	// Columns are the positions of the cells that are wanted.
	Columns []int
	// Merged are the ranges that their first cell fills.
	Merged []Range

	ctx    context.Context
	kept   scratch.Buffer // a line for each row: its number, and a CR before each cell, which holds neither sign
	writer *bufio.Writer
}

// A Range is the cells from one line and column to another, both included.
type Range struct{ Top, Left, Bottom, Right int }

type merged struct {
	Range
	cell string
}

// NewSheet returns a sheet that takes a small part of some memory.
func NewSheet(ctx context.Context, memory int64) *Sheet {
	s := &Sheet{ctx: ctx, kept: scratch.Buffer{Memory: min(memory/8, 16<<20)}}
	s.writer = bufio.NewWriterSize(&s.kept, 64<<10)
	return s
}

// Add keeps a row. Its line counts from 1, and is below those before it.
func (s *Sheet) Add(line int, cells []string) error {
	size := 0
	for _, cell := range cells {
		size += len(cell)
	}
	switch {
	case size > MaxRowBytes:
		return fmt.Errorf("it is longer than the limit of %d MB", MaxRowBytes>>20)
	case s.kept.Size() > maxSheetBytes:
		return fmt.Errorf("the cells take more than the limit of %d GB; write them as CSV or Parquet", maxSheetBytes>>30)
	}
	row := strconv.AppendInt(s.writer.AvailableBuffer(), int64(line), 10)
	for _, cell := range cells {
		row = append(append(row, '\r'), cell...)
	}
	_, err := s.writer.Write(append(row, '\n'))
	return cmp.Or(s.ctx.Err(), err)
}

// Close deletes the rows.
func (s *Sheet) Close() error { return s.kept.Close() }

// CSV returns the rows, each on its line. The lines between them are rows of empty cells.
func (s *Sheet) CSV() (io.Reader, error) {
	err := s.writer.Flush()
	slices.SortFunc(s.Merged, func(a, b Range) int { return a.Top - b.Top })
	return &csvReader{Sheet: s, rows: bufio.NewReaderSize(io.NewSectionReader(&s.kept, 0, s.kept.Size()), 64<<10)}, err
}

type csvReader struct {
	*Sheet
	rows  *bufio.Reader
	cells []string     // the number and the cells of the last row that was read
	due   int          // the line that it goes on
	line  int          // the last that was written
	open  []merged     // the ranges that reach that line
	text  bytes.Buffer // what has been written and not read
}

func (r *csvReader) Read(p []byte) (int, error) {
	for r.text.Len() < len(p) {
		if r.line >= r.due {
			row, err := r.rows.ReadString('\n')
			if err == io.EOF {
				break
			} else if err != nil {
				return 0, err
			}
			r.cells = slices.AppendSeq(r.cells[:0], strings.SplitSeq(row[:len(row)-1], "\r"))
			r.due, _ = strconv.Atoi(r.cells[0])
		}
		r.line++
		if r.line == r.due {
			r.write(r.merge(r.cells[1:]))
		} else {
			r.write(nil)
		}
		r.text.WriteByte('\n')
	}
	return r.text.Read(p)
}

func (r *csvReader) write(cells []string) {
	for i, column := range r.Columns {
		if i > 0 {
			r.text.WriteByte(',')
		}
		if column < len(cells) {
			r.text.WriteString(cells[column])
		}
	}
}

// merge fills the current line's part of the merged ranges. A first cell that is alone on its line,
// as a title or a footnote is, stays one.
func (r *csvReader) merge(cells []string) []string {
	for ; len(r.Merged) > 0 && r.Merged[0].Top <= r.line; r.Merged = r.Merged[1:] {
		if m := r.Merged[0]; m.Top == r.line && m.Left < len(cells) {
			r.open = append(r.open, merged{m, cells[m.Left]})
		}
	}
	r.open = slices.DeleteFunc(r.open, func(m merged) bool { return m.Bottom < r.line })
	for _, m := range r.open {
		right := min(m.Right, r.Columns[len(r.Columns)-1])
		if m.Top == r.line && m.Left == r.Columns[0] && len(cells) == m.Left+1 {
			right = m.Left
		}
		cells = append(cells, make([]string, max(0, right+1-len(cells)))...)
		for column := m.Left; column <= right; column++ {
			cells[column] = cmp.Or(cells[column], m.cell)
		}
	}
	return cells
}
