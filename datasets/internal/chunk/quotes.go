package chunk

import (
	"bytes"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
)

// WholeRows returns the length of some whole lines, less the row whose quote they leave open. It
// applies [DoubleQuotes] to them.
func (c *Cutter) WholeRows(text []byte) int {
	if !c.Quoted || bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	return outsideQuotes(text[:DoubleQuotes(text, c.Separator)], c.Separator)
}

// outsideQuotes is WholeRows for text that has no escapes.
func outsideQuotes(text []byte, separator byte) int {
	for open := openQuote(text, separator); open >= 0; open = openQuote(text, separator) {
		text = text[:lineStart(text[:open])]
	}
	return len(text)
}

// openQuote returns the position of the quote that is open at the end of text, or -1.
func openQuote(text []byte, separator byte) int {
	// A lone quote in the midst of a field either closes it or is plain text. No quote is
	// open after it, so only what follows the last such quote need be read.
	from := len(text)
	for {
		from = bytes.LastIndexByte(text[:from], '"')
		if from < 0 {
			break
		}
		lone := from > 0 && text[from-1] != '"' && (from+1 == len(text) || text[from+1] != '"')
		if lone && !startsField(text, from, separator) {
			break
		}
	}
	for {
		next := bytes.IndexByte(text[from+1:], '"')
		if next < 0 {
			return -1
		}
		from += 1 + next
		if startsField(text, from, separator) {
			open := from
			from = closingQuote(text, open+1)
			if from < 0 {
				return open
			}
		}
	}
}

// startsField reports whether only spaces come before position i in its field.
func startsField(text []byte, i int, separator byte) bool {
	for ; i > 0; i-- {
		if c := text[i-1]; c == separator || IsLineEnd(c) || c == '\t' && separator == Aligned {
			return true
		} else if c != ' ' {
			return false
		}
	}
	return true
}

// closingQuote returns the position of the quote that ends the quoted field around from, or -1.
func closingQuote(text []byte, from int) int {
	for {
		next := bytes.IndexByte(text[from:], '"')
		if next < 0 {
			return -1
		}
		from += next
		if from+1 == len(text) || text[from+1] != '"' {
			return from
		}
		from += 2
	}
}

// endsField reports whether only spaces come before the next separator or line end.
func endsField(text []byte, separator byte) bool {
	i := slices.IndexFunc(text, func(c byte) bool { return c == separator || c != ' ' })
	return i < 0 || text[i] == separator || IsLineEnd(text[i])
}

// Unquote returns the text of a quoted field, and any other field as it is.
func Unquote(raw string) string {
	if raw == "" || raw[0] != '"' && raw[0] != ' ' {
		return raw
	}
	field := strings.Trim(raw, " ")
	if len(field) < 2 || field[0] != '"' || field[len(field)-1] != '"' {
		return raw
	}
	inner := field[1 : len(field)-1]
	if strings.IndexByte(inner, '"') < 0 {
		return inner
	}
	if strings.Count(inner, `"`) != 2*strings.Count(inner, `""`) {
		return raw
	}
	return format.Unescape(inner)
}

// Cell returns the text of a field without its quotes and outer spaces.
func Cell(raw string) string { return parse.Trim(Unquote(raw)) }

// OddQuotes reports whether text may end within a quoted field.
func OddQuotes(text []byte) bool { return bytes.Count(text, []byte(`"`))%2 == 1 }
