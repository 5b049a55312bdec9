package design

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
)

func TestPermuteIsABijection(t *testing.T) {
	for _, n := range []int{1, 2, 3, 16, 17, 1000} {
		seen := map[int]bool{}
		for i := range n {
			place := Permute(i, n, 5)
			require.True(t, place >= 0 && place < n)
			seen[place] = true
		}
		assert.Len(t, seen, n)
	}
}

// sortedClasses returns rows of 100, 50 and 1 of three classes, in that order.
func sortedClasses(t *testing.T) Rows {
	table, err := datasets.FromColumns(datasets.Numbers("x", make([]float64, 151)))
	require.NoError(t, err)
	rows := Rows{Table: table, Class: make([]uint16, 151), ClassTarget: []float64{0, 1, 2}}
	for row := 100; row < 151; row++ {
		rows.Class[row] = uint16(1 + row/150)
	}
	return rows
}

func countByClass(rows Rows) (counts [3]int) {
	for row, class := range rows.Class {
		if rows.Mask.Has(row) {
			counts[class]++
		}
	}
	return counts
}

func TestHoldoutIsStratifiedAndSeeded(t *testing.T) {
	holdOut := func(seed uint64) (kept, held Rows) {
		split, err := NewSplit(sortedClasses(t), seed)
		require.NoError(t, err)
		return split.Holdout(0.2)
	}
	kept, held := holdOut(1)
	assert.Equal(t, [3]int{80, 40, 1}, countByClass(kept))
	assert.Equal(t, [3]int{20, 10, 0}, countByClass(held))
	_, again := holdOut(1)
	_, other := holdOut(2)
	assert.Equal(t, held.Mask, again.Mask)
	assert.NotEqual(t, held.Mask, other.Mask)
}

func TestFoldsHoldEachRowOnce(t *testing.T) {
	rows := sortedClasses(t)
	rows.Exclude(7)
	split, err := NewSplit(rows, 3)
	require.NoError(t, err)
	times := make([]int, 151)
	for k := range 5 {
		kept, held := split.Fold(k, 5)
		assert.Equal(t, 10, countByClass(held)[1])
		for row := range times {
			if held.Mask.Has(row) {
				times[row]++
			}
			assert.Equal(t, row != 7, kept.Mask.Has(row) != held.Mask.Has(row))
		}
	}
	for row, n := range times {
		assert.Equal(t, row != 7, n == 1, "row %d is held %d times", row, n)
	}
}
