package datasets

import "sync"

// Kind says what a column holds.
type Kind string

// The kinds of column.
const (
	Number Kind = "number"
	Date   Kind = "date" // stored as days since 1970
	Text   Kind = "text" // stored as codes into Column.Levels
)

// Missing is the level of an empty text cell. It sorts last.
const Missing = "(missing)"

// Column describes one column of a Table.
type Column struct {
	Name string
	Kind Kind
	// Levels are a Text column's distinct values, sorted. A cell's code is its index here.
	Levels []string
	// Layout is a Date column's layout, in the notation of package time.
	Layout string
	// Unit is what a Number column's cells are written with, such as "kg", "$" or "%", if anything.
	Unit string
	// Gaps counts the missing cells of a Number or Date column, which hold NaN.
	Gaps int
	// Err says why the column cannot be used, such as a stray word among numbers.
	// It matters only to those who use the column.
	Err error

	slot    int    // position among a block's Numbers or Codes
	unnamed bool   // the header gave it no name
	unfit   string // what its levels say against using it
}

// A Table holds a file's own values, in blocks of rows. It never changes, and is
// safe for concurrent use.
type Table struct {
	name      string
	columns   []Column
	rows      int
	blockRows int
	blocks    []*Block // those in memory
	spill     *spill   // the others, or nil
	room      int64
	sparse    []int
	notes     []string
	unread    []string   // names of the columns that Options.Expect passed over
	kept      [][]string // the cells of Options.Keep, by column
	places    []place
	spelling  Spelling
	share     *Share // nil if the table is whole

	indexOnce sync.Once
	index     *nameIndex
}

// Name says where the table came from, for messages.
func (t *Table) Name() string { return t.name }

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

// Columns returns the columns in the file's order. The caller must not change them.
func (t *Table) Columns() []Column { return t.columns }

// SparseIndices returns the distinct feature indices of a LIBSVM file in ascending
// order, and nil for other tables. Sparse.Index refers to positions in it.
func (t *Table) SparseIndices() []int { return t.sparse }

// Notes says what was detected or left out while reading.
func (t *Table) Notes() []string { return t.notes }

// Spelling returns how the table's file spelled its cells, for reading others like it.
func (t *Table) Spelling() Spelling { return t.spelling }

// Kept returns, row by row, the cells of the column Options.Keep[i] as the file has them.
func (t *Table) Kept(i int) []string { return t.kept[i] }

// BlockRows returns the number of rows in every block but the last: a power of two,
// at least 64, that depends on the columns alone.
func (t *Table) BlockRows() int { return t.blockRows }

// Blocks returns the number of blocks.
func (t *Table) Blocks() int { return (t.rows + t.blockRows - 1) / t.blockRows }

// Block returns block i. A table on disk reads it into spare, whose memory it
// reuses, so each goroutine brings its own.
func (t *Table) Block(i int, spare *Block) (*Block, error) {
	if i < len(t.blocks) {
		return t.blocks[i], nil
	}
	if spare == nil {
		spare = new(Block)
	}
	return spare, t.spill.read(i, spare)
}

// Cells is Block for a reader of a few columns. It fetches no others from the disk, nor
// sparse rows, so only those columns of the block may be used.
func (t *Table) Cells(i int, spare *Block, columns ...*Column) (*Block, error) {
	if i < len(t.blocks) || spare == nil {
		return t.Block(i, spare)
	}
	return spare, t.spill.readColumns(i, spare, columns)
}

// Memory returns all of block i's numbers and codes as they lie in memory, for prefetching.
// They are nil if the block is not in memory.
func (t *Table) Memory(i int) (numbers []float64, codes []int32) {
	if i >= len(t.blocks) {
		return nil, nil
	}
	return t.blocks[i].numbers, t.blocks[i].codes
}

// A Block is a run of rows, stored column by column.
type Block struct {
	Rows   int
	Sparse Sparse

	stride  int
	numbers []float64
	codes   []int32
	cursor  cursor // of the reader whose spare this is
}

// Numbers returns the cells of a Number or Date column.
func (b *Block) Numbers(c *Column) []float64 { return b.numbers[c.slot*b.stride:][:b.Rows] }

// Codes returns the cells of a Text column.
func (b *Block) Codes(c *Column) []int32 { return b.codes[c.slot*b.stride:][:b.Rows] }

// Sparse holds compressed rows: row i has the entries from Start[i] up to Start[i+1].
type Sparse struct {
	Start []int32
	Index []int32
	Value []float64
}
