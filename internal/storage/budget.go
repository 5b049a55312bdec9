package storage

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// FitBytes is the part of a table's memory limit that is left for a fit's sums and minibatches.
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

// Spare returns how much of a memory limit the blocks never take.
func Spare(memory int64) int64 { return memory - max(memory/8, (memory-FitBytes)/4*3) }

// Limit lets the blocks take most of some memory. The rest is the table's room.
func (w *Writer) Limit(memory int64) {
	w.memory, w.allowed = memory, memory-Spare(memory)
	most := int(min(maxSlab, w.allowed/8+1)) // or a slab's unused end would count for much
	w.numbers.most, w.values.most, w.codes.most, w.indices.most = most, most, most, most
}
