//go:build !linux

package scratch

import "os"

func folder() string { return os.TempDir() }

// ReadAhead leaves it to the system, which sees that the file is read in order.
func (*File) ReadAhead(offset, size int64) {}
