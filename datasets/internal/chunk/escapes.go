package chunk

import "bytes"

// DoubleQuotes turns Spark's \" into "" in place, in those rows of some whole lines that make sense
// only so, or that end sooner so. A path such as "C:\dir\" stays as it is. It returns where it had
// to stop, which is short of the end if the lines that follow must decide a row.
func DoubleQuotes(text []byte, separator byte) (settled int) {
	for settled < len(text) {
		rest := text[settled:]
		at := bytes.Index(rest, []byte(`\"`))
		if at < 0 {
			break
		}
		settled += outsideQuotes(rest[:lineStart(rest[:at])], separator)
		rest = text[settled:]
		row := scanRow(rest, separator, false)
		if row.regular && !row.open {
			rest = rest[:row.length]
		}
		if escaped := scanRow(rest, separator, true); escaped.regular && (!row.regular || row.open || escaped.length < row.length) {
			row = escaped
			if !row.open {
				doubleEscaped(rest[:row.length])
			}
		}
		if row.open {
			return settled
		}
		settled += row.length + 1
	}
	return len(text)
}

// A rowScan is one reading of a row's quotes.
type rowScan struct {
	length  int  // up to its line end
	open    bool // the text ends within quotes
	regular bool // all its quotes are those of whole fields
}

// scanRow reads the row that text starts with. With escapes, a backslash within quotes hides the next byte.
func scanRow(text []byte, separator byte, escapes bool) rowScan {
	row, i := rowScan{regular: true}, 0
	for ; i < len(text) && (row.open || !IsLineEnd(text[i])); i++ {
		switch c := text[i]; {
		case row.open && (escapes && c == '\\' || c == '"' && i+1 < len(text) && text[i+1] == '"'):
			i++
		case c != '"':
		case row.open:
			row.open, row.regular = false, row.regular && endsField(text[i+1:], separator)
		default:
			row.open = startsField(text, i, separator)
			row.regular = row.regular && row.open
		}
	}
	row.length = min(i, len(text))
	return row
}

func doubleEscaped(row []byte) {
	for i := 0; i+1 < len(row); i++ {
		if row[i] == '\\' {
			i++
			if row[i] == '"' {
				row[i-1] = '"'
			}
		}
	}
}
