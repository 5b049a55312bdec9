package datasets

import (
	"math"
	"slices"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"

	"github.com/descent/descent/internal/collective"
)

// FitBytes is the part of Options.Memory that is left for a fit's sums and minibatches.
const FitBytes = 32 << 20

// DefaultMemory returns half of the memory that the machine has or its cgroup allows. The
// other half is left to other programs, and to the system's cache of what goes to disk.
func DefaultMemory() int64 { return allowedMemory() / 2 }

var allowedMemory = sync.OnceValue(func() int64 {
	allowed := uint64(math.MaxInt64)
	group, _ := memlimit.FromCgroup()
	for _, limit := range []uint64{memory.TotalMemory(), group} {
		if limit > 0 { // or else there is none, or it is unknown
			allowed = min(allowed, limit)
		}
	}
	return int64(allowed)
})

// Room returns how many bytes of Options.Memory the table has left for those who use it. Of
// shares it is the least that any has left, so that the ranks choose their methods alike.
func (t *Table) Room() int64 { return t.room }

func (t *Table) agreeOnRoom(ranks *collective.Group) error {
	all, err := collective.Gather(ranks, t.room)
	if err == nil {
		t.room = slices.Min(all)
	}
	return err
}

// Spilled returns how many bytes of the table are on disk, for lack of memory.
func (t *Table) Spilled() int64 {
	if t.spill == nil {
		return 0
	}
	return t.spill.size
}

// Close deletes what the table has on disk, which can then no longer be read. That also happens
// when the table is collected, and however the process ends.
func (t *Table) Close() error { return t.spill.close() }

// limit lets the store's blocks take most of some memory. The rest is the table's room.
func (s *store) limit(memory int64) {
	s.memory, s.allowed = memory, max(memory/8, (memory-FitBytes)/4*3)
	most := int(min(maxSlab, s.allowed/8+1)) // or a slab's unused end would count for much
	s.numbers.most, s.values.most, s.codes.most, s.indices.most = most, most, most, most
}

// fits reports whether a block of so many more bytes may stay in memory.
func (s *store) fits(bytes int) bool {
	return s.spill == nil && s.resident+int64(bytes) <= s.allowed
}
