package design_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/internal/design"
)

func TestAPackedCopyHasJustItsRowsAndInputs(t *testing.T) {
	const rows = 5003
	d := newMixedData(t, rows, 2, false)
	m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 64})
	require.NoError(t, err)
	var packing design.Packing
	for every, inputs := range [][]int{{0, 2}, {0, 1, 2, 3, 4, 5, 6}, {0, 3, 4, 6}, {0}} {
		keep := func(row int) bool { return row%(every+1) == 0 }
		packed, err := packing.Pack(m, m.Subset(inputs), keep)
		require.NoError(t, err)
		assert.Equal(t, (rows+every)/(every+1), packed.Count)
		for a, j := range inputs {
			unit, got, want := make([]float64, len(inputs)), make([]float64, len(inputs)), make([]float64, len(inputs))
			unit[a] = 1
			require.NoError(t, packed.GramTimes(got, unit))
			for i := 0; i < rows; i += every + 1 {
				for b, other := range inputs {
					want[b] += d.weights[i] * d.x.At(i, j) * d.x.At(i, other) / m.Weight
				}
			}
			assert.InDeltaSlice(t, want, got, 1e-9)
		}
	}
}

func TestColumnsAreThoseOfTheDenseMatrix(t *testing.T) {
	d, inputs := newMixedData(t, 300, 1, false), []int{1, 3, 4, 6}
	m, err := d.schema.Matrix(d.rows, design.Shape{Intercept: true, TileRows: 64})
	require.NoError(t, err)
	require.NoError(t, m.Each(1, func(tile *design.Tile) {
		columns := tile.Columns(m.Subset(inputs))
		for place, j := range inputs {
			for i, v := range columns.Row(place) {
				assert.InDelta(t, d.x.At(tile.First+i, j), v, 1e-9)
			}
		}
	}))
}
