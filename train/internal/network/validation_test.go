package network

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/storage"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
)

func TestEarlyStoppingNeverValidatesOnAGroupThatItTrainsOn(t *testing.T) {
	const groups, each = 150, 5
	var id, x []float64
	for row := range groups * each {
		id, x = append(id, float64(row%groups)), append(x, float64(row))
	}
	table, err := datasets.FromColumns(datasets.Numbers("id", id), datasets.Numbers("x", x))
	require.NoError(t, err)
	for _, ordered := range []bool{false, true} {
		rows := design.Rows{Context: t.Context(), Table: table, Target: &table.Columns()[0]}
		key, all := design.Key{Columns: []storage.Column{rows.Target}, Ordered: ordered}, rows
		rows.Groups = func() (*design.Groups, error) {
			counts, err := design.CountKeys(all, key)
			require.NoError(t, err)
			return design.NewGroups(all, key, counts)
		}
		assertApart := func(kept design.Portion, w *watch) {
			held := w.validation.Matrix()
			require.Positive(t, held.Count)
			for row := range id {
				for other := row % groups; other < len(id) && held.Rows().Mask.Has(row); other += groups {
					assert.False(t, kept.Rows().Mask.Has(other), "rows %d and %d", row, other)
				}
			}
		}
		schema, err := terms.Learn(rows, []terms.Term{terms.Number{Column: "x"}})
		require.NoError(t, err)
		matrix, err := schema.Matrix(rows, design.Shape{Intercept: true})
		require.NoError(t, err)

		kept, w, err := (&training{Network: &Network{X: matrix}}).setAside()
		require.NoError(t, err)
		assertApart(kept, w)

		e := Ensemble{Architecture: feedforward.Architecture{Hidden: []int{4}, Activation: "relu", Outputs: 1}, Target: Target{Loss: family.Squared{}}}
		e.inputs, err = newInputs(schema, rows, true)
		require.NoError(t, err)
		e.x, err = e.schema.Matrix(rows, design.Shape{Intercept: true})
		require.NoError(t, err)
		members, err := e.newMembers()
		require.NoError(t, err)
		for _, m := range members {
			assertApart(m.x, &m.watch)
		}
	}
}
