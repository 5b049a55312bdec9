package scratch

import (
	"os"

	"golang.org/x/sys/unix"
)

// folder is TMPDIR. Without that it is /tmp, or /var/tmp where /tmp is itself kept in memory.
func folder() string {
	var tmp unix.Statfs_t
	if os.Getenv(folderVariable) == "" && unix.Statfs("/tmp", &tmp) == nil && tmp.Type == unix.TMPFS_MAGIC && unix.Access("/var/tmp", unix.W_OK) == nil {
		return "/var/tmp"
	}
	return os.TempDir()
}

// ReadAhead starts to fetch a stretch of the file from the disk, and does not wait for it.
func (f *File) ReadAhead(offset, size int64) {
	_ = unix.Fadvise(int(f.file.Fd()), offset, size, unix.FADV_WILLNEED) // only advice
}
