package xlsx

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/descent/descent/internal/scratch"
)

// A row is the fields of CSV from a row's first filled cell to its last.
type row struct {
	number   int // from 1
	from, to int // its columns
	text     []byte
}

// reach returns the row's text with the commas that lead to a later column.
func (r *row) reach(column int) []byte {
	if r.to == 0 {
		r.from, r.to = column, column+1
	}
	text := appendCommas(r.text, column+1-r.to)
	r.to = column + 1
	return text
}

func appendCommas(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ',')
	}
	return dst
}

// A sheet keeps rows until the last has shown which columns are in use.
type sheet struct {
	name       string
	from, to   int // those columns
	full       int // the rows with more than one cell
	uncomputed int // the first row with a formula that has no result

	rows   scratch.Buffer // each after its four sizes
	writer *bufio.Writer
}

const sizesBytes = 16

func newSheet(name string, memory int64) *sheet {
	s := &sheet{name: name, from: maxColumns, rows: scratch.Buffer{Memory: min(memory/8, 16<<20)}}
	s.writer = bufio.NewWriterSize(&s.rows, 64<<10)
	return s
}

// add keeps a row, unless it is empty.
func (s *sheet) add(r *row) error {
	if r.to == 0 {
		return nil
	}
	s.from, s.to = min(s.from, r.from), max(s.to, r.to)
	if int64(r.number)*int64(s.to) > maxCells || s.rows.Size() > maxUnzipped {
		return fmt.Errorf("the sheet is past the limit of %d cells, or %d GB of text; save it as CSV", maxCells, maxUnzipped>>30)
	}
	if r.to > r.from+1 {
		s.full++
	}
	sizes := s.writer.AvailableBuffer()
	for _, size := range [...]int{r.number, r.from, r.to, len(r.text)} {
		sizes = binary.LittleEndian.AppendUint32(sizes, uint32(size))
	}
	_, _ = s.writer.Write(sizes) // the next write fails too
	_, err := s.writer.Write(r.text)
	return err
}

// discard deletes the rows of a sheet, which may be nil.
func (s *sheet) discard() {
	if s != nil {
		_ = s.rows.Close() // nothing in it is wanted
	}
}

// csv returns the sheet with a line for each row, and a field for each column in use.
func (s *sheet) csv() io.ReadCloser {
	return &csvReader{sheet: s, source: bufio.NewReaderSize(io.NewSectionReader(&s.rows, 0, s.rows.Size()), 64<<10)}
}

type csvReader struct {
	*sheet
	source *bufio.Reader
	row    row          // the next that is not empty
	line   int          // the last that was written
	text   bytes.Buffer // what has been written and not read
}

func (r *csvReader) Close() error { return r.rows.Close() }

func (r *csvReader) Read(p []byte) (int, error) {
	for r.text.Len() < len(p) {
		if err := r.writeLine(); err == io.EOF {
			break
		} else if err != nil {
			return 0, err
		}
	}
	return r.text.Read(p)
}

func (r *csvReader) writeLine() error {
	if r.line == r.row.number {
		if err := r.fetch(); err != nil {
			return err
		}
	}
	line := r.text.AvailableBuffer()
	if r.line++; r.line < r.row.number {
		line = appendCommas(line, r.to-r.from-1)
	} else {
		line = appendCommas(append(appendCommas(line, r.row.from-r.from), r.row.text...), r.to-r.row.to)
	}
	_, err := r.text.Write(append(line, '\n'))
	return err
}

func (r *csvReader) fetch() error {
	sizes, err := r.source.Peek(sizesBytes)
	if err != nil {
		return err
	}
	size := func(i int) int { return int(binary.LittleEndian.Uint32(sizes[4*i:])) }
	r.row = row{size(0), size(1), size(2), slices.Grow(r.row.text[:0], size(3))[:size(3)]}
	_, _ = r.source.Discard(sizesBytes) // they are buffered
	_, err = io.ReadFull(r.source, r.row.text)
	return err
}
