package kernel

import (
	"encoding/binary"
	"math/bits"
)

// PositionsSlack is the capacity that Positions needs past the end of its result.
const PositionsSlack = 16

// MatchBytes sets bit j of masks[i] if text[64*i+j] is a or b, and clears it otherwise.
func MatchBytes(masks []uint64, text []byte, a, b byte) {
	matchBytesGo(masks, text[:64*len(masks)], a, b)
}

func matchBytesGo(masks []uint64, text []byte, a, b byte) {
	const ones, low7, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	for i := range masks {
		block, mask := text[64*i:][:64], uint64(0)
		for j := 0; j < 64; j += 8 {
			word := binary.LittleEndian.Uint64(block[j:])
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
	positionsGo(dst, masks, base)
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
// marks[rows[i]+1], each at least 16 bytes into text. It stops at the first cell that is not
// an optional minus sign and then up to 16 bytes of digits with at most one point among
// them, and returns how many it parsed. Such a number has one rounding, and so is exact.
func Decimals(dst []float64, text []byte, marks, rows []int32, point byte) int {
	return decimalsGo(dst, text, marks, rows[:len(dst)], point)
}

var powersOfTen = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func decimalsGo(dst []float64, text []byte, marks, rows []int32, point byte) int {
	for i, row := range rows {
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
	return len(rows)
}
