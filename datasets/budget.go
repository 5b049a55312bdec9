package datasets

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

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

// Room returns how many bytes of Options.Memory the table has left for those who use it.
func (t *Table) Room() int64 { return t.room }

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

// limit lets the store's blocks take three quarters of some memory. The rest is the table's room.
func (s *store) limit(memory int64) {
	s.memory = memory
	most := int(min(maxSlab, memory/16)) // or a slab's unused end would count for much
	s.numbers.most, s.values.most, s.codes.most, s.indices.most = most, most, most, most
}

// fits reports whether a block of so many more bytes may stay in memory.
func (s *store) fits(bytes int) bool {
	return s.spill == nil && s.resident+int64(bytes) <= s.memory/4*3
}
