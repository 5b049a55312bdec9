package scratch

import (
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapped lists the memory of every array on disk.
var mapped struct {
	sync.RWMutex
	regions [][]byte
}

// OnDisk returns n zeros in a temporary file. Those in use take memory until the next [Trim].
func OnDisk[T Value](n int) (*Array[T], error) {
	f, err := Create()
	if err != nil {
		return nil, err
	}
	defer f.Close() // the mapping keeps it
	// A store into a hole on a full disk would be a fault, and not an error.
	size, zeros := n*int(unsafe.Sizeof(T(0))), make([]byte, 64<<10)
	for at := 0; at < size; at += len(zeros) {
		if _, err := f.WriteAt(zeros, int64(at)); err != nil {
			return nil, err
		}
	}
	region, err := unix.Mmap(int(f.file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, f.writeError(err)
	}
	mapped.Lock()
	defer mapped.Unlock()
	mapped.regions = append(mapped.regions, region)
	a := &Array[T]{unsafe.Slice((*T)(unsafe.Pointer(&region[0])), n)}
	runtime.AddCleanup(a, unmap, region)
	return a, nil
}

func unmap(region []byte) {
	mapped.Lock()
	defer mapped.Unlock()
	mapped.regions = slices.DeleteFunc(mapped.regions, func(r []byte) bool { return &r[0] == &region[0] })
	_ = unix.Munmap(region) // fails only for what is not mapped
}

// Trim hands the memory of all arrays on disk back to the system. No value changes, so others
// may go on using them meanwhile.
func Trim() {
	mapped.RLock()
	defer mapped.RUnlock()
	for _, region := range mapped.regions {
		_ = unix.Madvise(region, unix.MADV_DONTNEED) // only advice
	}
}
