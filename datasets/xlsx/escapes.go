package xlsx

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// decodeUnits replaces each _xHHHH_ by that unit of UTF-16, in place. So a workbook spells the
// characters that XML forbids.
func decodeUnits(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	decoded := text[:0]
	for len(text) > 0 {
		r, rest, ok := cutUnit(text)
		if !ok {
			decoded, text = append(decoded, text[0]), text[1:]
			continue
		}
		if low, after, ok := cutUnit(rest); ok && utf16.IsSurrogate(r) {
			r, rest = utf16.DecodeRune(r, low), after
		}
		decoded, text = utf8.AppendRune(decoded, r), rest
	}
	return decoded
}

func cutUnit(text []byte) (unit rune, rest []byte, ok bool) {
	const length = len("_xHHHH_")
	if len(text) < length || text[0] != '_' || text[1] != 'x' || text[length-1] != '_' {
		return 0, text, false
	}
	code, err := strconv.ParseUint(string(text[2:length-1]), 16, 16)
	return rune(code), text[length:], err == nil
}
