package kernel

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// ScanDecimal reads the number that s starts with, in plain or exponent notation and with
// the given decimal mark. It returns exactly what strconv.ParseFloat would, and the length
// read, which is zero if there is no number.
func ScanDecimal(s string, mark byte) (v float64, n int) {
	start := 0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		start = 1
	}
	mantissa, n := scanDigits(s, start, 0)
	digits, exponent := n-start, 0
	if n < len(s) && s[n] == mark {
		point := n + 1
		mantissa, n = scanDigits(s, point, mantissa)
		digits, exponent = digits+n-point, point-n
	}
	if digits == 0 {
		return 0, 0
	}
	for i := start; digits > 19 && i < n && (s[i] == '0' || s[i] == mark); i++ {
		if s[i] == '0' {
			digits--
		}
	}
	exact := digits <= 19
	if n+1 < len(s) && s[n]|0x20 == 'e' {
		from, sign := n+1, 1
		if s[from] == '-' {
			from, sign = from+1, -1
		} else if s[from] == '+' {
			from++
		}
		if power, end := scanDigits(s, from, 0); end > from {
			n, exponent, exact = end, exponent+sign*int(power%1e4), exact && end-from <= 4
		}
	}
	if v, ok := scaleExactly(mantissa, exponent); ok && exact {
		if s[0] == '-' {
			v = -v
		}
		return v, n
	}
	v, _ = strconv.ParseFloat(strings.Replace(s[:n], ",", ".", 1), 64) // out of range, it is infinite
	return v, n
}

// scanDigits appends to m the digits from s[i] on, and returns where they end.
func scanDigits(s string, i int, m uint64) (uint64, int) {
	for ; i+8 <= len(s); i += 8 {
		word := load64(s[i:]) ^ 0x3030303030303030
		if (word|(word+0x7676767676767676))&0x8080808080808080 != 0 {
			break
		}
		word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff // pairs of digits, then fours, then all eight
		word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		m = m*1e8 + word*(10000<<32+1)>>32
	}
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		m = 10*m + uint64(s[i]-'0')
	}
	return m, i
}

// load64 compiles to one load.
func load64[T string | []byte](s T) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// powersOfTen holds those that a float64 has exactly.
var powersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// powersOfFive holds those that fit in 63 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// scaleExactly returns m·10^exponent, correctly rounded, if one division or product gives it.
func scaleExactly(m uint64, exponent int) (v float64, ok bool) {
	switch {
	case m <= 1<<53 && -22 <= exponent && exponent <= 0:
		return float64(int64(m)) / powersOfTen[-exponent], true
	case m <= 1<<53 && 0 < exponent && exponent <= 22:
		return float64(int64(m)) * powersOfTen[exponent], true
	case m == 0 || exponent > 0 || -exponent >= len(powersOfFive):
		return 0, false
	}
	// m/10^k is m/5^k/2^k. The quotient has over 60 bits, and its last one is set if anything
	// was cut off, so that converting it rounds as the true value would.
	divisor := powersOfFive[-exponent]
	mShift, dShift := bits.LeadingZeros64(m), bits.LeadingZeros64(divisor)
	m <<= mShift
	q, rest := bits.Div64(m>>1, m<<63, divisor<<dShift)
	q = q>>1 | q&1 | min(rest, 1)
	return float64(int64(q)) * math.Float64frombits(uint64(1023-62-mShift+dShift+exponent)<<52), true
}
