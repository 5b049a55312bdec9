package train_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/train"
)

func TestClassesKeepTheirLeadingZeros(t *testing.T) {
	read := func(opts datasets.Options) *datasets.Table {
		table, err := datasets.ReadFrom(t.Context(), strings.NewReader("x,zip\n1,02134\n2,02134\n8,501\n9,501\n"), "d.csv", opts)
		require.NoError(t, err)
		return table
	}
	fit, err := train.Fit(t.Context(), read(datasets.Options{}), train.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"501", "02134"}, fit.Model.Classes)
	predictions, err := fit.Model.Predict(t.Context(), read(fit.Model.ReadOptions()))
	require.NoError(t, err)
	assert.Equal(t, "02134", predictions.Label(0))
}
