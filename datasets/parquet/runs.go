package parquet

import (
	"math/bits"

	"github.com/parquet-go/bitpack"
)

// runs decodes small integers that are stored as runs, each either of one repeated value or of
// values packed eight at a time.
type runs struct {
	stream
	width int // in bits

	repeats int // left in the current run
	value   int32
	packs   int // likewise
	pack    [8]int32
	pending int // the last values of pack, which are yet to be read
}

// turn starts the next run.
func (r *runs) turn() {
	header := r.uvarint()
	check(header < 1<<33)
	if header&1 == 1 {
		r.packs = int(header >> 1)
		return
	}
	r.repeats, r.value = int(header>>1), 0
	for i, b := range r.take((r.width + 7) / 8) {
		r.value |= int32(b) << (8 * i)
	}
}

func (r *runs) read(dst []int32) {
	for len(dst) > 0 {
		var n int
		switch {
		case r.pending > 0:
			n = copy(dst, r.pack[8-r.pending:])
			r.pending -= n
		case r.repeats > 0:
			n = min(r.repeats, len(dst))
			for i, value := 0, r.value; i < n; i++ {
				dst[i] = value
			}
			r.repeats -= n
		case r.packs == 0:
			r.turn()
		case len(dst) < 8 || len(r.stream) < r.width:
			r.unpack(r.pack[:])
			r.pending = 8
		default:
			n = 8 * min(r.packs, len(dst)/8, len(r.stream)/max(r.width, 1)+1)
			r.unpack(dst[:n])
		}
		dst = dst[n:]
	}
}

// unpack fills dst from whole packs. Some writers cut the last one short, after its last value.
func (r *runs) unpack(dst []int32) {
	packs := len(dst) / 8
	check(len(r.stream) > (packs-1)*r.width || r.width == 0)
	unpack(dst, r.take(min(packs*r.width, len(r.stream))), r.width)
	r.packs -= packs
}

func unpack[T int32 | int64](dst []T, packed []byte, width int) {
	if width == 0 {
		clear(dst)
	} else {
		bitpack.Unpack(dst, packed, uint(width))
	}
}

// A bitmap has a bit for each cell of a page, which is set if the cell is not null.
type bitmap []uint64

// readBitmap decodes the definition levels of n cells into b's memory, and reports whether any is null.
func readBitmap(b bitmap, levels stream, present int32, n int) (_ bitmap, nulls bool) {
	r := runs{stream: levels, width: bits.Len32(uint32(present))}
	if r.turn(); r.repeats >= n && r.value == present {
		return b, false
	}
	b = resize(b, n/64+2)
	clear(b)
	for at := 0; at < n; {
		var word uint64
		var count int
		switch {
		case r.repeats > 0:
			if count = min(r.repeats, 64); r.value == present {
				word = 1<<count - 1
			}
			r.repeats -= count
		case r.packs == 0:
			r.turn()
		case r.width == 1: // the levels are the bits
			packs := r.take(min(r.packs, 8, (n-at+7)/8))
			count, r.packs = 8*len(packs), r.packs-len(packs)
			word = le.Uint64(packs[:8]) & (1<<count - 1)
		default:
			r.unpack(r.pack[:])
			for _, level := range r.pack {
				if level == present {
					word |= 1 << count
				}
				count++
			}
		}
		b[at/64] |= word << (at % 64)
		b[at/64+1] |= word >> (64 - at%64)
		at += count
	}
	return b, true
}

// word returns up to 64 of the n bits from a position on.
func (b bitmap) word(at, n int) uint64 {
	return (b[at/64]>>(at%64) | b[at/64+1]<<(64-at%64)) & (1<<min(n, 64) - 1)
}

// count returns how many of n cells from a position on are not null.
func (b bitmap) count(at, n int) (set int) {
	for i := 0; i < n; i += 64 {
		set += bits.OnesCount64(b.word(at+i, n-i))
	}
	return set
}

// spread fills dst with the cells from a position on, given the values of those that are not null.
func spread[T int32 | float64](dst []T, values *[stretch]T, b bitmap, at int, null T) {
	next := uint64(0)
	for ; len(dst) > 0; dst, at = dst[min(len(dst), 64):], at+64 {
		cells := dst[:min(len(dst), 64)]
		word := b.word(at, len(cells))
		unset := ^word & (1<<len(cells) - 1)
		for i := range cells { // with no branch to mispredict
			cells[i] = values[next%stretch]
			next, word = next+word&1, word>>1
		}
		for ; unset != 0; unset &= unset - 1 {
			cells[bits.TrailingZeros64(unset)] = null
		}
	}
}
