// Package xlsx lets package datasets read Excel workbooks. Import it for that effect:
//
//	import _ "github.com/descent/descent/datasets/xlsx"
//
// It reads the sheet that Options.Sheet names, or else the first visible one that holds a table.
// Numbers are those stored, not those displayed, and a formula gives its last result.
package xlsx

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/descent/descent/datasets"
)

func init() {
	datasets.RegisterFormat(datasets.Format{Magic: "PK\x03\x04", Open: open, HasSheets: true})
}

// Limits that keep a small archive from filling memory.
const (
	maxUnzipped = 4 << 30
	maxCells    = 1 << 27
)

func open(file io.ReaderAt, size int64, wanted string) (contents datasets.Contents, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the workbook is damaged: %v", cause)
		}
	}()
	book, err := excelize.OpenReader(io.NewSectionReader(file, 0, size), excelize.Options{UnzipSizeLimit: maxUnzipped})
	if err != nil {
		return contents, fmt.Errorf("this zip file is not a whole xlsx workbook; if it holds a table, unpack it: %w", err)
	}
	defer book.Close() // which removes its temporary files
	sheets, err := candidates(book, wanted)
	if err != nil {
		return contents, err
	}
	best, err := findTable(book, sheets)
	if err != nil {
		return contents, err
	}
	if len(sheets) > 1 {
		contents.Notes = []string{fmt.Sprintf("sheet %q, of %d that --sheet can name", best.name, len(sheets))}
	}
	contents.CSV, err = best.csv()
	return contents, err
}

// candidates returns the name of the wanted sheet or, if none is, those of the visible ones.
func candidates(book *excelize.File, wanted string) ([]string, error) {
	sheets := slices.DeleteFunc(book.GetSheetList(), func(name string) bool {
		if wanted != "" {
			return !strings.EqualFold(name, wanted)
		}
		visible, err := book.GetSheetVisible(name)
		return err != nil || !visible
	})
	switch {
	case len(sheets) > 0:
		return sheets, nil
	case wanted != "" && book.SheetCount > 0:
		return nil, fmt.Errorf("no sheet %q; --sheet can name one of %q", wanted, book.GetSheetList())
	}
	return nil, errors.New("this zip file has no xlsx sheet; if it holds a table, unpack it")
}

// A sheet is the text of a sheet's cells.
type sheet struct {
	name     string
	rows     [][]string
	from, to int // the columns in use
	full     int // the rows with more than one cell
}

// findTable returns the first sheet that is more than a cover page, or else the largest.
func findTable(book *excelize.File, names []string) (best *sheet, err error) {
	const enough = 10 // full rows
	reader, err := newCellReader(book)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		s := &sheet{name: name, from: excelize.MaxColumns}
		if err := reader.eachRow(name, s.add); err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		if best == nil || s.full > best.full || best.to == 0 {
			best = s
		}
		if best.full >= enough {
			break
		}
	}
	return best, nil
}

// add keeps a row, numbered from zero, unless it is empty.
func (s *sheet) add(row int, cells []string) error {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	if first < 0 {
		return nil
	}
	if s.from, s.to = min(s.from, first), max(s.to, len(cells)); (row+1)*s.to > maxCells {
		return fmt.Errorf("it spans more than the limit of %d cells; save it as CSV", maxCells)
	}
	if len(cells) > first+1 {
		s.full++
	}
	s.rows = append(append(s.rows, make([][]string, row-len(s.rows))...), cells)
	return nil
}

// csv returns the sheet with a line for each row.
func (s *sheet) csv() (io.Reader, error) {
	text := new(bytes.Buffer)
	w := csv.NewWriter(text)
	record := make([]string, max(s.to-s.from, 0))
	for _, cells := range s.rows {
		clear(record[copy(record, cells[min(s.from, len(cells)):]):])
		if err := w.Write(record); err != nil {
			return nil, err
		}
	}
	w.Flush()
	return text, w.Error()
}
