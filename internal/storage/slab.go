package storage

import (
	"cmp"
	"unsafe"
)

const (
	cacheLine = 64
	hugePage  = 2 << 20
	maxSlab   = 64 << 20
)

// A slab hands out adjacent runs of memory, so that a pass over a table reads it in
// order. It grows by doubling: a small table stays small, and a large one gets huge pages.
type slab[T int32 | float64] struct {
	free []T
	size int // elements allocated so far
	most int // bytes in one allocation, if less than maxSlab
}

// take returns n zeroed elements.
func (s *slab[T]) take(n int) []T {
	s.ensure(n)
	run := s.free[:n:n]
	s.free = s.free[n:]
	return run
}

// ensure makes room for n elements in a row.
func (s *slab[T]) ensure(n int) {
	if n <= len(s.free) {
		return
	}
	width := int(unsafe.Sizeof(T(0)))
	n *= max(1, min(2*s.size, cmp.Or(s.most, maxSlab)/width)/n)
	align := cacheLine
	if n*width >= 2*hugePage {
		align = hugePage
	}
	memory := make([]T, n+align/width)
	skip := int(-uintptr(unsafe.Pointer(&memory[0]))%uintptr(align)) / width
	s.free = memory[skip : skip+n]
	s.size += n
	if align == hugePage {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s.free[0])), n*width))
	}
}

// extend appends to run, which is empty or the last thing that extend returned.
func (s *slab[T]) extend(run, more []T) []T {
	if len(run) == 0 || len(more) > len(s.free) {
		s.ensure(len(run) + len(more))
		run = append(s.free[:0], run...)
		s.free = s.free[len(run):]
	}
	s.free = s.free[len(more):]
	return append(run, more...)
}

// Floats returns n zeros that start on a cache line and, if they are many, lie in huge pages.
func Floats(n int) []float64 { return new(slab[float64]).take(n) }
