package model

import "bytes"

// indent lays out compact JSON for a reader. json.Indent would give every weight a line
// of its own; here only the outermost value and those that hold objects are broken up.
func indent(compact []byte) []byte {
	broken := map[int]bool{0: true} // by where the value opens
	var open []int
	forPunctuation(compact, func(at int, c byte) {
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
	})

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
	forPunctuation(compact, func(at int, c byte) {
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
	})
	out.Write(compact[copied:])
	return out.Bytes()
}

// forPunctuation visits the brackets, commas and colons that are outside strings.
func forPunctuation(text []byte, visit func(at int, c byte)) {
	quoted := false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; c {
		case '\\':
			at++
		case '"':
			quoted = !quoted
		case '{', '}', '[', ']', ',', ':':
			if !quoted {
				visit(at, c)
			}
		}
	}
}
