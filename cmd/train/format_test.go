package main

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train"
)

func TestCellsStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "@x": "'@x", "+A1": "'+A1", "-2+3": "'-2+3", " =1": "' =1", "\t=1": "\"'\t=1\"",
		"-1": "-1", "+1e-3": "+1e-3", "-1,5": `"-1,5"`, "-": "-", "-Inf": "'-Inf", "a=b": "a=b",
		`a"b`: `"a""b"`, "a\r\nb": "\"a\nb\"", "a;=1": `"a;=1"`, "\x1b[2J": `\x1b[2J`, "\r=1": `\r=1`,
	} {
		assert.Equal(t, want, string(appendCell(nil, cell)), "%q", cell)
	}
}

func TestNumbersReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(t, "v")
		back, err := strconv.ParseFloat(string(appendNumber(nil, v)), 64)
		require.NoError(t, err)
		assert.True(t, v == back)
	})
}

func TestProgressTellsTheTimeLeft(t *testing.T) {
	assert.Equal(t, "reading  █████░░░░░░░░░░░░░░░  25% of 400 MB  about 6 s left", readingLine("reading", 1e8, 4e8, 2*time.Second))

	// The residual falls tenfold each second, from 1 towards 1e-6.
	lineAfterTwoSeconds := func(limit int) (line string) {
		progress := &fitProgress{tol: 1e-6}
		for i := range 3 {
			require.NoError(t, progress.observe(train.Progress{Record: optimizers.Record{
				Iteration: i, Limit: limit, F: float64(3 - i), Gap: math.Inf(1), GradientNorm: 0.5,
				Residual: math.Pow(10, -float64(i)), Elapsed: time.Duration(i) * time.Second,
			}}))
			line = progress.line()
		}
		return line
	}
	assert.Equal(t, "fitting  #2  F 1.00000  |∇| 5e-01  █▅▁  about 4 s left", lineAfterTwoSeconds(100))
	assert.Contains(t, lineAfterTwoSeconds(5), "at most 3 s left")
}
