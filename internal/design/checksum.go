package design

import (
	"hash/crc32"
	"unsafe"

	"github.com/descent/descent/datasets"
)

// Checksum returns a number that changes if any row's target, weight, offset, LIBSVM
// entries or cells of the given columns do.
func Checksum(rows Rows, columns []*datasets.Column) (uint64, error) {
	m, err := New(rows, &datasets.Schema{}, Shape{})
	if err != nil {
		return 0, err
	}
	var total [1]float64 // exact, as it adds whole numbers below 2³²
	err = m.sum(total[:], 8*float64(3+len(columns)), false, func(t *Tile, sums []float64) {
		sum := digest(digest(digest(uint32(mix(uint64(t.First))), t.Target), t.Weight), t.Offset)
		for _, c := range columns {
			if c.Kind == datasets.Text {
				sum = digest(sum, t.Codes(c))
			} else {
				sum = digest(sum, t.Numbers(c))
			}
		}
		if s := t.block.Sparse; t.start == 0 {
			sum = digest(digest(digest(sum, s.Start), s.Index), s.Value)
		}
		sums[0] += float64(sum)
	})
	return uint64(total[0]), err
}

func digest[T float64 | int32](sum uint32, values []T) uint32 {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
	return crc32.Update(sum, crc32.IEEETable, bytes)
}
