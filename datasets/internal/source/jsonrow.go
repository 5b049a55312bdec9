package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/words"
)

// maxJSONDepth limits how deep objects may lie within a row.
const maxJSONDepth = 32

var (
	errCutOffJSON = errors.New("the JSON is cut off")
	errSyntax     = errors.New("this row is not JSON")
)

// A member is a name that some row has.
type member struct {
	name                   string
	list, object, hasValue bool    // what it has held
	after                  *member // the one before it, where it first came
	column                 int     // its position among a row's cells, or -1
	row                    int     // the last with a value for it

	// Rows are mostly alike, so the member that came next is tried first. The lead is all the text
	// up to that one's value, such as `, "x":`.
	next, nextParent *member
	lead             []byte
}

// isColumn holds for all names but those of lists, and of objects that may be null.
func (m *member) isColumn() bool { return !m.list && (!m.object || m.hasValue) }

// A jsonReader checks and cuts up rows. It leaves escapes, lists and the wording of faults to
// package json, which would take longer to check the rest than the whole read does.
type jsonReader struct {
	known map[string]*member // by name, those that have been given their columns
	named map[string]*member
	found []*member // in the order that they first came
	root  member    // stands for the row itself
	last  *member   // the latest in the current row
	row   int       // from 1
}

func newJSONReader(known map[string]*member) *jsonReader {
	return &jsonReader{known: known, named: map[string]*member{}}
}

// assignColumns orders the members as the rows do, with each after the one that it first followed.
func (r *jsonReader) assignColumns() (fields []format.Field, lists []string) {
	var order []*member
	for _, m := range r.found {
		order = slices.Insert(order, slices.Index(order, m.after)+1, m)
	}
	for _, m := range order {
		if m.isColumn() {
			m.column, fields = len(fields), append(fields, format.Field{Name: m.name, Kind: format.Text})
		} else if m.list {
			lists = append(lists, m.name)
		}
	}
	return fields, lists
}

// contradicts reports whether the rows that it has read would change the known columns.
func (r *jsonReader) contradicts() bool {
	return slices.ContainsFunc(r.found, func(m *member) bool {
		k := r.known[m.name]
		return k == nil || m.list != k.list || m.isColumn() != k.isColumn()
	})
}

// readRow sets the cells that a row has, which last as long as it does.
func (r *jsonReader) readRow(row string, cells []string) error {
	if !utf8.ValidString(row) {
		return errors.New("this is not UTF-8 text; name the encoding, such as --encoding windows-1252")
	}
	r.row, r.last = r.row+1, &r.root
	_, err := r.readObject(row, 0, &r.root, 0, cells)
	if err == nil || json.Valid([]byte(row)) {
		return err
	}
	err = json.Unmarshal([]byte(row), new(struct{}))
	switch text := err.Error(); { // package json has no error values for these
	case strings.Contains(text, "unexpected end"):
		return errCutOffJSON
	case strings.Contains(text, "'N'"):
		return errors.New("this row is not JSON, which writes a missing number as null and not as NaN")
	}
	return fmt.Errorf("%w: %w", errSyntax, err)
}

// readObject reads the object that starts at row[i], and returns where it ends.
func (r *jsonReader) readObject(row string, i int, parent *member, depth int, cells []string) (end int, err error) {
	if depth > maxJSONDepth {
		return 0, fmt.Errorf("objects lie deeper than the limit of %d", maxJSONDepth)
	}
	if end = skipJSONSpace(row, i+1); byteAt(row, end) == '}' {
		return end + 1, nil
	}
	for sign := byte('{'); ; sign = ',' {
		last := r.last
		if last.nextParent != parent || !strings.HasPrefix(row[i:], parse.View(last.lead)) {
			if end = skipJSONSpace(row, i); byteAt(row, end) == '}' {
				return end + 1, nil
			}
			if err := r.readLead(row[i:], sign, parent); err != nil {
				return 0, err
			}
		}
		m := last.next
		if m.row == r.row {
			return 0, fmt.Errorf("the row has the name %s twice", words.Quote(m.name))
		}
		r.last, i = m, skipJSONSpace(row, i+len(last.lead))
		cell := ""
		switch rest := row[i:]; byteAt(rest, 0) {
		case '{':
			m.object = true
			if end, err = r.readObject(row, i, m, depth+1, cells); err != nil {
				return 0, err
			}
		case '[':
			m.list, end = true, i+listLength(rest)
		case 'n':
			end = i + wordLength(rest, "null")
		case 't':
			end, cell = i+wordLength(rest, "true"), `"true"`
		case 'f':
			end, cell = i+wordLength(rest, "false"), `"false"`
		case '"':
			text, length := readString(rest)
			end, cell = i+length, rest[:length]
			if len(text)+2 < length { // it had escapes
				cell = format.Quote(text)
			}
		default:
			end = i + numberLength(rest)
			cell = row[i:end]
		}
		if end == i {
			return 0, errSyntax
		}
		i = end
		if cell != "" {
			m.row, m.hasValue = r.row, true
			if m.column >= 0 {
				cells[m.column] = cell
			}
		}
	}
}

// readLead reads a sign, a name and a colon, and makes them what follows the last member.
func (r *jsonReader) readLead(text string, sign byte, parent *member) error {
	start := skipJSONSpace(text, 0)
	if byteAt(text, start) != sign {
		return errSyntax
	}
	start = skipJSONSpace(text, start+1)
	name, length := readString(text[start:])
	colon := skipJSONSpace(text, start+length)
	if length == 0 || byteAt(text, colon) != ':' {
		return errSyntax
	}
	if parent != &r.root {
		name = parent.name + "." + name
	}
	m := r.named[name]
	if m == nil {
		if len(r.found) == maxRecordNames {
			return fmt.Errorf("the rows have more than the limit of %d names", maxRecordNames)
		}
		m = &member{name: strings.Clone(name), after: r.last, column: -1}
		if k := r.known[name]; k != nil {
			m.list, m.object, m.hasValue, m.column = k.list, k.object, k.hasValue, k.column
		}
		r.named[m.name], r.found = m, append(r.found, m)
	}
	r.last.next, r.last.nextParent, r.last.lead = m, parent, append(r.last.lead[:0], text[:colon+1]...)
	return nil
}

// byteAt returns zero past the end of a text.
func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func isJSONSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipJSONSpace(text string, i int) int {
	for i < len(text) && isJSONSpace(text[i]) {
		i++
	}
	return i
}

// The rest return the length of the value that a text starts with, or 0 if it is not a valid one.

func wordLength(text, word string) int {
	if !strings.HasPrefix(text, word) {
		return 0
	}
	return len(word)
}

func listLength(text string) int {
	list := parse.Bytes(text)
	list = list[:enclosedLength(list)]
	if !json.Valid(list) {
		return 0
	}
	return len(list)
}

func readString(text string) (value string, length int) {
	if byteAt(text, 0) != '"' {
		return "", 0
	}
	for i, escapes := 1, false; i < len(text) && text[i] >= ' '; i++ {
		switch c := text[i]; {
		case c == '\\':
			i, escapes = i+1, true
		case c != '"':
		case !escapes:
			return text[1:i], i + 1
		default:
			var decoded string
			if json.Unmarshal(parse.Bytes(text[:i+1]), &decoded) != nil {
				return "", 0
			}
			return decoded, i + 1
		}
	}
	return "", 0
}

func numberLength(text string) int {
	from := 0
	if byteAt(text, 0) == '-' {
		from = 1
	}
	end := parse.SkipDigits(text, from)
	if end == from || text[from] == '0' && end > from+1 {
		return 0
	}
	if byteAt(text, end) == '.' {
		from, end = end+1, parse.SkipDigits(text, end+1)
	}
	if end > from && byteAt(text, end)|0x20 == 'e' {
		from = end + 1
		if c := byteAt(text, from); c == '+' || c == '-' {
			from++
		}
		end = parse.SkipDigits(text, from)
	}
	if end == from {
		return 0
	}
	return end
}
