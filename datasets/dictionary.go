package datasets

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/internal/format"
)

// A dictionary gives each spelling in a text column a provisional code. All workers share
// it, and finding a known spelling takes no lock.
type dictionary struct {
	slots atomic.Pointer[[]atomic.Pointer[entry]] // open addressing, at most a quarter full
	full  atomic.Bool                             // a limit was passed, and the column is given up

	conventions          *conventions
	maxEntries, maxBytes int

	mu       sync.Mutex
	entries  []*entry
	bytes    int
	distinct [classes]int // the entries of each class

	order levelOrder
}

type entry struct {
	key
	code  int32
	class class
	raw   string // the cell as the file has it
}

// A key is a cell's last keyBytes, and so all of most cells, with their hash.
// Making and comparing keys takes no branch on the length, which would be unpredictable.
type key struct {
	a, b, c uint64
	hash    uint64 // with the length in its upper half
}

const keyBytes = 24

var hashSeed = maphash.MakeSeed()

// keyMasks[n] selects the last n of keyBytes.
var keyMasks = func() (masks [keyBytes + 1][3]uint64) {
	for n := range masks {
		for i := keyBytes - n; i < keyBytes; i++ {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// makeKeys sets keys[i] for the cell between marks[rows[i]] and the next mark.
func makeKeys(keys []key, text []byte, marks, rows []int32) {
	word := binary.LittleEndian.Uint64
	for i, row := range rows[:len(keys)] {
		end := int(marks[row+1])
		length := end - int(marks[row]) - 1
		tail, mask := (*[keyBytes]byte)(text[end-keyBytes:end]), &keyMasks[min(length, keyBytes)]
		a, b, c := word(tail[:])&mask[0], word(tail[8:])&mask[1], word(tail[16:])&mask[2]
		hi, lo := bits.Mul64(a*0x9e3779b97f4a7c15^b^0xa0761d6478bd642f, c^0xe7037ed1a0b428db)
		keys[i] = key{a, b, c, uint64(length)<<32 | (hi^lo)*0x9e3779b97f4a7c15>>32}
	}
}

func newDictionary(c *conventions, named bool) *dictionary {
	d := &dictionary{conventions: c, maxEntries: maxLevels, maxBytes: maxLevelBytes}
	if named {
		d.maxEntries, d.maxBytes = namedLevelsFactor*maxLevels, namedLevelsFactor*maxLevelBytes
	}
	d.resize(16)
	return d
}

// encode sets the codes of the cells between marks[rows[i]] and the next marks, and counts
// their classes. It gives up once the dictionary is full.
//
// Each step is a short loop over a batch of cells, so that their cache misses overlap.
func (d *dictionary) encode(codes []int32, cells *[classes]int, text []byte, marks, rows []int32) {
	const batch = 128
	var keys [batch]key
	var guesses [batch]*entry
	for ; len(rows) > 0 && !d.full.Load(); codes, rows = codes[min(batch, len(rows)):], rows[min(batch, len(rows)):] {
		keys := keys[:min(batch, len(rows))]
		makeKeys(keys, text, marks, rows)
		slots := *d.slots.Load()
		for i := range keys {
			guesses[i] = slots[int(keys[i].hash)&(len(slots)-1)].Load()
		}
		for i := range keys {
			e, k := guesses[i], &keys[i]
			if e == nil || (e.a^k.a)|(e.b^k.b)|(e.c^k.c)|(e.hash^k.hash) != 0 || k.hash>>32 > keyBytes {
				if e = d.find(*k, view(text[marks[rows[i]]+1:marks[rows[i]+1]])); e == nil {
					return
				}
			}
			codes[i] = e.code
			cells[e.class]++
		}
	}
}

// findWord is find for one of some words.
func (d *dictionary) findWord(words *format.Words, position int32) *entry {
	var k [1]key
	makeKeys(k[:], words.Text, words.Marks, []int32{position})
	return d.find(k[0], view(words.Word(position)))
}

// find returns the entry of a spelling, or nil if the dictionary is full.
func (d *dictionary) find(k key, raw string) *entry {
	if len(raw) > keyBytes {
		k.hash ^= maphash.String(hashSeed, raw) >> 32
	}
	if _, e := probe(*d.slots.Load(), k.hash, raw); e != nil {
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
	d.distinct[class]++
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
