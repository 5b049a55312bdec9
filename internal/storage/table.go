// Package storage lays a table's cells out in blocks of rows, in memory and then on disk.
//
// Package datasets writes the blocks, and the packages that compute on them read them here. So
// their layout is no part of the public API.
package storage

// A Table holds blocks of rows. It never changes, and is safe for concurrent use.
type Table struct {
	rows      int
	blockRows int
	blocks    []*Block // those in memory
	spill     *spill   // the others, or nil
	room      int64
}

// A Handle is embedded in a public type to let [Of] reach its Table, and nobody else.
type Handle struct{ table *Table }

// Handle returns a handle of the table.
func (t *Table) Handle() Handle { return Handle{t} }

func (h *Handle) stored() *Table { return h.table }

// A Holder embeds a Handle, as a datasets.Table does.
type Holder interface{ stored() *Table }

// A Share says which part of the data a table holds.
type Share struct {
	Rank, Ranks int
	// Before counts the rows of the lower ranks, and Total those of them all.
	Before, Total int
}

// Of returns the blocks of a datasets.Table.
func Of(holder Holder) *Table { return holder.stored() }

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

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
func (t *Table) Cells(i int, spare *Block, columns ...Column) (*Block, error) {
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

// Room returns how many bytes of its memory limit the table has left for those who use it.
func (t *Table) Room() int64 { return t.room }

// LimitRoom lowers Room, so that ranks with shares of different sizes choose their methods alike.
func (t *Table) LimitRoom(room int64) { t.room = min(t.room, room) }

// Spilled returns how many bytes of the table are on disk.
func (t *Table) Spilled() int64 {
	if t.spill == nil {
		return 0
	}
	return t.spill.size
}

// Close deletes what the table has on disk.
func (t *Table) Close() error { return t.spill.close() }
