package parallel

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (p *Pool) helpersAlive() (n int) {
	for i := range p.helpers {
		if p.helpers[i].alive.Load() {
			n++
		}
	}
	return n
}

// together runs one task on each worker, by making each wait for all the others.
func together(p *Pool, do func(worker int)) {
	var arrived sync.WaitGroup
	arrived.Add(p.Workers())
	p.Run(p.Workers(), func(worker, _ int) {
		arrived.Done()
		arrived.Wait()
		do(worker)
	})
}

func TestEachTaskRunsOnceAndInOrder(t *testing.T) {
	for _, p := range []*Pool{nil, New(1), New(2), New(7)} {
		for round := range 2000 {
			tasks := round % 23
			byWorker := make([][]int, p.Workers())
			p.Run(tasks, func(worker, task int) { byWorker[worker] = append(byWorker[worker], task) })
			for _, own := range byWorker {
				require.True(t, slices.IsSorted(own))
			}
			all := slices.Sorted(slices.Values(slices.Concat(byWorker...)))
			require.Len(t, all, tasks)
			for i, task := range all {
				require.Equal(t, i, task)
			}
		}
	}
}

func TestZeroThreadsMeansEveryCore(t *testing.T) {
	assert.Equal(t, runtime.GOMAXPROCS(0), New(0).Workers())
}

func TestHelpersComeBackFromSpinningSleepingAndExiting(t *testing.T) {
	p := New(3)
	for _, pause := range []time.Duration{0, spinTime, 10 * spinTime, idleTime, 2 * idleTime} {
		worked := make([]bool, p.Workers())
		together(p, func(worker int) { worked[worker] = true })
		assert.NotContains(t, worked, false)
		time.Sleep(pause)
	}
	assert.Eventually(t, func() bool { return p.helpersAlive() == 0 }, time.Minute, time.Millisecond)
}

func TestTheCallerWaitsForASlowTask(t *testing.T) {
	finished := false
	together(New(2), func(worker int) {
		if worker == 1 {
			time.Sleep(20 * spinTime)
			finished = true
		}
	})
	assert.True(t, finished)
}

func TestOneTaskWakesNobody(t *testing.T) {
	p := New(4)
	p.Run(1, func(worker, _ int) { assert.Zero(t, worker) })
	assert.Zero(t, p.helpersAlive())
}

func TestAStalledHelperHoldsNothingUp(t *testing.T) {
	p := New(2)
	p.helpers[0].alive.Store(true) // and never runs
	ran := 0
	p.Run(10, func(_, _ int) { ran++ })
	assert.Equal(t, 10, ran)
}

func TestAPanicResurfacesInTheCaller(t *testing.T) {
	p, broken := New(2), errors.New("broken")
	for culprit := range p.Workers() {
		assert.PanicsWithValue(t, broken, func() {
			together(p, func(worker int) {
				if worker == culprit {
					panic(broken)
				}
			})
		})
	}
	assert.NotPanics(t, func() { together(p, func(int) {}) })
}

func TestRunsMayNest(t *testing.T) {
	p := New(2)
	var ran atomic.Int64
	p.Run(5, func(_, _ int) { p.Run(3, func(_, _ int) { ran.Add(1) }) })
	assert.EqualValues(t, 15, ran.Load())
}

func TestRunDoesNotAllocate(t *testing.T) {
	p, do := New(2), func(_, _ int) {}
	assert.Zero(t, testing.AllocsPerRun(1000, func() { p.Run(8, do) }))
}

// BenchmarkHandOff times a Run in which both workers must take part.
func BenchmarkHandOff(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("needs two cores")
	}
	p := New(2)
	var arrived atomic.Int64
	meet := func(_, _ int) {
		for both := (arrived.Add(1) + 1) &^ 1; arrived.Load() < both; {
		}
	}
	for b.Loop() {
		p.Run(2, meet)
	}
}
