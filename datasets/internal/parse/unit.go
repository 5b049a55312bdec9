package parse

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// cutSuffix splits a cell such as "12 years" or "1248CC" before its short suffix, if it has one.
func cutSuffix(cell string) (number, suffix string) {
	const longest = 12
	at := strings.IndexFunc(cell, func(r rune) bool { return unicode.IsLetter(r) || r == '°' })
	if at <= 0 || utf8.RuneCountInString(cell[at:]) > longest || strings.ContainsAny(cell[at:], "0156789") {
		return cell, "" // the other digits may be powers, as in m2
	}
	return Trim(cell[:at]), cell[at:]
}

// CutUnit returns a cell without its suffix, if that is the given unit.
func CutUnit(cell, unit string) (number string, found bool) {
	if number, suffix := cutSuffix(cell); suffix != "" && SameUnit(suffix, unit) {
		return number, true
	}
	return cell, false
}

// SameUnit reports whether two units differ at most in a plural's s or in case, where that
// is not all that tells mW from MW, or kb from kB.
func SameUnit(a, b string) bool { return a == b || unitKey(a) == unitKey(b) }

func unitKey(unit string) string {
	if len(unit) <= 3 && (strings.HasPrefix(unit, "M") || strings.HasSuffix(unit, "B")) {
		return unit
	}
	unit = strings.ToLower(unit)
	if len(unit) > 2 {
		return strings.TrimSuffix(unit, "s")
	}
	return unit
}

// SharedUnit returns the suffix that makes numbers of a column's distinct cells, or "". A
// few other words may stray among many such numbers.
func (c *Conventions) SharedUnit(cells []string) (unit string) {
	counts := map[string]int{}
	for _, cell := range cells {
		if number, suffix := cutSuffix(cell); suffix != "" && IsNumber(number) {
			counts[suffix]++
			if cmp.Or(counts[suffix]-counts[unit], strings.Compare(suffix, unit)) > 0 {
				unit = suffix
			}
		}
	}
	if unit == "" {
		return ""
	}
	shared, plain, others := 0, 0, 0
	for _, cell := range cells {
		number, found := CutUnit(cell, unit)
		switch class := c.Classify(cell); {
		case class <= MarkerCell:
		case found && IsNumber(number) && class != DateCell:
			shared++
		case class == NumberCell:
			plain++
		default:
			others++
		}
	}
	if shared > max(1, plain) && (others == 0 || shared > 12 && 9*others <= shared) {
		return unit
	}
	return ""
}
