package main

import (
	"math"
	"time"
	"unsafe"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/parallel"
	"github.com/descent/descent/internal/storage"
)

// fastest returns the least time that work takes, in seconds.
func fastest(work func()) float64 {
	best := math.Inf(1)
	for range 9 {
		began := time.Now()
		work()
		best = min(best, time.Since(began).Seconds())
	}
	return best
}

// reader returns a function with which all cores read an in-memory table once, and its size.
func reader(table *datasets.Table) (read func(), bytes int) {
	var runs [][]float64
	for i := range storage.Of(table).Blocks() {
		block, _ := storage.Of(table).Block(i, nil)
		numbers, codes := storage.Of(table).Memory(i)
		for _, run := range [][]float64{numbers, block.Sparse.Value, asFloats(codes), asFloats(block.Sparse.Index)} {
			runs, bytes = append(runs, run), bytes+8*len(run)
		}
	}
	const tasks = 64
	pool := parallel.New(0)
	return func() {
		pool.Run(tasks, func(_, task int) {
			for _, run := range runs[task*len(runs)/tasks : (task+1)*len(runs)/tasks] {
				kernel.Sum(run)
			}
		})
	}, bytes
}

func asFloats(x []int32) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(x))), len(x)/2)
}

// peakRate returns the operations a second that all cores reach on matrices in cache.
func peakRate() float64 {
	const size, length, tasks, repeats = 60, 96, 64, 200
	pool := parallel.New(0)
	seconds := fastest(func() {
		pool.Run(tasks, func(int, int) {
			w, a, z := kernel.NewMatrix(size, size), design.NewScores(size, length), design.NewScores(size, length)
			for range repeats {
				kernel.SetMul(z, w, a)
			}
		})
	})
	return tasks * repeats * 2 * size * size * length / seconds
}
