package parse

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/internal/kernel"
)

// A Quantity is a cell read as one.
type Quantity struct {
	Value float64
	Unit  string // its currency sign, percent sign or unit of measure, if any
}

// Measures are the units that make a cell a number by themselves. Any other must be shared by
// its column: see [Conventions.SharedUnit].
var Measures = []string{
	"mg", "g", "kg", "lb", "lbs", "oz", "mm", "cm", "m", "km", "ft", "mi", "m²", "m2", "sqft", "ml", "l", "L", "cc",
	"ms", "s", "min", "h", "km/h", "mph", "m/s", "°", "°C", "°F", "W", "kW", "kWh", "hp", "bhp", "USD", "EUR", "GBP", "CHF",
}

// OtherMark returns the decimal mark that is not the given one.
func OtherMark(mark byte) byte { return '.' + ',' - mark }

// Number reads a trimmed cell as people write numbers: with thousands separators, a
// unit, or brackets for a loss. 12% is 0.12, and 1:30 is 1.5 hours.
func Number(cell string, mark byte) (n Quantity, ok bool) {
	if v, length := kernel.ScanDecimal(cell, mark); length > 0 && length == len(cell) {
		return Quantity{Value: v}, true
	}
	if len(cell) > 64 {
		return n, false
	}
	rest, sign := cutSign(strings.Map(plainRune, cell))
	rest, n.Unit = cutUnit(rest)
	if sign == 0 {
		rest, sign = cutSign(rest)
	}
	if n.Value, ok = parseMagnitude(rest, mark, n.Unit == "%"); !ok {
		n.Value, ok = clockHours(cell)
		n.Unit = format.Hours
	} else if sign == '-' {
		n.Value = -n.Value
	}
	return n, ok
}

// cutSign removes a sign: -1 or +1, or as ledgers write a loss, (1) or 1-.
func cutSign(s string) (rest string, sign byte) {
	switch n := len(s); {
	case n < 2:
	case s[0] == '-' || s[0] == '+':
		return strings.TrimLeft(s[1:], " "), s[0]
	case s[0] == '(' && s[n-1] == ')':
		return s[1 : n-1], '-'
	case s[n-1] == '-':
		return s[:n-1], '-'
	}
	return s, 0
}

// cutUnit removes a currency sign from either end, or a percent sign or a measure from the last.
func cutUnit(s string) (rest, unit string) {
	isCurrency := func(r rune) bool { return r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r) }
	if r, size := utf8.DecodeRuneInString(s); isCurrency(r) {
		return strings.TrimLeft(s[size:], " "), s[:size]
	}
	if r, size := utf8.DecodeLastRuneInString(s); r == '%' || isCurrency(r) {
		return strings.TrimRight(s[:len(s)-size], " "), s[len(s)-size:]
	}
	if space := strings.LastIndexByte(s, ' '); space > 0 && IsDigit(s[space-1]) && slices.Contains(Measures, s[space+1:]) {
		return s[:space], s[space+1:]
	}
	return s, ""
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
	if s == "" || !IsDigit(s[0]) && s[0] != mark || !IsDigit(s[len(s)-1]) {
		return 0, false
	}
	var space [80]byte
	plain := ungroup(space[:0], s, mark)
	if percent {
		plain = append(plain, "e-2"...) // rounds once, unlike a division
	}
	v, length := kernel.ScanDecimal(View(plain), mark)
	return v, length == len(plain)
}

func SkipDigits(s string, i int) int {
	for i < len(s) && IsDigit(s[i]) {
		i++
	}
	return i
}

// ungroup appends s to dst, without its thousands separators if it has well-placed ones:
// 1,234,567 or, as in India, 12,34,567.
func ungroup(dst []byte, s string, mark byte) []byte {
	end := SkipDigits(s, 0)
	if end == 0 || end > 3 || end == len(s) || s[0] == '0' {
		return append(dst, s...)
	}
	separator := s[end]
	if separator != OtherMark(mark) && separator != ' ' && separator != '\'' {
		return append(dst, s...)
	}
	digits, group := append(dst, s[:end]...), 0
	for end < len(s) && s[end] == separator {
		from, previous := end+1, group
		end = SkipDigits(s, from)
		group = end - from
		if group != 3 && (group != 2 || previous == 3 || separator != ',') {
			return append(dst, s...)
		}
		digits = append(digits, s[from:end]...)
	}
	if group != 3 {
		return append(dst, s...)
	}
	return append(digits, s[end:]...)
}

// IsChoices reports whether a cell such as 1,2 could be two answers to a question.
func IsChoices(cell string) bool {
	isChoice := func(s string) bool {
		n, err := strconv.Atoi(s)
		return err == nil && s[0] > '0' && n <= 20
	}
	first, second, found := strings.Cut(cell, ",")
	return found && first != second && isChoice(first) && isChoice(second)
}
