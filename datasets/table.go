package datasets

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/storage"
)

// Kind says what a column holds.
type Kind string

// The kinds of column.
const (
	Number Kind = "number"
	Date   Kind = "date" // stored as days since 1970
	Text   Kind = "text" // stored as codes into Column.Levels
)

// Missing is the level of an empty text cell. It sorts last.
const Missing = parse.Missing

// Level returns the level that a text cell stands for: the cell trimmed and
// NFC-normalised, or Missing if nothing is left.
func Level(cell string) string { return parse.Level(cell) }

// Column describes one column of a Table.
type Column struct {
	Name string
	Kind Kind
	// Levels are a Text column's distinct values, sorted. A cell's code is its index here.
	Levels []string
	// Variants gives the level of each other spelling that the file had, such as "rain" for "Rain".
	Variants map[string]string
	// Layout is a Date column's layout, in the notation of package time.
	Layout string
	// Unit is what a Number column's cells are written with, such as "kg", "$" or "%", if anything.
	// That of times, which are read as hours, is "h:mm".
	Unit string
	// Gaps counts the missing cells of a Number or Date column, which hold NaN.
	Gaps int
	// Err says why the column cannot be used, such as a stray word among numbers.
	// It matters only to those who use the column.
	Err error

	slot
	padding *evidence.Padding
	unnamed bool   // the header gave it no name
	unfit   string // what its levels, or all ranks' shares, say against using it
}

// Embedded under these names, the way to a table's storage is open only within the module.
type (
	blocks = storage.Handle
	slot   = storage.Slot
)

// A Table holds a file's own values. It never changes, and is safe for concurrent use.
type Table struct {
	blocks
	name     string
	columns  []Column
	sparse   []int
	notes    []string
	unread   []string   // names of the columns that Options.Expect passed over
	kept     [][]string // the cells of Options.Keep, by column
	places   []source.Place
	spelling Spelling
	share    *Share // nil if the table is whole

	indexOnce sync.Once
	index     *source.NameIndex
}

// Name says where the table came from, for messages.
func (t *Table) Name() string { return t.name }

// Rows returns the number of rows.
func (t *Table) Rows() int { return storage.Of(t).Rows() }

// Columns returns the columns in the file's order. The caller must not change them.
func (t *Table) Columns() []Column { return t.columns }

// SparseIndices returns the distinct feature indices of a LIBSVM file in ascending
// order, and nil for other tables.
func (t *Table) SparseIndices() []int { return t.sparse }

// Notes says what was detected or left out while reading.
func (t *Table) Notes() []string { return t.notes }

// ReadOptions returns the options that read another file, such as one of test rows, as this table's was read.
func (t *Table) ReadOptions() Options {
	return Options{Expect: slices.Clone(t.columns), Spelling: t.spelling}
}

// Spelling returns how the table's file spelled its cells, for reading others like it.
func (t *Table) Spelling() Spelling { return t.spelling }

// Kept returns, row by row, the cells of the column Options.Keep[i] as the file has them.
func (t *Table) Kept(i int) []string { return t.kept[i] }

// Numbers returns a copy of the cells of a Number or Date column, with NaN for a missing one.
// It fails if the column has an Err.
func (t *Table) Numbers(column int) ([]float64, error) {
	c := &t.columns[column]
	if c.Kind == Text {
		return nil, fmt.Errorf("datasets: column %q holds text; use Codes", c.Name)
	}
	return copyCells(t, c, (*storage.Block).Numbers)
}

// Codes returns a copy of the cells of a Text column, as positions in its Levels.
// It fails if the column has an Err.
func (t *Table) Codes(column int) ([]int32, error) {
	c := &t.columns[column]
	if c.Kind != Text {
		return nil, fmt.Errorf("datasets: column %q does not hold text; use Numbers", c.Name)
	}
	return copyCells(t, c, (*storage.Block).Codes)
}

func copyCells[T float64 | int32](t *Table, c *Column, cellsOf func(*storage.Block, storage.Column) []T) ([]T, error) {
	cells := make([]T, 0, t.Rows())
	err := t.eachBlock(c, func(b *storage.Block) bool {
		cells = append(cells, cellsOf(b, c)...)
		return true
	})
	return cells, cmp.Or(c.Err, err)
}

// eachBlock visits one column of the blocks in order, until visit returns false.
func (t *Table) eachBlock(c *Column, visit func(*storage.Block) bool) error {
	var spare *storage.Block
	if t.Spilled() > 0 {
		spare = new(storage.Block)
	}
	for i := range storage.Of(t).Blocks() {
		if b, err := storage.Of(t).Cells(i, spare, c); err != nil || !visit(b) {
			return err
		}
	}
	return nil
}

// eachNumber visits the cells of a Number or Date column in order, until visit returns false.
func (t *Table) eachNumber(c *Column, visit func(float64) bool) error {
	return t.eachBlock(c, func(b *storage.Block) bool {
		return !slices.ContainsFunc(b.Numbers(c), func(v float64) bool { return !visit(v) })
	})
}

// Spilled returns how many bytes of the table are on disk, for lack of memory.
func (t *Table) Spilled() int64 { return storage.Of(t).Spilled() }

// Close deletes what the table has on disk, which can then no longer be read. That also happens
// when the table is collected, and however the process ends.
func (t *Table) Close() error { return storage.Of(t).Close() }

// Find returns the position in Columns of the column with the given name. An exact match
// comes first, then one that ignores case and outer spaces.
func (t *Table) Find(name string) (int, error) {
	t.indexOnce.Do(func() {
		names, exact := make([]string, len(t.columns)), make(map[string]int, len(t.columns))
		for i := range t.columns {
			names[i], exact[t.columns[i].Name] = t.columns[i].Name, i
		}
		t.index = source.NewNameIndex(t.name, names, exact)
		t.index.Others = t.unread
	})
	return t.index.Find(name)
}

// Label spells a value of a Number column for use as a name, such as that of a class. One
// that the file wrote with leading zeros, as 007 or 02134, has them again.
func (c *Column) Label(value float64) string {
	label := strconv.FormatFloat(value+0, 'f', -1, 64) // the sum turns -0 into 0
	if c.padding == nil || value < 0 || strings.Contains(label, ".") {
		return label
	}
	digits := c.padding.Widest
	if c.padding.Digits != nil {
		digits = c.padding.Digits[value]
	}
	return strings.Repeat("0", max(0, digits-len(label))) + label
}

// Locate says where a row, counted from zero, came from: "file:line".
func (t *Table) Locate(row int) string {
	p := source.PlaceOf(t.places, row)
	if p.File == "" { // the table is from memory
		p.File, p.Line = t.name, row+1
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}
