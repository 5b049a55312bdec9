package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/descent/descent/internal/storage"
)

// What a limit must cover besides the tables and the fit.
const (
	programBytes = 34e6 // the code, which Go's own limit does not count
	mpiBytes     = 24e6 // the MPI library, likewise
	leastHeap    = 12e6 // for a small fit
	garbageBytes = 6e6  // what the collector needs beyond the live heap
	threadBytes  = 2e6  // a thread's text, blocks and tile
)

type memoryFlags struct {
	Memory byteSize `placeholder:"SIZE" help:"Most memory to use, such as 500MB; rows that do not fit go to a temporary file (default: half of what there is)."`
}

// A byteSize is written as 500MB or 1.5GiB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes > math.MaxInt64 || slices.Contains(text, ',') { // the library drops a comma, so 2,5MB would be 25
		return fmt.Errorf("%q is not a size such as 500MB or 4GB", text)
	}
	*s = byteSize(bytes)
	return nil
}

func (s byteSize) String() string { return humanize.Bytes(uint64(s)) }

// limitMemory limits the whole process, and returns how much of the limit is left for tables and the fit.
func (f *memoryFlags) limitMemory(c *console) (tables int64, err error) {
	outside, threads := int64(programBytes), threadBytes*int64(runtime.GOMAXPROCS(0))
	if c.world != nil {
		outside += mpiBytes
	}
	limit, least := int64(f.Memory), outside+threads+leastHeap
	if limit == 0 {
		host, _ := os.Hostname() // nameless machines count as one, which errs on the safe side
		sharing, err := c.countAlike(host)
		if err != nil {
			return 0, err
		}
		limit = max(least, storage.DefaultMemory()/int64(sharing))
	}
	if limit < least {
		return 0, usage(fmt.Sprintf("--memory %s is too little for the program and its threads; give it at least %dMB", f.Memory, least/1e6))
	}
	debug.SetMemoryLimit(min(limit-outside, debug.SetMemoryLimit(-1))) // GOMEMLIMIT may be lower
	return limit - outside - threads - garbageBytes, nil
}

// paceCollector lets garbage grow to a fixed size, as far as the least and the most percent of
// the live heap allow. Go would let it match a large table, whose numbers cost nothing to trace,
// and would collect all the time beside a small model. The pace is set anew after each collection.
func paceCollector(least, most uint64) {
	const garbage = 24 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*garbage/(1+live[0].Value.Uint64()), least), most)))
	runtime.AddCleanup(new(*byte), func(most uint64) { paceCollector(least, most) }, most)
}
