package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/words"
)

// maxJSONDepth limits how deep objects may lie within a row.
const maxJSONDepth = 32

// A jsonReader reads JSON lines, or an array of objects. Its columns are the names of all the rows.
// Package json checks each row, which is then only cut up: its decoder takes five times as long.
type jsonReader struct {
	members map[string]*member // by name
	order   []*member          // as the rows arrange them
	last    *member            // the one before the current one in its row
	cells   []string           // of the current row
}

// A member is a name that some row has.
type member struct {
	name                   string
	cell                   int  // its position among a row's cells
	list, object, hasValue bool // what it has held
}

var errCutOffJSON = errors.New("the JSON is cut off")

func readJSON(text io.Reader, sheet *format.Sheet, oneRow bool) (notes []string, err error) {
	r := &jsonReader{members: map[string]*member{}}
	tokens := format.NewScanner(text, format.MaxRowBytes)
	tokens.Split(splitJSON)
	line, inArray, bare := 0, false, 0
	for tokens.Scan() {
		token := parse.View(tokens.Bytes())
		switch c := token[0]; {
		case c == '{':
			if !inArray {
				bare++
			}
			if err = r.readRow(tokens.Bytes()); err == nil {
				err = sheet.Add(line+1, r.cells)
			}
		case c == '[' && !inArray, c == ']' && inArray:
			inArray = !inArray
		case !isJSONGap(c):
			err = errors.New("this row is not JSON, or is a lone value; a row must be an object")
		}
		if err != nil {
			return nil, &chunk.LineError{Line: line, Message: err.Error()}
		}
		line += strings.Count(token, "\n")
	}
	switch {
	case tokens.Err() != nil:
		return nil, scanError(tokens, line)
	case inArray:
		return nil, &chunk.LineError{Line: line, Message: errCutOffJSON.Error()}
	case bare == 1 && !oneRow && slices.ContainsFunc(r.order, func(m *member) bool { return m.list || m.object }):
		return nil, errors.New(`this is one JSON object, not a table; write each row as an object, as pandas does with orient="records"`)
	}
	return r.declare(sheet), nil
}

// splitJSON makes a token of each outermost object, and of each byte between them.
func splitJSON(data []byte, atEOF bool) (length int, token []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	if data[0] != '{' {
		return 1, data[:1], nil
	}
	length = enclosedLength(parse.View(data))
	switch {
	case length > 0:
		return length, data[:length], nil
	case atEOF:
		return len(data), data, nil
	}
	return 0, nil, nil
}

// enclosedLength returns the length of the string, list or object that text starts with, or 0 if it has no end.
func enclosedLength(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 && i < len(text) {
			return i + 1
		}
	}
	return 0
}

func isJSONGap(c byte) bool {
	return c == ',' || c == ':' || c == ' ' || c == '\n' || c == '\r' || c == '\t'
}

// cutJSON returns the next name or value within a valid object, or "" at its end.
func cutJSON(text string) (value, rest string) {
	for isJSONGap(text[0]) {
		text = text[1:]
	}
	end := 0
	if c := text[0]; c == '"' || c == '{' || c == '[' {
		end = enclosedLength(text)
	} else {
		for text[end] != '}' && !isJSONGap(text[end]) {
			end++
		}
	}
	return text[:end], text[end:]
}

// readRow sets the cells, which last as long as the row's bytes do.
func (r *jsonReader) readRow(row []byte) error {
	if !utf8.Valid(row) {
		return errors.New("this is not UTF-8 text; name the encoding, such as --encoding windows-1252")
	}
	if !json.Valid(row) {
		return explainJSON(json.Unmarshal(row, new(struct{})))
	}
	clear(r.cells)
	r.last = nil
	return r.readObject(parse.View(row), "", 0)
}

func explainJSON(err error) error {
	switch text := err.Error(); { // package json has no error values for these
	case strings.Contains(text, "unexpected end"):
		return errCutOffJSON
	case strings.Contains(text, "'N'"):
		return errors.New("this row is not JSON, which writes a missing number as null and not as NaN")
	}
	return fmt.Errorf("this row is not JSON: %w", err)
}

func (r *jsonReader) readObject(object, prefix string, depth int) error {
	if depth > maxJSONDepth {
		return fmt.Errorf("objects lie deeper than the limit of %d", maxJSONDepth)
	}
	for key, rest := cutJSON(object[1:]); key != ""; key, rest = cutJSON(rest) {
		m := r.next(prefix + unquoteJSON(key))
		if len(r.order) > format.MaxSheetColumns {
			return fmt.Errorf("the rows have more than the limit of %d names", format.MaxSheetColumns)
		}
		if r.cells[m.cell] != "" {
			return fmt.Errorf("the row has the name %s twice", words.Quote(m.name))
		}
		var value string
		value, rest = cutJSON(rest)
		switch value[0] {
		case '{':
			m.object = true
			if err := r.readObject(value, m.name+".", depth+1); err != nil {
				return err
			}
		case '[':
			m.list = true
		case 'n': // null
		default:
			r.cells[m.cell], m.hasValue = spellJSON(value), true
		}
	}
	return nil
}

// next returns the member that comes next in a row. A new one goes after the one before it.
func (r *jsonReader) next(name string) *member {
	m := r.members[name]
	if m == nil {
		m = &member{name: strings.Clone(name), cell: len(r.cells)}
		r.members[m.name], r.cells = m, append(r.cells, "")
		r.order = slices.Insert(r.order, slices.Index(r.order, r.last)+1, m)
	}
	r.last = m
	return m
}

func unquoteJSON(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // it is known to be valid
	return text
}

// spellJSON returns a string, a boolean or a number as a cell of a sheet.
func spellJSON(value string) string {
	switch {
	case value == "true", value == "false":
		return format.Quote(value)
	case strings.Contains(value, `\`):
		return format.Quote(unquoteJSON(value))
	}
	return value
}

// declare gives the sheet its columns: all names but those of lists, and of objects that may be null.
func (r *jsonReader) declare(sheet *format.Sheet) (notes []string) {
	sheet.Fields = []format.Field{}
	var lists []string
	for _, m := range r.order {
		if m.list {
			lists = append(lists, m.name)
		} else if !m.object || m.hasValue {
			sheet.Columns, sheet.Fields = append(sheet.Columns, m.cell), append(sheet.Fields, format.Field{Name: m.name, Kind: format.Text})
		}
	}
	if lists == nil {
		return nil
	}
	return []string{"the lists in " + words.QuoteList(lists, 3) + " left out"}
}
