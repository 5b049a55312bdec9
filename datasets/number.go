package datasets

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/descent/descent/internal/kernel"
)

// A number is a cell read as one.
type number struct {
	value float64
	unit  rune // its currency or percent sign, or zero
}

// otherMark returns the decimal mark that is not the given one.
func otherMark(mark byte) byte { return '.' + ',' - mark }

// parseNumber reads a trimmed cell as people write numbers: with thousands separators, a
// currency or percent sign, or brackets for a loss. 12% is 0.12.
func parseNumber(cell string, mark byte) (n number, ok bool) {
	if v, length := kernel.ScanDecimal(cell, mark); length > 0 && length == len(cell) {
		return number{value: v}, true
	}
	if len(cell) > 64 {
		return n, false
	}
	cell = strings.Map(plainRune, cell)
	negative, signed := false, false
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell, negative, signed = cell[1:len(cell)-1], true, true
	}
	for cell != "" && !isDigit(cell[0]) {
		r, size := utf8.DecodeRuneInString(cell)
		if !signed && (r == '-' || r == '+') {
			negative, signed = r == '-', true
		} else if n.unit == 0 && unicode.Is(unicode.Sc, r) {
			n.unit = r
		} else {
			break
		}
		cell = strings.TrimLeft(cell[size:], " ")
	}
	if r, size := utf8.DecodeLastRuneInString(cell); n.unit == 0 && (r == '%' || r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r)) {
		n.unit, cell = r, strings.TrimRight(cell[:len(cell)-size], " ")
	}
	if n.value, ok = parseMagnitude(cell, mark, n.unit == '%'); negative {
		n.value = -n.value
	}
	return n, ok
}

// plainRune maps the typographic and full-width forms of a number's characters to ASCII.
func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '−':
		return '-'
	case r == '’':
		return '\''
	case unicode.IsSpace(r):
		return ' '
	}
	return r
}

// parseMagnitude reads a number that has no sign of any kind.
func parseMagnitude(s string, mark byte, percent bool) (v float64, ok bool) {
	if strings.EqualFold(s, "inf") || strings.EqualFold(s, "infinity") || s == "∞" {
		return math.Inf(1), true
	}
	if s == "" || !isDigit(s[0]) && s[0] != mark || !isDigit(s[len(s)-1]) {
		return 0, false
	}
	var space [80]byte
	plain := ungroup(space[:0], s, mark)
	if percent {
		plain = append(plain, "e-2"...) // rounds once, unlike a division
	}
	v, length := kernel.ScanDecimal(view(plain), mark)
	return v, length == len(plain)
}

func skipDigits(s string, i int) int {
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return i
}

// ungroup appends s to dst, without its thousands separators if it has well-placed ones:
// 1,234,567 or, as in India, 12,34,567.
func ungroup(dst []byte, s string, mark byte) []byte {
	end := skipDigits(s, 0)
	if end == 0 || end > 3 || end == len(s) || s[0] == '0' {
		return append(dst, s...)
	}
	separator := s[end]
	if separator != otherMark(mark) && separator != ' ' && separator != '\'' {
		return append(dst, s...)
	}
	digits, group := append(dst, s[:end]...), 0
	for end < len(s) && s[end] == separator {
		from, previous := end+1, group
		end = skipDigits(s, from)
		if group = end - from; group != 3 && (group != 2 || previous == 3 || separator != ',') {
			return append(dst, s...)
		}
		digits = append(digits, s[from:end]...)
	}
	if group != 3 {
		return append(dst, s...)
	}
	return append(digits, s[end:]...)
}
