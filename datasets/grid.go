package datasets

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/descent/descent/internal/format"
)

// margin is the room around a chunk's text, which lets a word be loaded at any cell.
const margin = format.Margin

// A grid is a chunk of a file, and where its cells are. A worker reuses one for every chunk.
type grid struct {
	text []byte // the chunk starts at margin
	last bool   // it ends the file

	// Cell c of row r lies between the bytes at marks[rows[r]+c] and at the next mark.
	marks  []int32
	rows   []int32
	fields []int32 // each row's number of cells
	lines  []int32 // each row's first line, from zero
	span   int     // the lines in the chunk

	sparse sparseRows // the features of LIBSVM rows

	empty   int     // rows left out for being empty
	footers []int32 // the lines of rows left out for being totals
	widest  int     // the most fields that a row fills, if more than were expected

	masks []uint64 // the tokenizer's three masks of the text, the first of which is that of the marks
}

// emptyText returns the grid's buffer with no chunk in it and room for size bytes.
func (g *grid) emptyText(size int) []byte {
	text := slices.Grow(g.text[:0], size+2*margin)[:margin]
	text[margin-1] = '\n'
	return text
}

func (g *grid) reset() {
	g.marks, g.rows, g.fields, g.lines, g.footers = g.marks[:0], g.rows[:0], g.fields[:0], g.lines[:0], g.footers[:0]
	g.span, g.empty, g.widest = 0, 0, 0
}

func (g *grid) addRow(mark, fields, line int) {
	g.rows, g.fields, g.lines = append(g.rows, int32(mark)), append(g.fields, int32(fields)), append(g.lines, int32(line))
}

func (g *grid) truncate(rows int) {
	g.rows, g.fields, g.lines = g.rows[:rows], g.fields[:rows], g.lines[:rows]
}

// view returns bytes as a string without copying. It must be cloned to outlive them.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// raw returns a view of a cell as CSV has it, quotes and all.
func (g *grid) raw(row, field int) string {
	m := g.marks[int(g.rows[row])+field:]
	return view(g.text[m[0]+1 : m[1]])
}

// cell returns a view of a cell without its quotes and outer spaces.
func (g *grid) cell(row, field int) string { return trim(unquote(g.raw(row, field))) }

// cells returns views of all of a row's cells.
func (g *grid) cells(row int) []string {
	cells := make([]string, g.fields[row])
	for field := range cells {
		cells[field] = g.cell(row, field)
	}
	return cells
}

// filled returns the number of a row's cells up to its last that is not empty.
func (g *grid) filled(row int) int {
	n := int(g.fields[row])
	for n > 0 && g.cell(row, n-1) == "" {
		n--
	}
	return n
}

// unquote returns the text of a quoted field, and any other field as it is.
func unquote(raw string) string {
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

// checkText refuses a chunk that is not UTF-8.
func checkText(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	near, _ := cutLine(text[max(lineStart(text[:at]), at-20):min(at+20, len(text))])
	return &lineError{countLines(text[:at]), fmt.Sprintf(
		"%q is not UTF-8 text; name the encoding, such as --encoding windows-1252", bytes.TrimSpace(near))}
}
