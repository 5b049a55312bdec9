package datasets

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A dictionary gives each spelling in a text column a provisional code. All workers share
// it, and finding a known spelling takes no lock.
type dictionary struct {
	slots atomic.Pointer[[]atomic.Pointer[entry]] // open addressing, at most a quarter full
	full  atomic.Bool                             // a limit was passed, and the column is given up

	conventions          *conventions
	maxEntries, maxBytes int

	mu      sync.Mutex
	entries []*entry
	bytes   int

	order levelOrder
}

type entry struct {
	key
	code  int32
	class class
	raw   string // the cell as the file has it
}

// A key is a cell's last keyBytes, and so all of most cells, with a hash of the whole.
// Making and comparing keys takes no branch on the length, which would be unpredictable.
type key struct {
	a, b, c uint64
	hash    uint64 // with the length in its upper half
}

const keyBytes = 24

var (
	hashSeed = maphash.MakeSeed()
	// keyMasks[n:] starts with a mask of the last n of keyBytes.
	keyMasks = append(make([]byte, keyBytes), bytes.Repeat([]byte{0xff}, keyBytes)...)
)

// keyOf returns the key of text[start:end], which has a margin before it.
func keyOf(text []byte, start, end int) key {
	word := binary.LittleEndian.Uint64
	tail, mask := text[end-keyBytes:end], keyMasks[min(end-start, keyBytes):][:keyBytes]
	k := key{a: word(tail) & word(mask), b: word(tail[8:]) & word(mask[8:]), c: word(tail[16:]) & word(mask[16:])}
	hi, lo := bits.Mul64(k.a*0x9e3779b97f4a7c15^k.b^0xa0761d6478bd642f, k.c^0xe7037ed1a0b428db)
	hash := (hi ^ lo) * 0x9e3779b97f4a7c15
	if end-start > keyBytes {
		hash = maphash.Bytes(hashSeed, text[start:end])
	}
	k.hash = uint64(end-start)<<32 | hash>>32
	return k
}

func newDictionary(c *conventions, named bool) *dictionary {
	d := &dictionary{conventions: c, maxEntries: maxLevels, maxBytes: maxLevelBytes}
	if named {
		d.maxEntries, d.maxBytes = namedLevelsFactor*maxLevels, namedLevelsFactor*maxLevelBytes
	}
	d.resize(64)
	return d
}

// find returns the entry of text[start:end], or nil if the dictionary is full.
func (d *dictionary) find(text []byte, start, end int) *entry {
	k, slots := keyOf(text, start, end), *d.slots.Load()
	if e := slots[int(k.hash)&(len(slots)-1)].Load(); e != nil && end-start <= keyBytes &&
		(e.a^k.a)|(e.b^k.b)|(e.c^k.c)|(e.hash^k.hash) == 0 {
		return e
	}
	raw := view(text[start:end])
	if _, e := probe(slots, k.hash, raw); e != nil {
		return e
	}
	return d.add(k, raw)
}

// probe returns the slot that holds a spelling and its entry, or the empty slot for it.
func probe(slots []atomic.Pointer[entry], hash uint64, raw string) (*atomic.Pointer[entry], *entry) {
	for i := int(hash); ; i++ {
		slot := &slots[i&(len(slots)-1)]
		if e := slot.Load(); e == nil || e.hash == hash && e.raw == raw {
			return slot, e
		}
	}
}

func (d *dictionary) add(k key, raw string) *entry {
	class := d.conventions.classify(trim(unquote(raw)))
	d.mu.Lock()
	defer d.mu.Unlock()
	slots := *d.slots.Load()
	slot, e := probe(slots, k.hash, raw)
	if e != nil {
		return e
	}
	if len(d.entries) == d.maxEntries || d.bytes+len(raw) > d.maxBytes {
		d.full.Store(true)
		return nil
	}
	e = &entry{key: k, raw: strings.Clone(raw), code: int32(len(d.entries)), class: class}
	d.entries, d.bytes = append(d.entries, e), d.bytes+len(raw)
	if slot.Store(e); 4*len(d.entries) > len(slots) {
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

// levels returns the sorted levels of the codes in use, and the final code for each. Only
// new spellings are sorted, so a scan can ask again for every chunk.
func (d *dictionary) levels(used []bool) (sorted []string, final []int32) {
	added := make([]string, len(d.entries)-len(d.order))
	for i, e := range d.entries[len(d.order):] {
		if added[i] = Level(unquote(e.raw)); slices.Contains(d.conventions.markers, added[i]) {
			added[i] = Missing
		}
	}
	d.order = d.order.extend(added)
	return d.order.number(used)
}

// worn reports whether a scan should start a new dictionary, to stay in constant memory.
func (d *dictionary) worn() bool {
	return d.full.Load() || len(d.entries) > maxLevels/2 || d.bytes > maxLevelBytes/2
}
