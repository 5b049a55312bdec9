package blend

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model"
	"github.com/descent/descent/predict/specimen"
	"github.com/descent/descent/terms"
)

func TestEachBlendHasTheLossOfItsMixedPredictions(t *testing.T) {
	var x, y, offset []float64
	for i := range 150 {
		x, y, offset = append(x, math.Sin(float64(i))), append(y, float64(i%3)), append(offset, float64(i%2))
	}
	table, err := datasets.FromColumns(datasets.Numbers("y", y), datasets.Numbers("x", x), datasets.Numbers("offset", offset))
	require.NoError(t, err)
	predict := func(m *model.Model) []float64 {
		p, err := m.Predict(t.Context(), table)
		require.NoError(t, err)
		return p.Values
	}
	schema := terms.Schema{Terms: []terms.Term{terms.Number{Column: "x", Deviation: 1}}}
	blank := model.Model{Loss: model.Squared{}, Offset: "offset", Activation: model.Tanh}
	models := []*model.Model{specimen.New("a", schema, blank).Model, specimen.New("bb", schema, blank, 3).Model, specimen.New("ccc", schema, blank, 2, 4).Model}
	a, b, c := predict(models[0]), predict(models[1]), predict(models[2])

	grid := Grid(3)
	require.Len(t, grid, 66)
	losses, err := Losses(models, grid, design.Rows{Context: t.Context(), Table: table, Target: &table.Columns()[0], Offset: &table.Columns()[2]})
	require.NoError(t, err)
	for g, shares := range grid {
		loss := 0.0
		for i, got := range predict(Of(models, shares)) {
			require.InDelta(t, shares[0]*a[i]+shares[1]*b[i]+shares[2]*c[i], got, 1e-12)
			loss += (got - y[i]) * (got - y[i]) / 2
		}
		assert.InEpsilon(t, loss, losses[g], 1e-12)
	}
	assert.Equal(t, 2, Least([]float64{math.NaN(), 3, 1, 1, math.NaN()}, 0.1))
	assert.Equal(t, 0, Least([]float64{1.05, 1}, 0.1))
	assert.Equal(t, 1, Least([]float64{1.15, 1}, 0.1))
}
