// Package chunk cuts text into chunks of whole rows, and finds their cells.
package chunk

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
)

// Margin is the room around a chunk's text, which lets a word be loaded at any cell.
const Margin = format.Margin

// A Grid is a chunk of a file, and where its cells are. A worker reuses one for every chunk.
type Grid struct {
	Text []byte // the chunk starts at Margin
	Last bool   // it ends the file

	// Cell c of row r lies between the bytes at Marks[Rows[r]+c] and at the next mark.
	Marks  []int32
	Rows   []int32
	Fields []int32 // each row's number of cells
	Lines  []int32 // each row's first line, from zero
	Span   int     // the lines in the chunk

	Sparse SparseRows // the features of LIBSVM rows

	Empty   int        // rows left out for being empty
	LeftOut []Omission // the other rows that are left out
	Widest  int        // the most fields that a row fills, if more than were expected

	masks []uint64 // the tokenizer's three masks of the text, the first of which is that of the marks

	spareText  []byte
	spareMarks []int32
}

// EmptyText returns the grid's buffer with no chunk in it and room for size bytes.
func (g *Grid) EmptyText(size int) []byte {
	text := slices.Grow(g.Text[:0], size+2*Margin)[:Margin]
	text[Margin-1] = '\n'
	return text
}

func (g *Grid) Reset() {
	g.Marks, g.Rows, g.Fields, g.Lines, g.LeftOut = g.Marks[:0], g.Rows[:0], g.Fields[:0], g.Lines[:0], g.LeftOut[:0]
	g.Span, g.Empty, g.Widest = 0, 0, 0
}

func (g *Grid) AddRow(mark, fields, line int) {
	g.Rows, g.Fields, g.Lines = append(g.Rows, int32(mark)), append(g.Fields, int32(fields)), append(g.Lines, int32(line))
}

func (g *Grid) Truncate(rows int) {
	g.Rows, g.Fields, g.Lines = g.Rows[:rows], g.Fields[:rows], g.Lines[:rows]
}

// Raw returns a view of a cell as CSV has it, quotes and all.
func (g *Grid) Raw(row, field int) string {
	m := g.Marks[int(g.Rows[row])+field:]
	return parse.View(g.Text[m[0]+1 : m[1]])
}

// Cell returns a view of a cell without its quotes and outer spaces.
func (g *Grid) Cell(row, field int) string { return Cell(g.Raw(row, field)) }

// Cells returns views of all of a row's cells.
func (g *Grid) Cells(row int) []string {
	cells := make([]string, g.Fields[row])
	for field := range cells {
		cells[field] = g.Cell(row, field)
	}
	return cells
}

// Filled returns the number of a row's cells up to its last that is not empty.
func (g *Grid) Filled(row int) int {
	n := int(g.Fields[row])
	for n > 0 && g.Cell(row, n-1) == "" {
		n--
	}
	return n
}

// CheckText refuses a chunk that is not UTF-8 or, if it was decoded from a named encoding, in
// which the decoder has replaced some bytes.
func CheckText(text []byte, encoding string) error {
	valid := utf8.Valid(text)
	if valid && (encoding == "" || !bytes.Contains(text, []byte("\ufffd"))) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && (valid || size == 1) {
			break
		}
		at += size
	}
	near, _ := CutLine(text[max(lineStart(text[:at]), at-20):min(at+20, len(text))])
	return &LineError{Line: countLines(text[:at]), Message: fmt.Sprintf(
		"%q is not %s text; name the encoding, such as --encoding windows-1252", bytes.TrimSpace(near), cmp.Or(encoding, "UTF-8"))}
}

// A LineError is a fault on a line, counted from zero, of a chunk.
type LineError struct {
	Line    int
	Message string
}

func (e *LineError) Error() string { return e.Message }

func ErrorAt(line int32, message string) error { return &LineError{int(line), message} }

// An Omission is a row that is no data.
type Omission struct {
	Line int
	What string // such as "footnote"
}

// Omit records that a row is left out.
func (g *Grid) Omit(row int, what string) {
	g.LeftOut = append(g.LeftOut, Omission{Line: int(g.Lines[row]), What: what})
}

// AddWhole appends a row of one cell.
func (g *Grid) AddWhole(cell []byte, line int) {
	g.AddRow(len(g.Marks), 1, line)
	g.Marks = append(g.Marks, int32(len(g.Text)-1), int32(len(g.Text)+len(cell)))
	g.Text = append(append(g.Text, cell...), '\n')
}

// Respell replaces each row of one cell by the cells that spell makes of blank ones. After an error the
// rows before it are in place.
func (g *Grid) Respell(blank []string, spell func(row string, cells []string) error) (fault error) {
	text, marks := g.setAside()
	cells := make([]string, len(blank))
	for r, first := range g.Rows {
		copy(cells, blank)
		if err := spell(parse.View(text[marks[first]+1:marks[first+1]]), cells); err != nil {
			fault = ErrorAt(g.Lines[r], err.Error())
			g.Truncate(r)
			break
		}
		g.restart(r, cells)
		g.Text[len(g.Text)-1] = '\n'
	}
	g.Text = slices.Grow(g.Text, Margin)
	return fault
}

// Prepend puts the same cells in front of every row.
func (g *Grid) Prepend(cells []string) {
	text, marks := g.setAside()
	for r, first := range g.Rows {
		own := marks[first:][:g.Fields[r]+1]
		g.restart(r, cells)
		for _, mark := range own[1:] {
			g.Marks = append(g.Marks, mark-own[0]+int32(len(g.Text)-1))
		}
		g.Text = append(g.Text, text[own[0]+1:own[len(own)-1]+1]...)
		g.Fields[r] += int32(len(own) - 1)
	}
	g.Text = slices.Grow(g.Text, Margin)
}

// setAside returns the text and the marks, and gives the grid empty ones to write its rows again.
func (g *Grid) setAside() (text []byte, marks []int32) {
	g.Text, g.spareText, g.Marks, g.spareMarks = g.spareText, g.Text, g.spareMarks[:0], g.Marks
	g.Text, g.masks = g.EmptyText(len(g.spareText)), g.masks[:0]
	return g.spareText, g.spareMarks
}

// restart writes a row at the end of the text, with a comma after each of its cells.
func (g *Grid) restart(row int, cells []string) {
	g.Rows[row], g.Fields[row] = int32(len(g.Marks)), int32(len(cells))
	text, marks := g.Text, append(g.Marks, int32(len(g.Text)-1))
	for _, cell := range cells {
		text = append(append(text, cell...), ',')
		marks = append(marks, int32(len(text)-1))
	}
	g.Text, g.Marks = text, marks
}
