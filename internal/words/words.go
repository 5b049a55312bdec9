// Package words writes numbers for people to read.
package words

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// Integer writes a count in groups of three digits.
func Integer(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes a count of something whose plural adds an s, as in "1 row" and "1,200 rows".
func Count(n int, noun string) string { return Counted(n, noun, noun+"s") }

// Counted writes a count, and then the words that agree with it.
func Counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Integer(n) + " " + many
}

// Unknown stands for a number that is not known.
const Unknown = "-"

// Significant writes a number to so many digits, with an exponent only if it is far from 1.
func Significant[F ~float64](n F, digits int) string {
	v := float64(n)
	switch size := math.Abs(v); {
	case !(size <= math.MaxFloat64):
		return Unknown
	case size == 0:
		return "0"
	case size < 1e-4 || size >= 1e9:
		return strconv.FormatFloat(v, 'e', digits-1, 64)
	default:
		return strconv.FormatFloat(v, 'f', max(0, digits-1-int(math.Floor(math.Log10(size)+1e-9))), 64)
	}
}

// AppendExact writes the fewest digits that read back as the finite v.
func AppendExact(text []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case size == 0:
		return append(text, '0')
	case size < 1e-4 || size >= 1e21:
		return strconv.AppendFloat(text, v, 'e', -1, 64)
	}
	return strconv.AppendFloat(text, v, 'f', -1, 64)
}

// Bound writes an upper bound to one digit. It rounds up, so that the text is a bound too.
func Bound[F ~float64](n F) string {
	text := fmt.Sprintf("%.0e", n)
	if rounded, _ := strconv.ParseFloat(text, 64); rounded < float64(n) {
		text = fmt.Sprintf("%.0e", rounded+math.Pow(10, math.Floor(math.Log10(rounded)+1e-9)))
	}
	return text
}

// Duration writes a time to the precision that matters at its size.
func Duration(d time.Duration) string {
	switch {
	case d < 10*time.Millisecond:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	case d < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	case d < 100*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 100*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
