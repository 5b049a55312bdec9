package mpi

import (
	"fmt"
	"runtime"
	"slices"
)

// A World is all the ranks of the job. Only the goroutine that joined it may use it.
type World struct {
	*binding
	rank, size int32
}

// A binding holds a library's functions and constants. A handle is an address in Open MPI and
// an int in MPICH; either is passed as a word.
type binding struct {
	initThread func(argc, argv uintptr, required int32, provided *int32) int32
	commRank   func(comm uintptr, rank *int32) int32
	commSize   func(comm uintptr, size *int32) int32
	finalize   func() int32
	exit       func(code int32) // C's
	sumInPlace func(values []float64) int32

	abi
}

// An abi is the constants in one kind of library's mpi.h.
type abi struct {
	world, double, sum, inPlace uintptr
	funneled                    int32 // there are other threads, but only one calls MPI
}

// Join loads MPI and meets the other ranks. It ties the calling goroutine to its thread for good.
func (l Launch) Join() (*World, error) {
	runtime.LockOSThread()
	b, file, err := load(l.libraries)
	if err != nil {
		return nil, err
	}
	var provided int32
	w := &World{binding: b}
	if b.initThread(0, 0, b.funneled, &provided) != 0 || b.commRank(b.world, &w.rank) != 0 || b.commSize(b.world, &w.size) != 0 {
		return nil, fmt.Errorf("%s could not start MPI", file)
	}
	if err := l.check(file, w.Size()); err != nil {
		return nil, err
	}
	return w, nil
}

// Rank numbers this process from 0.
func (w *World) Rank() int { return int(w.rank) }

// Size returns the number of ranks.
func (w *World) Size() int { return int(w.size) }

// Sum replaces values by their totals over all ranks.
func (w *World) Sum(values []float64) error {
	const most = 1 << 27 // so that even the bytes can be counted in a C int
	for part := range slices.Chunk(values, most) {
		if code := w.sumInPlace(part); code != 0 {
			return fmt.Errorf("MPI_Allreduce failed with code %d", code)
		}
	}
	return nil
}

// Exit ends MPI and the process. All ranks must call it, or none of them ends.
//
// MPICH 5 tells its launcher that a rank has finished only in a C exit handler, which [os.Exit] would
// not run. The launcher would then take the first rank that ends for dead, and kill the others.
func (w *World) Exit(code int) {
	w.finalize()
	w.exit(int32(code))
}
