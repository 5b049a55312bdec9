//go:build unix

package safefile

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("deep/er", 0o777))
	require.NoError(t, os.WriteFile("deep/file", []byte("old"), 0o600))
	require.NoError(t, os.Symlink("../file", "deep/er/link"))
	require.NoError(t, os.Symlink("deep/er", "shortcut"))

	assert.True(t, Same("shortcut/link", "deep/file"))
	assert.True(t, Same("shortcut/../new", "deep/new"))
	assert.False(t, Same("shortcut/../new", "new"))
	require.NoError(t, Check("shortcut/link"))
	require.NoError(t, Write("shortcut/link", []byte("new")))

	text, err := os.ReadFile("deep/file")
	require.NoError(t, err)
	assert.Equal(t, "new", string(text))
	info, err := os.Stat("deep/file")
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	entries, err := os.ReadDir("deep")
	require.NoError(t, err)
	assert.Len(t, entries, 2, "no temporary file is left")
}

func TestWriteDoesNotReplaceAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	written := make(chan error)
	go func() { written <- Write("pipe", []byte("text")) }()
	text, err := os.ReadFile("pipe")
	require.NoError(t, err)
	require.NoError(t, <-written)
	assert.Equal(t, "text", string(text))
	assert.True(t, IsStream("pipe"))
}

func TestCheckRefusesALoopOfLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("loop", "loop"))
	assert.ErrorContains(t, Check("loop"), "cannot write loop")
}
