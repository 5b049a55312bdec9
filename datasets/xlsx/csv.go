package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
)

// A merge is the cells from one row and column to another, both included, which the first one fills.
type merge struct {
	top, left, bottom, right int
	cell                     string
}

// keep puts the current row aside, in memory and then on disk, until the last has shown which columns
// there are. It takes a line: its number, and a CR before each cell, which holds neither sign.
func (s *sheet) keep(cells []string) error {
	row, size := strconv.AppendInt(s.writer.AvailableBuffer(), int64(s.row), 10), 0
	for _, cell := range cells {
		if size += len(cell); size > chunk.MaxRowBytes {
			return fmt.Errorf("it is longer than the limit of %d MB", chunk.MaxRowBytes>>20)
		}
		row = append(append(row, '\r'), cell...)
	}
	if s.kept.Size() > maxKept {
		return fmt.Errorf("the cells take more than the limit of %d GB; write them as CSV or Parquet", maxKept>>30)
	}
	_, err := s.writer.Write(append(row, '\n'))
	return err
}

// A csvReader reads a sheet's rows, each on its line. The lines between them are rows of empty cells.
type csvReader struct {
	*sheet
	rows *bufio.Reader
	next []string     // the number and the cells of the last row that was read
	due  int          // the line that it goes on
	line int          // the last that was written
	open []merge      // those that reach that line
	text bytes.Buffer // what has been written and not read
}

func (s *sheet) csv() *csvReader {
	slices.SortFunc(s.merges, func(a, b merge) int { return a.top - b.top })
	return &csvReader{sheet: s, rows: bufio.NewReaderSize(io.NewSectionReader(&s.kept, 0, s.kept.Size()), 64<<10)}
}

func (r *csvReader) Close() error { return r.kept.Close() }

func (r *csvReader) Read(p []byte) (int, error) {
	for r.text.Len() < len(p) {
		if r.line >= r.due {
			row, err := r.rows.ReadString('\n')
			if err == io.EOF {
				break
			} else if err != nil {
				return 0, err
			}
			r.next = slices.AppendSeq(r.next[:0], strings.SplitSeq(row[:len(row)-1], "\r"))
			r.due, _ = strconv.Atoi(r.next[0])
		}
		r.line++
		var cells []string
		if r.line >= r.due {
			cells = r.fillMerges(r.next[1:])
		}
		for column := r.from; column < r.to; column++ {
			if column > r.from {
				r.text.WriteByte(',')
			}
			if column < len(cells) {
				r.text.WriteString(cells[column])
			}
		}
		r.text.WriteByte('\n')
	}
	return r.text.Read(p)
}

// fillMerges fills the current line's part of them. A first cell that is alone on its line, as a
// title or a footnote is, stays one.
func (r *csvReader) fillMerges(cells []string) []string {
	for ; len(r.merges) > 0 && r.merges[0].top <= r.line; r.merges = r.merges[1:] {
		if m := r.merges[0]; m.top == r.line && m.left < len(cells) {
			m.cell = cells[m.left]
			r.open = append(r.open, m)
		}
	}
	r.open = slices.DeleteFunc(r.open, func(m merge) bool { return m.bottom < r.line })
	for _, m := range r.open {
		right := min(m.right, r.to-1)
		if m.top == r.line && m.left == r.from && len(cells) == m.left+1 {
			right = m.left
		}
		cells = append(cells, make([]string, max(0, right+1-len(cells)))...)
		for column := m.left; column <= right; column++ {
			cells[column] = cmp.Or(cells[column], m.cell)
		}
	}
	return cells
}
