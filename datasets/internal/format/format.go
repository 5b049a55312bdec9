// Package format is what package datasets asks of the readers of other formats than text. They
// are packages of their own, so that a program links only those that it imports.
package format

import (
	"context"
	"io"
)

// A Format is a kind of file.
type Format struct {
	// Magic is how such a file starts.
	Magic string
	Open  func(File) (Contents, error)
	// HasSheets says that Open heeds File.Sheet.
	HasSheets bool
}

// Registered lists the formats that are linked in. Each adds itself when its package is initialised.
var Registered []Format

// A File is to be read in some Format.
type File struct {
	io.ReaderAt
	Ctx  context.Context
	Size int64
	// Sheet is the one that the user named, if any.
	Sheet string
	// Memory is the most bytes that the reader may keep.
	Memory int64
}

// Contents are the cells of a file, as either CSV or Columns.
type Contents struct {
	// CSV has a line for each row of a sheet. A text in it has quotes, from [Quote]. A stored number,
	// date or time has none. Titles and totals may surround the table.
	CSV     io.ReadCloser
	Columns *Columns
	// Notes says what was left out.
	Notes []string
}

// Columns are stored apart from each other, in groups of rows.
type Columns struct {
	Fields []Field
	// Groups has the number of rows in each.
	Groups []int
	// Open returns a cursor at a row of a group. Any number may be in use at once.
	Open func(field, group, row int) Cursor
}

// A Field describes one of the Columns.
type Field struct {
	Name string
	Kind Kind
	// Unit is Hours for times of day and durations.
	Unit string
	// Single says that its numbers were stored as float32, and Nominal that its texts are categories.
	Single, Nominal bool
}

// A Kind is that of a datasets.Column.
type Kind string

// The kinds of Field.
const (
	Number Kind = "number"
	Date   Kind = "date"
	Text   Kind = "text"
)

// A Cursor reads one field of one group, in order. It is not asked for more cells than are left.
type Cursor interface {
	// Numbers fills dst with the next cells of a Number or Date field, a date as days since 1970.
	// It counts the nulls, which become NaN, and says whether the others are sure to be finite.
	Numbers(dst []float64) (nulls int, finite bool, err error)
	// Texts returns from 1 to n next cells of any field, as positions among some words. They
	// last until the next call.
	Texts(n int) (*Words, []int32, error)
	// Held returns the bytes of memory that Close would give up.
	Held() int
	Close()
}
