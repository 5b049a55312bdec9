package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/optimizers"
)

func requireAllSolved(t *testing.T, problems []problem) {
	for _, p := range problems {
		check, err := optimizers.CheckGradient(t.Context(), optimizers.Problem{Func: p.value, Grad: p.gradient}, p.start)
		require.NoError(t, err)
		assert.Less(t, check.Error, 1e-5, "%s: %v", p.name, check)

		out, err := attempt(descent("default", nil), p, true)
		require.NoError(t, err)
		assert.True(t, out.solved && out.claimed, "%s: %+v", p.name, out)
	}
}

func TestTheDefaultSolvesMGH(t *testing.T) { requireAllSolved(t, mghProblems()) }

func TestTheDefaultSolvesNIST(t *testing.T) {
	data := os.Getenv("DESCENT_TEST_DATA")
	if data == "" {
		t.Skip("DESCENT_TEST_DATA is not set")
	}
	problems, err := nistProblems(filepath.Join(data, "nist-nonlinear"))
	require.NoError(t, err)
	require.Len(t, problems, 54)
	requireAllSolved(t, problems)
}
