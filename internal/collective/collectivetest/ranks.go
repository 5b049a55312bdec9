// Package collectivetest runs ranks as goroutines, for tests.
package collectivetest

import (
	"errors"
	"slices"
	"sync"

	"github.com/descent/descent/internal/collective"
)

// ErrDeadlock is what a sum returns where MPI would hang or corrupt memory.
var ErrDeadlock = errors.New("deadlock: the ranks did not all ask for a sum of one length")

// Run calls work once for each rank, all at once, and returns what each returned.
func Run[T any](size int, work func(collective.Reducer) (T, error)) ([]T, []error) {
	j := &job{parts: make([][]float64, size)}
	j.changed.L = &j.mu
	values, errs := make([]T, size), make([]error, size)
	var wg sync.WaitGroup
	for number := range size {
		wg.Go(func() {
			defer j.leave()
			values[number], errs[number] = work(rank{j, number})
		})
	}
	wg.Wait()
	return values, errs
}

type job struct {
	mu             sync.Mutex
	changed        sync.Cond
	parts          [][]float64
	waiting, round int
	broken         bool // no further sum can be completed
}

func (j *job) leave() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.broken = true
	j.changed.Broadcast()
}

// complete gives every rank the total.
func (j *job) complete() {
	defer j.changed.Broadcast()
	total := j.parts[0]
	if slices.ContainsFunc(j.parts, func(part []float64) bool { return len(part) != len(total) }) {
		j.broken = true
		return
	}
	for _, part := range j.parts[1:] {
		for i, v := range part {
			total[i] += v
		}
	}
	for _, part := range j.parts[1:] {
		copy(part, total)
	}
	j.waiting = 0
	j.round++
}

type rank struct {
	*job
	number int
}

func (r rank) Rank() int { return r.number }
func (r rank) Size() int { return len(r.parts) }

func (r rank) Sum(values []float64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	round := r.round
	r.parts[r.number] = values
	r.waiting++
	if r.waiting == r.Size() && !r.broken {
		r.complete()
	}
	for r.round == round {
		if r.broken {
			return ErrDeadlock
		}
		r.changed.Wait()
	}
	return nil
}
