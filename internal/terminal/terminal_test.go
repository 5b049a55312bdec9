package terminal

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCleanLeavesNothingThatActs(t *testing.T) {
	assert.Equal(t, `Zürich\x1b[0m\n\u009b\u202e\x9b`, Clean("Zürich\x1b[0m\n\u009b\u202e\x9b"))
	rapid.Check(t, func(t *rapid.T) {
		clean := Clean(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		assert.True(t, utf8.ValidString(clean))
		assert.NotRegexp(t, `\p{Cc}`, clean)
		assert.Equal(t, clean, Clean(clean))
	})
}

func TestCleanJSONKeepsTheValue(t *testing.T) {
	const value = "a\x7f\u009b\u202eé"
	text, err := json.Marshal(value)
	require.NoError(t, err)
	clean := CleanJSON(string(text))
	assert.Equal(t, `"a\u007f\u009b\u202eé"`, clean)
	var back string
	require.NoError(t, json.Unmarshal([]byte(clean), &back))
	assert.Equal(t, value, back)
}

func TestLayoutCountsCells(t *testing.T) {
	var page Page
	page.Table(1, [][]string{{"東京", "1"}, {"e\u0301", "22"}})
	assert.Equal(t, Page{"  東京   1", "  e\u0301     22"}, page)
	assert.Equal(t, "東…", Cut("東京都", 4))
	assert.Equal(t, []string{"a bb", "cccccc", "d"}, Wrap("a bb cccccc d", 4))
	assert.Equal(t, "█▅▁", Sparkline([]float64{2, 1.5, 1, 0.5, 0}, 3))
}

func TestChartPlacesCurves(t *testing.T) {
	chart := Chart{Low: 1e-8, High: 1e8, Curves: []Curve{
		{'a', []float64{0, 100}, []float64{1, 1}},
		{'b', []float64{0, 1, 2}, []float64{100, 1e4, math.NaN()}},
		{'c', []float64{0, 1}, []float64{0.01, -1}},
	}}
	lines := chart.Lines()
	assert.Equal(t, "    1e0 ┤"+strings.Repeat("a", chartColumns), lines[8])
	assert.Contains(t, lines[0], "↑", "an overflow leaves by the top")
	assert.Regexp(t, "1e-8 ┤ +c+$", lines[16], "rounding below the optimum lies on the floor")
	assert.NotContains(t, strings.Join(lines, ""), "\x1b")
	chart.Colour = true
	assert.Contains(t, chart.Lines()[8], "\x1b[")
}
