// Package levels gives the spellings in a text column their codes, and sorts them.
package levels

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
)

// A text column past either of these is not stored, which keeps identifiers cheap. One that was
// asked for by name, or that holds prose, may be namedLevelsFactor times as large.
const (
	MaxLevels         = 100_000
	maxLevelBytes     = 8 << 20
	namedLevelsFactor = 50
)

// A Dictionary gives each spelling in a text column a provisional code. All workers share
// it, and finding a known spelling takes no lock.
type Dictionary struct {
	slots atomic.Pointer[[]atomic.Pointer[Entry]] // open addressing, at most a quarter full
	Full  atomic.Bool                             // a limit was passed, and the column is given up

	conventions          *parse.Conventions
	maxEntries, maxBytes int

	mu            sync.Mutex
	Entries       []*Entry
	bytes, spaces int
	Distinct      [parse.Classes]int // the entries of each class

	Order Order
}

type Entry struct {
	key
	Code  int32
	Class parse.Class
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

func NewDictionary(c *parse.Conventions, named bool) *Dictionary {
	d := &Dictionary{conventions: c, maxEntries: MaxLevels, maxBytes: maxLevelBytes}
	if named {
		d.enlarge()
	}
	d.resize(16)
	return d
}

func (d *Dictionary) enlarge() {
	d.maxEntries, d.maxBytes = namedLevelsFactor*MaxLevels, namedLevelsFactor*maxLevelBytes
}

// Prose reports whether texts with so many spaces in all run to more than five words on average.
func Prose(spaces, texts int) bool { return spaces >= 5*texts }

// Encode sets the codes of the cells between marks[rows[i]] and the next marks, and counts
// their classes. It gives up once the dictionary is full.
//
// Each step is a short loop over a batch of cells, so that their cache misses overlap.
func (d *Dictionary) Encode(codes []int32, cells *[parse.Classes]int, text []byte, marks, rows []int32) {
	const batch = 128
	var keys [batch]key
	var guesses [batch]*Entry
	for ; len(rows) > 0 && !d.Full.Load(); codes, rows = codes[min(batch, len(rows)):], rows[min(batch, len(rows)):] {
		keys := keys[:min(batch, len(rows))]
		makeKeys(keys, text, marks, rows)
		slots := *d.slots.Load()
		for i := range keys {
			guesses[i] = slots[int(keys[i].hash)&(len(slots)-1)].Load()
		}
		for i := range keys {
			e, k := guesses[i], &keys[i]
			if e == nil || (e.a^k.a)|(e.b^k.b)|(e.c^k.c)|(e.hash^k.hash) != 0 || k.hash>>32 > keyBytes {
				e = d.find(*k, parse.View(text[marks[rows[i]]+1:marks[rows[i]+1]]))
				if e == nil {
					return
				}
			}
			codes[i] = e.Code
			cells[e.Class]++
		}
	}
}

// FindWord is find for one of some words.
func (d *Dictionary) FindWord(words *format.Words, position int32) *Entry {
	var k [1]key
	makeKeys(k[:], words.Text, words.Marks, []int32{position})
	return d.find(k[0], parse.View(words.Word(position)))
}

// find returns the entry of a spelling, or nil if the dictionary is full.
func (d *Dictionary) find(k key, raw string) *Entry {
	if len(raw) > keyBytes {
		k.hash ^= maphash.String(hashSeed, raw) >> 32
	}
	if _, e := probe(*d.slots.Load(), k.hash, raw); e != nil {
		return e
	}
	return d.add(k, raw)
}

// probe returns the slot that holds a spelling and its entry, or the empty slot for it.
func probe(slots []atomic.Pointer[Entry], hash uint64, raw string) (*atomic.Pointer[Entry], *Entry) {
	for i := int(hash); ; i++ {
		slot := &slots[i&(len(slots)-1)]
		if e := slot.Load(); e == nil || e.hash == hash && e.raw == raw {
			return slot, e
		}
	}
}

func (d *Dictionary) add(k key, raw string) *Entry {
	class := d.conventions.Classify(chunk.Cell(raw))
	d.mu.Lock()
	defer d.mu.Unlock()
	slots := *d.slots.Load()
	slot, e := probe(slots, k.hash, raw)
	if e != nil {
		return e
	}
	overflows := func() bool { return len(d.Entries) == d.maxEntries || d.bytes+len(raw) > d.maxBytes }
	if overflows() && Prose(d.spaces, len(d.Entries)) {
		d.enlarge()
	}
	if overflows() {
		d.Full.Store(true)
		return nil
	}
	e = &Entry{key: k, raw: strings.Clone(raw), Code: int32(len(d.Entries)), Class: class}
	d.Entries, d.bytes, d.spaces = append(d.Entries, e), d.bytes+len(raw), d.spaces+strings.Count(raw, " ")
	d.Distinct[class]++
	slot.Store(e)
	if 4*len(d.Entries) > len(slots) {
		d.resize(4 * len(slots))
	}
	return e
}

func (d *Dictionary) resize(size int) {
	slots := make([]atomic.Pointer[Entry], size)
	for _, e := range d.Entries {
		slot, _ := probe(slots, e.hash, e.raw)
		slot.Store(e)
	}
	d.slots.Store(&slots)
}

// Excess says what a full dictionary could not hold, and what to do.
func (d *Dictionary) Excess() string {
	advice := "leave it out"
	if d.maxEntries == MaxLevels {
		advice += ", or raise the limit by naming it in --categorical"
	}
	return fmt.Sprintf("more than %d different values, or %d MB of them; %s", d.maxEntries, d.maxBytes>>20, advice)
}

// Levels returns the sorted levels of the codes in use, and the final code for each. Only
// new spellings are sorted, so a scan can ask again for every chunk.
func (d *Dictionary) Levels(used []bool) (sorted []string, final []int32) {
	added := make([]string, len(d.Entries)-len(d.Order))
	for i, e := range d.Entries[len(d.Order):] {
		added[i] = parse.Level(chunk.Unquote(e.raw))
		if slices.Contains(d.conventions.Markers, added[i]) {
			added[i] = parse.Missing
		}
	}
	d.Order = d.Order.Extend(added)
	return d.Order.Number(used)
}

// HalfFull reports whether a scan should start a new dictionary, to stay in constant memory.
func (d *Dictionary) HalfFull() bool {
	return d.Full.Load() || len(d.Entries) > MaxLevels/2 || d.bytes > maxLevelBytes/2
}

// Spellings are some entries of a dictionary.
type Spellings struct {
	Raw  []string
	Full bool
}

// Except returns the spellings that another dictionary lacks.
func (d *Dictionary) Except(other *Dictionary) Spellings {
	s, slots := Spellings{Full: d.Full.Load()}, *other.slots.Load()
	for _, e := range d.Entries {
		if _, known := probe(slots, e.hash, e.raw); known == nil {
			s.Raw = append(s.Raw, e.raw)
		}
	}
	return s
}

// Add takes in the spellings of another dictionary.
func (d *Dictionary) Add(s Spellings) {
	var word format.Words
	for _, raw := range s.Raw {
		word.Reset()
		word.AddField([]byte(raw))
		d.FindWord(&word, 0)
	}
	if s.Full {
		d.Full.Store(true)
	}
}

// Cells returns the spellings, without their quotes and outer spaces.
func (d *Dictionary) Cells() []string {
	cells := make([]string, len(d.Entries))
	for i, e := range d.Entries {
		cells[i] = chunk.Cell(e.raw)
	}
	return cells
}
