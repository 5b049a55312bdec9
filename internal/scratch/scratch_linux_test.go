package scratch

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFullDiskSaysWhatToChange(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	f := &File{file: full, dir: "/small"}
	defer f.Close()
	_, err = f.WriteAt([]byte{1}, 0)
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.EqualError(t, err, "cannot write a temporary file in /small: no space left on device; make room there, or set TMPDIR to another folder")
}

func TestAnArrayOutlastsTrimsAndGoesWithItsLastUser(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	isMapped := func() bool {
		runtime.GC()
		maps, _ := os.ReadFile("/proc/self/maps")
		return strings.Contains(string(maps), dir)
	}
	a, err := OnDisk[int32](100_001)
	require.NoError(t, err)
	want := make([]int32, len(a.Values))
	for i := 0; i < len(want); i += 1000 {
		a.Values[i], want[i] = int32(i), int32(i)
		Trim()
	}
	assert.True(t, isMapped())
	assert.Equal(t, want, a.Values)
	runtime.KeepAlive(a)
	assert.Eventually(t, func() bool { return !isMapped() }, time.Minute, time.Millisecond)
}
