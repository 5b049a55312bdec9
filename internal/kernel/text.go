package kernel

import (
	"math"
	"math/bits"
	"unsafe"
)

// PositionsSlack is the capacity that Positions needs past the end of its result.
const PositionsSlack = 16

// MatchBytes sets bit j of masks[i] if text[64*i+j] is a or b, and clears it otherwise.
func MatchBytes(masks []uint64, text []byte, a, b byte) {
	matchBytes(masks, text[:64*len(masks)], a, b)
}

func matchBytesGo(masks []uint64, text []byte, a, b byte) {
	const ones, low7, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	for i := range masks {
		block, mask := text[64*i:][:64], uint64(0)
		for j := 0; j < 64; j += 8 {
			word := load64(block[j:])
			x, y := word^ones*uint64(a), word^ones*uint64(b)
			differ := (x&low7 + low7 | x) & (y&low7 + low7 | y) // in the top bit of each byte
			mask = mask>>8 | ^(differ|low7)*gather>>56<<56
		}
		masks[i] = mask
	}
}

// Positions fills dst with base+64*i+j for each set bit j of masks[i], in order. The length
// of dst is the number of set bits, and its spare capacity may be overwritten.
func Positions(dst []int32, masks []uint64, base int32) {
	need(len(dst)+PositionsSlack, cap(dst))
	positions(dst, masks, base)
}

func positionsGo(dst []int32, masks []uint64, base int32) {
	n := 0
	for _, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			dst[n] = base + int32(bits.TrailingZeros64(mask))
			n++
		}
		base += 64
	}
}

// Decimals parses into dst[i] the text strictly between the positions marks[rows[i]] and
// marks[rows[i]+1], which the caller has checked to lie at least 64 bytes into text. It stops
// at the first cell that is not a finite number as ScanDecimal reads them, bare, in quotes or
// after a space, and returns how many it parsed.
func Decimals(dst []float64, text []byte, marks, rows []int32, point byte) int {
	const stretch = 16 // cells to parse in Go before the assembly gets another try
	rows = rows[:len(dst)]
	for n := 0; ; {
		n += shortDecimals(dst[n:], text, marks, rows[n:], point)
		if n == len(dst) || marks[rows[n]]+1 == marks[rows[n]+1] {
			return n
		}
		n += longDecimals(dst[n:], text, marks, rows[n:], point)
		end := min(n+stretch, len(dst))
		if n += longDecimalsGo(dst[n:end], text, marks, rows[n:], point); n < end {
			return n
		}
	}
}

// shortDecimalsGo stops at the first cell that is not an optional minus sign and then up to 16
// bytes of digits, with at most one point among them. Such a number is rounded only once.
func shortDecimalsGo(dst []float64, text []byte, marks, rows []int32, point byte) int {
	for i, row := range rows[:len(dst)] {
		cell, sign := text[marks[row]+1:marks[row+1]], 1.0
		if len(cell) > 0 && cell[0] == '-' {
			cell, sign = cell[1:], -1
		}
		if len(cell) == 0 || len(cell) > 16 {
			return i
		}
		mantissa, decimals := int64(0), -1
		for j, c := range cell {
			if c-'0' <= 9 {
				mantissa = 10*mantissa + int64(c-'0')
			} else if c == point && decimals < 0 && len(cell) > 1 {
				decimals = len(cell) - 1 - j
			} else {
				return i
			}
		}
		dst[i] = sign * float64(mantissa) / powersOfTen[max(decimals, 0)]
	}
	return len(dst)
}

// longDecimalsGo does all that Decimals does. Its assembly takes up to 19 significant digits
// and 27 decimals, and stops early at anything else.
func longDecimalsGo(dst []float64, text []byte, marks, rows []int32, point byte) int {
	for i, row := range rows[:len(dst)] {
		cell := text[marks[row]+1 : marks[row+1]]
		if n := len(cell); n > 2 && cell[0] == '"' && cell[n-1] == '"' {
			cell = cell[1 : n-1]
		} else if n > 1 && cell[0] == ' ' {
			cell = cell[1:]
		}
		v, n := ScanDecimal(unsafe.String(unsafe.SliceData(cell), len(cell)), point)
		if n == 0 || n < len(cell) || math.IsInf(v, 0) {
			return i
		}
		dst[i] = v
	}
	return len(dst)
}
