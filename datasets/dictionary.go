package datasets

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A dictionary gives each spelling in a text column a provisional code. All workers share
// it, and finding a known spelling takes no lock.
type dictionary struct {
	slots atomic.Pointer[[]atomic.Pointer[entry]] // open addressing, at most half full
	full  atomic.Bool                             // a limit was passed, and the column is given up

	conventions          *conventions
	maxEntries, maxBytes int

	mu      sync.Mutex
	entries []*entry
	bytes   int
}

type entry struct {
	hash  uint64
	raw   string // the cell as the file has it
	code  int32
	class class
}

var hashSeed = maphash.MakeSeed()

func newDictionary(c *conventions, named bool) *dictionary {
	d := &dictionary{conventions: c, maxEntries: maxLevels, maxBytes: maxLevelBytes}
	if named {
		d.maxEntries, d.maxBytes = namedLevelsFactor*maxLevels, namedLevelsFactor*maxLevelBytes
	}
	d.resize(16)
	return d
}

// find returns the entry of a spelling, or nil if the dictionary is full.
func (d *dictionary) find(raw string) *entry {
	hash := maphash.String(hashSeed, raw)
	if _, e := probe(*d.slots.Load(), hash, raw); e != nil {
		return e
	}
	return d.add(hash, raw)
}

// probe returns the slot that holds a spelling and its entry, or the empty slot for it.
func probe(slots []atomic.Pointer[entry], hash uint64, raw string) (*atomic.Pointer[entry], *entry) {
	for i := hash; ; i++ {
		slot := &slots[i&uint64(len(slots)-1)]
		if e := slot.Load(); e == nil || e.hash == hash && e.raw == raw {
			return slot, e
		}
	}
}

func (d *dictionary) add(hash uint64, raw string) *entry {
	class := d.conventions.classify(trim(unquote(raw)))
	d.mu.Lock()
	defer d.mu.Unlock()
	slots := *d.slots.Load()
	slot, e := probe(slots, hash, raw)
	if e != nil {
		return e
	}
	if len(d.entries) == d.maxEntries || d.bytes+len(raw) > d.maxBytes {
		d.full.Store(true)
		return nil
	}
	e = &entry{hash: hash, raw: strings.Clone(raw), code: int32(len(d.entries)), class: class}
	d.entries, d.bytes = append(d.entries, e), d.bytes+len(raw)
	if slot.Store(e); 2*len(d.entries) > len(slots) {
		d.resize(4 * len(slots))
	}
	return e
}

func (d *dictionary) resize(size int) {
	slots := make([]atomic.Pointer[entry], size)
	for _, e := range d.entries {
		slot, _ := probe(slots, e.hash, e.raw)
		slot.Store(e)
	}
	d.slots.Store(&slots)
}

// excess says what a full dictionary could not hold, and what to do.
func (d *dictionary) excess() string {
	advice := "leave it out"
	if d.maxEntries == maxLevels {
		advice += ", or raise the limit by naming it in --categorical"
	}
	return fmt.Sprintf("more than %d different values, or %d MB of them; %s", d.maxEntries, d.maxBytes>>20, advice)
}

// distinct counts the spellings of each class.
func (d *dictionary) distinct() (counts [classes]int) {
	for _, e := range d.entries {
		counts[e.class]++
	}
	return counts
}

// levels returns the sorted levels, and the final code for each provisional one.
func (d *dictionary) levels() (sorted []string, final []int32) {
	levels := make([]string, len(d.entries))
	for i, e := range d.entries {
		if levels[i] = Level(unquote(e.raw)); slices.Contains(d.conventions.markers, levels[i]) {
			levels[i] = Missing
		}
	}
	return sortLevels(levels)
}
