// Package terminal lays out text for a terminal, and keeps a user's text from acting on it.
package terminal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// acts reports whether a terminal would obey r rather than show it.
func acts(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Clean spells out control characters and invalid bytes, as in \x1b, so that s is one inert line.
func Clean(s string) string { return CleanExcept(s, "") }

// CleanExcept is [Clean], but leaves the characters in keep as they are.
func CleanExcept(s, keep string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, acts) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if acts(r) && !strings.ContainsRune(keep, r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", s[:size]), `"`))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// CleanJSON escapes the control characters that JSON allows in a string. The value stays the same.
func CleanJSON(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r > '~' && acts(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Width returns the number of cells that s fills.
func Width(s string) int {
	cells := 0
	for _, r := range s {
		cells += runeWidth(r)
	}
	return cells
}

func runeWidth(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Cut shortens s to the given number of cells, ending it with an ellipsis.
func Cut(s string, cells int) string {
	if Width(s) <= cells {
		return s
	}
	for i, r := range s {
		cells -= runeWidth(r)
		if cells < 1 {
			return s[:i] + "…"
		}
	}
	return s
}

// Wrap breaks s at spaces into lines of the given number of cells. A longer word stays whole.
func Wrap(s string, cells int) []string {
	var lines []string
	for word := range strings.SplitSeq(s, " ") {
		if last := len(lines) - 1; last >= 0 && Width(lines[last])+1+Width(word) <= cells {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
