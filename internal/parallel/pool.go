// Package parallel spreads short tasks over the cores with a hand-off of about a microsecond.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	yieldTime = 30 * time.Microsecond  // yielding any sooner risks a system call and a move to another core
	spinTime  = 200 * time.Microsecond // covers the serial work between two minibatches
	idleTime  = 20 * time.Millisecond  // a helper that sleeps this long exits
)

// A Pool runs tasks on the calling goroutine and on helpers that come and go by themselves,
// so it needs no closing. A nil Pool runs everything inline.
type Pool struct {
	helpers []helper
	running atomic.Bool
	_       [64]byte

	// The current Run. Only a worker that holds an unfinished task may read do and tasks.
	unclaimed  atomic.Int64
	unfinished atomic.Int64
	do         func(worker, task int)
	tasks      int
	failure    atomic.Pointer[failure]
	caller     sleeper
}

// New returns a pool of that many workers, the caller included. Zero means GOMAXPROCS.
func New(threads int) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	p := &Pool{helpers: make([]helper, threads-1), caller: newSleeper()}
	for i := range p.helpers {
		p.helpers[i].sleeper = newSleeper()
	}
	return p
}

// Workers returns the number of workers, which bounds the worker index that Run passes on.
func (p *Pool) Workers() int {
	if p == nil {
		return 1
	}
	return len(p.helpers) + 1
}

// Run calls do once for each task from 0 to tasks−1, starting them in order, and returns when all
// have finished. The caller is worker 0. If a task panics, the tasks not yet started are skipped and
// Run panics with the same value. A Run that finds the pool busy, such as one inside a task,
// runs inline as worker 0.
//
// Run allocates nothing, but do escapes: build a closure once, outside any hot loop.
func (p *Pool) Run(tasks int, do func(worker, task int)) {
	if tasks <= 1 || p.Workers() == 1 || !p.running.CompareAndSwap(false, true) {
		for task := range tasks {
			do(0, task)
		}
		return
	}
	p.do, p.tasks = do, tasks
	p.unfinished.Store(int64(tasks))
	p.unclaimed.Store(int64(tasks - 1))
	for i := range min(len(p.helpers), tasks-1) {
		p.summon(i)
	}
	defer p.finish()
	p.runTask(0, 0) // always the caller's, so that runs of two tasks find their data in cache
	p.work(0)
}

// finish waits for the tasks in hand, never for a helper that has none.
func (p *Pool) finish() {
	finished := func() bool { return p.unfinished.Load() == 0 }
	for !spin(finished) {
		p.caller.sleep(finished, nil)
	}
	p.do = nil
	failed := p.failure.Swap(nil)
	p.running.Store(false)
	if failed != nil {
		failed.resurface()
	}
}

// work claims and runs tasks until none is left.
func (p *Pool) work(worker int) {
	for {
		left := p.unclaimed.Add(-1)
		if left < 0 {
			return
		}
		p.runTask(worker, p.tasks-1-int(left))
	}
}

func (p *Pool) runTask(worker, task int) {
	defer func() {
		if value := recover(); value != nil {
			p.failure.CompareAndSwap(nil, &failure{resurface: func() { panic(value) }})
		}
		if p.unfinished.Add(-1) == 0 {
			p.caller.wake()
		}
	}()
	if p.failure.Load() == nil {
		p.do(worker, task)
	}
}

// A failure carries a task's panic to the caller.
type failure struct{ resurface func() }
