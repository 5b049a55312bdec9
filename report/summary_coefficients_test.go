package report_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

func TestAColumnsLevelsAreListedWholeOrNotAtAll(t *testing.T) {
	var many, few []string
	var y []float64
	for i := range 2000 {
		many, few = append(many, fmt.Sprint("m", i%61)), append(few, fmt.Sprint("f", i%12))
		y = append(y, float64(i%61/60*100+i%12/11)+math.Sin(float64(i*i)))
	}
	table, err := datasets.FromColumns(datasets.Texts("many", many), datasets.Texts("few", few), datasets.Numbers("y", y))
	require.NoError(t, err)
	for _, l1 := range []float64{0, 0.02} {
		r, err := train.Fit(t.Context(), table, train.Options{L1: train.Fixed(l1)})
		require.NoError(t, err)
		text := report.Summary(r)
		assert.Equal(t, 12, strings.Count(text, "\n  few=f"))
		assert.NotContains(t, text, "\n  many=m")
		assert.Contains(t, text, `all the levels of "many"`)
		assert.NotContains(t, text, "move the score most", "the column that does is left out")
		assert.Equal(t, l1 == 0, strings.Contains(text, `"many=m0"`))
	}
}
