package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryTrialRunsBothWays(t *testing.T) {
	var out strings.Builder
	s := survey{
		rows: counts{60}, columns: counts{2}, levels: counts{2}, classes: counts{3},
		only: *regexp.MustCompile(""), limit: time.Hour, dir: t.TempDir(), out: &out,
	}
	require.NoError(t, s.run(nil))
	// Text has no ONNX, and a network no coefficients.
	assert.Equal(t, 2+len(fitTrials)+len(usedModels)*len(useTrials)-2, strings.Count(out.String(), "\n"))
	assert.NotContains(t, out.String(), "**")
}
