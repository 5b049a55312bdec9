package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A helper is the seat of one worker other than the caller.
type helper struct {
	sleeper
	alive atomic.Bool
}

// summon makes sure that helper i will look for work.
func (p *Pool) summon(i int) {
	h := &p.helpers[i]
	if !h.alive.Load() && h.alive.CompareAndSwap(false, true) {
		go p.help(i)
	}
	h.wake()
}

// help is the life of helper i: it works, spins, sleeps and, left idle, exits.
func (p *Pool) help(i int) {
	h := &p.helpers[i]
	idle := time.NewTimer(idleTime)
	defer idle.Stop()
	wanted := func() bool { return p.unclaimed.Load() > 0 }
	for {
		for spin(wanted) {
			p.work(i + 1)
		}
		idle.Reset(idleTime)
		if h.sleep(wanted, idle.C) {
			continue
		}
		// A Run that began just now saw this helper alive, and started no other.
		h.alive.Store(false)
		if !wanted() || !h.alive.CompareAndSwap(false, true) {
			return
		}
	}
}

// spin polls ready for up to spinTime and reports whether it came true.
func spin(ready func() bool) bool {
	const polls = 1024 // between looks at the clock
	var start time.Time
	for {
		for range polls {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		}
		if spun := time.Since(start); spun > spinTime {
			return false
		} else if spun > yieldTime {
			runtime.Gosched()
			yieldCore()
		}
	}
}

// A sleeper lets one goroutine block until woken. Waking it while it is awake costs one load.
type sleeper struct {
	asleep atomic.Bool
	alarm  chan struct{}
}

func newSleeper() sleeper { return sleeper{alarm: make(chan struct{}, 1)} }

// sleep blocks unless ready, and returns false on a timeout. It may return early.
func (s *sleeper) sleep(ready func() bool, timeout <-chan time.Time) bool {
	s.asleep.Store(true)
	defer s.asleep.Store(false)
	if ready() {
		return true
	}
	select {
	case <-s.alarm:
		return true
	case <-timeout:
		return false
	}
}

func (s *sleeper) wake() {
	if s.asleep.Load() {
		select {
		case s.alarm <- struct{}{}:
		default:
		}
	}
}
