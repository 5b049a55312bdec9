// Package design presents a raw table as a design matrix, one tile of rows at a time.
//
// Everything that reads the data does so through [Matrix.Mean], which sums over
// tiles in a fixed order. Code written on it is therefore parallel and gives the
// same bits at any thread count, wherever the rows are kept.
package design

import (
	"context"
	"math"
	"slices"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/internal/storage"
)

// A Table is what a matrix needs of a datasets.Table.
type Table interface {
	storage.Holder
	Name() string
	Rows() int
	Locate(row int) string
	Spilled() int64
	Share() storage.Share
}

// Rows says what each row of a table counts for, and what it should predict.
// It is a small value: copy it and change a field to get another view.
type Rows struct {
	Context context.Context // a pass ends early once it is done
	Table   Table
	Pool    *parallel.Pool
	// Ranks hold the other shares of the table. It is nil where there are none.
	Ranks *collective.Group
	// Spare, if not nil, is shared by matrices that are used one after another.
	Spare *Spare

	// Mask selects the rows that count. The others have weight 0.
	Mask Mask
	// Groups, if not nil, returns the groups that a [Split] keeps together, or nil for none.
	Groups func() (*Groups, error)

	// A numeric target is (Target − TargetCentre) / TargetScale; a zero scale means 1.
	Target                    storage.Column
	TargetCentre, TargetScale float64
	// Transform, if not nil, is applied to the Target first.
	Transform func(dst, y []float64)

	// Class gives each row's class instead. ClassTarget and ClassWeight, indexed by
	// class, give its target and an optional factor on its weight.
	Class       []uint16
	ClassTarget []float64
	ClassWeight []float64
	classes     *scratch.Array[uint16] // keeps Class alive

	// A row's weight is Weight × WeightScale × Frequency, where an absent column counts as 1. Its
	// Frequency is the number of rows that it stands for.
	Weight, Frequency storage.Column
	WeightScale       float64

	// Offset and the log of Exposure, divided by TargetScale too, are added to each score.
	Offset, Exposure storage.Column
	// So is what Computed returns, which is finite and in the tile's scratch space.
	Computed func(*Tile) []float64

	packed *Packing // if not nil, it is read in place of all the above
}

// HasOffset reports whether anything is added to the scores.
func (r Rows) HasOffset() bool { return r.Offset != nil || r.Exposure != nil || r.Computed != nil }

// EachNumber visits the cells of a numeric column in order, until visit fails.
func (r *Rows) EachNumber(c storage.Column, visit func(row int, value float64) error) error {
	return r.EachBlock(c, func(first int, b *storage.Block) error {
		for i, value := range b.Numbers(c) {
			if err := visit(first+i, value); err != nil {
				return err
			}
		}
		return nil
	})
}

// EachBlock visits one column of the table's blocks in order, until visit fails.
func (r *Rows) EachBlock(c storage.Column, visit func(first int, b *storage.Block) error) error {
	var spare storage.Block
	for i := range storage.Of(r.Table).Blocks() {
		trimAt(i * storage.Of(r.Table).BlockRows())
		b, err := storage.Of(r.Table).Cells(i, &spare, c)
		if err != nil {
			return err
		}
		if err := visit(i*storage.Of(r.Table).BlockRows(), b); err != nil {
			return err
		}
	}
	return nil
}

// Exclude takes a row out of the mask, which copies of r share.
func (r *Rows) Exclude(row int) {
	if r.Mask == nil {
		r.Mask = slices.Repeat(Mask{math.MaxUint64}, r.Table.Rows()/64+1)
	}
	r.Mask[row>>6] &^= 1 << (row & 63)
}

// Sum adds up sums across machines.
func (r *Rows) Sum(sums []float64) error { return r.Ranks.Sum(sums) }

// Total returns the number of the table's rows on all machines, whatever the mask.
func (r *Rows) Total() int {
	if r.Ranks == nil {
		return r.Table.Rows()
	}
	return r.Table.Share().Total
}

// A Mask is a set of rows, one bit each. The nil Mask holds them all.
type Mask []uint64

// NewMask returns an empty set for a table of the given length.
func NewMask(rows int) Mask { return make(Mask, rows/64+1) }

// Has reports whether the set holds row.
func (m Mask) Has(row int) bool { return m == nil || m[row>>6]>>(row&63)&1 != 0 }

// Add puts row in the set.
func (m Mask) Add(row int) { m[row>>6] |= 1 << (row & 63) }
