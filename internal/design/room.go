package design

import (
	"math"

	"github.com/descent/descent/internal/storage"
)

// leastRoom is what a fit takes for itself, however little its table has left.
const leastRoom = 6 << 20

// Room returns the bytes that a fit may take. They are the same on every machine.
func (m *Matrix) Room() int {
	return int(min(max(storage.Of(m.rows.Table).Room(), leastRoom), math.MaxInt))
}

// regrow returns n values, in memory's if it has room. What has grown once is likely to grow
// again, as a working set does, so it then gets half as much to spare.
func regrow(memory []float64, n int) []float64 {
	if n <= cap(memory) {
		return memory[:n]
	}
	return make([]float64, n, n+cap(memory)/2)
}

// Squarable returns size, or less if memory is too short for a Hessian with so many rows.
func (m *Matrix) Squarable(size int) int {
	const copies = 4 // itself, its factor, and the buffers of two workers
	return min(size, int(math.Sqrt(float64(m.Room()/8/copies))))
}
