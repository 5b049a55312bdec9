package model

import (
	"bytes"
	"iter"
)

// indent lays out compact JSON for a reader. json.Indent would give every weight a line
// of its own; here only the outermost value and those that hold objects are broken up.
func indent(compact []byte) []byte {
	broken := map[int]bool{0: true} // by where the value opens
	var open []int
	for at, c := range punctuation(compact) {
		switch c {
		case '{':
			for i := len(open) - 1; i >= 0 && !broken[open[i]]; i-- {
				broken[open[i]] = true
			}
			fallthrough
		case '[':
			open = append(open, at)
		case '}', ']':
			open = open[:len(open)-1]
		}
	}

	var out bytes.Buffer
	var breaks []bool // of the open values
	copied := 0
	insert := func(at int, newLine bool) {
		out.Write(compact[copied:at])
		copied = at
		if !newLine {
			out.WriteByte(' ')
			return
		}
		out.WriteByte('\n')
		for range breaks {
			out.WriteString("  ")
		}
	}
	for at, c := range punctuation(compact) {
		last := len(breaks) - 1
		switch c {
		case '{', '[':
			if breaks = append(breaks, broken[at]); broken[at] {
				insert(at+1, true)
			}
		case '}', ']':
			wasBroken := breaks[last]
			if breaks = breaks[:last]; wasBroken {
				insert(at, true)
			}
		default:
			insert(at+1, c == ',' && breaks[last])
		}
	}
	out.Write(compact[copied:])
	return out.Bytes()
}

// punctuation yields the brackets, commas and colons that are outside strings.
func punctuation(text []byte) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		quoted := false
		for at := 0; at < len(text); at++ {
			switch c := text[at]; c {
			case '\\':
				at++
			case '"':
				quoted = !quoted
			case '{', '}', '[', ']', ',', ':':
				if !quoted && !yield(at, c) {
					return
				}
			}
		}
	}
}
