// Package xlsx lets package datasets read Excel workbooks. Import it for that effect:
//
//	import _ "github.com/descent/descent/datasets/xlsx"
//
// It reads the sheet that Options.Sheet names, or else the first visible one that holds a table.
// Numbers are those stored, not those displayed, and a formula gives its last result.
package xlsx

import (
	"errors"
	"fmt"
	"strings"

	"github.com/descent/descent/datasets/internal/format"
)

func init() {
	format.Registered = append(format.Registered, format.Format{Magic: "PK\x03\x04", Open: open, HasSheets: true})
}

// Limits that keep a small archive from filling memory or the disk.
const (
	maxUnzipped = 4 << 30
	maxKept     = 16 << 30 // the cells of a sheet, spelled out
	maxCells    = 1 << 27
	maxColumns  = 1 << 14  // as in Excel
	maxListing  = 64 << 20 // a part that lists sheets, styles or links
	maxCell     = 4 << 20  // a tag or a cell. Excel's cells have 32,767 characters
)

var errDamaged = errors.New("the workbook is damaged")

// damaged blames an error, if there is one, on the workbook.
func damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %v", errDamaged, err)
}

func open(file format.File) (contents format.Contents, err error) {
	book, err := openWorkbook(file)
	if err != nil {
		return contents, err
	}
	tabs, err := book.candidates(file.Sheet)
	if err != nil {
		return contents, err
	}
	best, err := book.findTable(tabs)
	if err != nil {
		return contents, err
	}
	if len(tabs) > 1 {
		contents.Notes = append(contents.Notes, fmt.Sprintf("sheet %q, of %d that --sheet can name", best.name, len(tabs)))
	}
	if best.uncomputed > 0 {
		contents.Notes = append(contents.Notes, fmt.Sprintf(
			"formulas with no stored result, the first on line %d, are missing cells until a spreadsheet saves the file", best.uncomputed))
	}
	contents.CSV = best.csv()
	return contents, nil
}

// candidates returns the wanted sheet or, if none is, the visible ones.
func (b *workbook) candidates(wanted string) (tabs []tab, err error) {
	var names []string
	for _, t := range b.tabs {
		names = append(names, t.name)
		if wanted == "" && !t.hidden || wanted != "" && strings.EqualFold(t.name, wanted) {
			tabs = append(tabs, t)
		}
	}
	switch {
	case len(tabs) > 0:
		return tabs, nil
	case len(names) == 0:
		return nil, errors.New("the workbook has no sheet of cells")
	case wanted == "":
		return nil, fmt.Errorf("all sheets are hidden; --sheet can name one of %q", names)
	}
	return nil, fmt.Errorf("no sheet %q; --sheet can name one of %q", wanted, names)
}

// findTable returns the first sheet that is more than a cover page, or else the largest.
func (b *workbook) findTable(tabs []tab) (best *sheet, err error) {
	const enough = 10 // full rows
	for _, t := range tabs {
		s, err := b.readSheet(t)
		if err != nil {
			best.discard()
			return nil, fmt.Errorf("sheet %q: %w", t.name, err)
		}
		if best == nil || s.full > best.full || best.to == 0 {
			best, s = s, best
		}
		s.discard()
		if best.full >= enough {
			break
		}
	}
	return best, nil
}
