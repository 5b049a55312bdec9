package xlsx

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var entities = map[string]byte{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// unescape appends text with its references replaced, and its line ends as XML reads them.
func unescape(dst, text []byte) []byte {
	for {
		at := 0
		for at < len(text) && text[at] != '&' && text[at] != '\r' {
			at++
		}
		if dst = append(dst, text[:at]...); at == len(text) {
			return dst
		}
		if text[at] == '\r' {
			dst, text = append(dst, '\n'), bytes.TrimPrefix(text[at+1:], []byte("\n"))
			continue
		}
		const longest = len("#x0010FFFF;")
		text = text[at+1:]
		name, _, _ := bytes.Cut(text[:min(len(text), longest)], []byte(";"))
		if r, ok := reference(name); ok && len(name) < len(text) {
			dst, text = utf8.AppendRune(dst, r), text[len(name)+1:]
		} else {
			dst = append(dst, '&')
		}
	}
}

func reference(name []byte) (rune, bool) {
	digits, numeric := bytes.CutPrefix(name, []byte("#"))
	if !numeric {
		c, ok := entities[string(name)]
		return rune(c), ok
	}
	base := 10
	if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(string(digits), base, 21)
	return rune(code), err == nil
}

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
