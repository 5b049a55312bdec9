//go:build unix

package safefile

import (
	"os"
	"strings"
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

func TestPermissionsFollowTheUmaskOnlyForANewFile(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	mode := func() os.FileMode {
		require.NoError(t, Write("file", []byte("text")))
		info, err := os.Stat("file")
		require.NoError(t, err)
		return info.Mode()
	}
	assert.Equal(t, os.FileMode(0o640), mode())
	require.NoError(t, os.Chmod("file", 0o666))
	assert.Equal(t, os.FileMode(0o666), mode())
}

func TestAWriteThatFailsHalfwayLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, Write("file", []byte("old")))
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	err := Write("file", make([]byte, 2<<20))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	assert.EqualError(t, err, "cannot write file: file too large")

	text, err := os.ReadFile("file")
	require.NoError(t, err)
	assert.Equal(t, "old", string(text))
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, entries, 1, "no temporary file is left")
}

func TestWriteAndCheckAgree(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("loop", "loop"))
	require.NoError(t, os.Mkdir("folder", 0o777))
	for path, want := range map[string]string{"loop": "symbolic links", "folder": "is a directory", "no/file": "its folder does not exist"} {
		assert.ErrorContains(t, Check(path), "cannot write "+path)
		assert.ErrorContains(t, Check(path), want)
		assert.Equal(t, Check(path), Write(path, nil))
	}
	longest := strings.Repeat("n", 255)
	assert.NoError(t, Check(longest))
	assert.NoError(t, Write(longest, nil))
}
