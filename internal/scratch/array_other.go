//go:build !linux

package scratch

// OnDisk returns n zeros in memory, which this system's paging must find room for.
func OnDisk[T Value](n int) (*Array[T], error) { return &Array[T]{make([]T, n)}, nil }

// Trim has nothing to hand back.
func Trim() {}
