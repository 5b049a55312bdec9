package parse

import (
	"strings"
	"unicode"
	"unsafe"

	"golang.org/x/text/unicode/norm"
)

// Level returns the level that a text cell stands for: the cell trimmed and
// NFC-normalised, or Missing if nothing is left.
func Level(cell string) string {
	cell = Tidy(cell)
	if cell == "" {
		return Missing
	}
	return cell
}

// Tidy removes the differences between two texts that a reader cannot see.
func Tidy(text string) string {
	return norm.NFC.String(strings.ReplaceAll(Trim(text), "\u00a0", " "))
}

// Trim removes outer spaces, and the padding and byte-order marks that exports leave.
func Trim(text string) string {
	if n := len(text); n == 0 || text[0]-'!' <= '~'-'!' && text[n-1]-'!' <= '~'-'!' {
		return text
	}
	return strings.TrimFunc(text, func(r rune) bool { return r == 0 || r == '\ufeff' || unicode.IsSpace(r) })
}

// Missing is the level of an empty text cell.
const Missing = "(missing)"

// FoldName returns what two spellings of one column's name have in common.
func FoldName(name string) string { return strings.ToLower(norm.NFKC.String(Tidy(name))) }

// View returns bytes as a string without copying. It must be cloned to outlive them.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes is the reverse of View. They must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
