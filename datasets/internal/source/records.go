package source

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/internal/storage"
)

// openRecords reads a text in which the rows or a preamble name the columns.
func (s *File) openRecords(text io.Reader, read recordReader, p *Settings) error {
	sheet := format.NewSheet(p.Ctx, storage.Spare(p.Memory))
	s.onClose(sheet)
	notes, err := read(text, sheet, len(p.Expected) > 0 || p.Several)
	s.Found = append(s.Found, notes...)
	if err != nil {
		return err
	}
	return s.openSheet(sheet, p)
}

// A recordReader fills a sheet and its Fields. One row is a table only if it is part of more,
// or is to be predicted.
type recordReader func(text io.Reader, sheet *format.Sheet, oneRow bool) (notes []string, err error)

// detectRecords returns the reader of a text that is JSON or ARFF after any comments, or nil.
func detectRecords(start []byte) recordReader {
	for start = bytes.TrimSpace(start); len(start) > 0 && strings.IndexByte("%#/`", start[0]) >= 0; start = bytes.TrimSpace(start) {
		_, start = chunk.CutLine(start)
	}
	signs := string(bytes.Join(bytes.Fields(start[:min(len(start), 200)]), nil))
	switch {
	case strings.HasPrefix(strings.ToLower(signs), "@relation"):
		return readARFF
	case strings.HasPrefix(strings.TrimPrefix(signs, "["), `{"`), strings.HasPrefix(strings.TrimPrefix(signs, "["), `{}`), signs == "[]":
		return readJSON
	}
	return nil
}

// scanError returns why a scanner of rows has stopped at a line, if not at the end.
func scanError(rows *bufio.Scanner, line int) error {
	if rows.Err() == bufio.ErrTooLong {
		return &chunk.LineError{Line: line, Message: chunk.ErrLongRow.Message}
	}
	return rows.Err()
}
