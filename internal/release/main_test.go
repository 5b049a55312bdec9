package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// On Linux, Go links a program statically unless it imports cgo or purego.
func TestOnlyTheMPIArchivesNeedGlibc(t *testing.T) {
	dynamic := regexp.MustCompile(`(?m)^runtime/cgo$|/purego$`)
	for _, target := range targets {
		if target.system == "linux" {
			packages, err := target.goCommand("list", "-deps", "../../cmd/train").Output()
			require.NoError(t, err)
			assert.Equal(t, target.mpi, dynamic.Match(packages), target)
		}
	}
}

func TestTheManualHasAllOfDocsButItsTests(t *testing.T) {
	t.Chdir("../..")
	folder := t.TempDir()
	require.NoError(t, copyManual(folder))
	files, err := os.ReadDir("docs")
	require.NoError(t, err)
	for _, file := range files {
		_, err := os.Stat(filepath.Join(folder, "docs", file.Name()))
		assert.Equal(t, filepath.Ext(file.Name()) != ".go", err == nil, file.Name())
	}
}
