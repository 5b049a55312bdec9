package source

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
)

// maxRecordNames limits the columns of a text whose rows need not have a cell for each.
const maxRecordNames = 1 << 16

// records reads JSON or ARFF, whose rows must be spelled anew to have their cells side by side.
type records struct {
	source  *File
	scan    func() (record, error)  // returns the next row, which lasts until the next call, or io.EOF
	respell func(*chunk.Grid) error // gives the rows of a chunk their cells
	blank   []string                // the cells of a row that has none of its own
	size    int                     // of a chunk, or zero for the usual one

	sampled []record // rows that were scanned for the sample, and are still to be read
	err     error    // what ended the scan
	line    int      // that of the last chunk's last row
	free    int      // the line after the last scanned row's, so that rows which share one are counted apart
}

// A record is the text of a row, and its line from zero.
type record struct {
	text []byte
	line int
}

// detectRecords returns the way to open a text that is JSON or ARFF after any comments, or nil.
func (s *File) detectRecords(start []byte) func(io.Reader, *Settings) error {
	for start = bytes.TrimSpace(start); len(start) > 0 && strings.IndexByte("%#/`", start[0]) >= 0; start = bytes.TrimSpace(start) {
		_, start = chunk.CutLine(start)
	}
	signs := string(bytes.Join(bytes.Fields(start[:min(len(start), 200)]), nil))
	switch {
	case strings.HasPrefix(strings.ToLower(signs), "@relation"):
		return s.openARFF
	case strings.HasPrefix(strings.TrimPrefix(signs, "["), `{"`), strings.HasPrefix(strings.TrimPrefix(signs, "["), `{}`), signs == "[]":
		return s.openJSON
	}
	return nil
}

// takeSample scans the first rows.
func (r *records) takeSample() {
	g := &r.source.Sample
	r.load(g, 1<<20, sampleRows(1))
	for row, line := range g.Lines {
		r.sampled = append(r.sampled, record{slices.Clone(g.RowText(row)), int(line)})
	}
}

// open makes these the file's rows, and splits the sample. Its faults wait until it is read in earnest.
func (r *records) open(fields []format.Field) error {
	s := r.source
	if r.sampled == nil && r.err != io.EOF {
		return r.err
	}
	s.Chunker, s.Typed = r, true
	rowBytes := len(s.Sample.Text)/max(1, len(r.sampled)) + len(fields)
	r.size = cmp.Or(r.size, chunk.Size(rowBytes/2)) // wide rows are held twice, so half as many
	if err := s.declare(fields, r.sampled != nil); err != nil {
		return err
	}
	s.Sample.Truncate(min(len(r.sampled), sampleRows(s.Width)))
	_ = r.Split(&s.Sample)
	return nil
}

// Next leaves a fault between rows for the chunk after those above it.
func (r *records) Next(g *chunk.Grid) error {
	g.Text = g.EmptyText(r.size + r.size/8) // with room for the row that fills it
	r.load(g, r.size, math.MaxInt)
	r.line += g.Span
	if at, ok := errors.AsType[*chunk.LineError](r.err); ok && len(g.Rows) == 0 {
		return &chunk.LineError{Line: at.Line - r.line, Message: at.Message}
	} else if len(g.Rows) == 0 && !g.Last {
		return r.err
	}
	return nil
}

// load gives a grid rows of one cell each, up to a number or a size. That counts the cells that they will gain.
func (r *records) load(g *chunk.Grid, size, rows int) {
	gain := len(strings.Join(r.blank, ","))
	g.Reset()
	g.Text = g.EmptyText(0)
	for len(g.Rows) < rows && len(g.Text)-chunk.Margin+gain*len(g.Rows) < size {
		row, ok := r.next()
		if !ok {
			break
		}
		g.Span = row.line - r.line
		g.AddWhole(row.text, g.Span)
	}
	g.Last = r.err == io.EOF && len(r.sampled) == 0
}

// next returns a row that was sampled, or else scans one.
func (r *records) next() (row record, ok bool) {
	if len(r.sampled) > 0 {
		row, r.sampled = r.sampled[0], r.sampled[1:]
		return row, true
	}
	if r.err == nil {
		row, r.err = r.scan()
	}
	row.line = max(row.line, r.free)
	r.free = row.line + 1
	return row, r.err == nil
}

func (r *records) Split(g *chunk.Grid) error {
	err := r.respell(g)
	if at, ok := errors.AsType[*chunk.LineError](chunk.CheckText(g.Text[chunk.Margin:], r.source.encoding)); ok {
		err = chunk.ErrorAt(g.Lines[at.Line], at.Message)
	}
	r.source.addParts(g)
	return err
}

// scanError returns why a scanner of rows has stopped at a line.
func scanError(rows *bufio.Scanner, line int) error {
	if rows.Err() == bufio.ErrTooLong {
		return &chunk.LineError{Line: line, Message: chunk.ErrLongRow.Message}
	}
	return cmp.Or(rows.Err(), io.EOF)
}
