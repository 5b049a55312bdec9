// Package source opens a file of any format, and delivers its rows in chunks.
package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/sniff"
	"github.com/descent/descent/internal/words"
)

// Settings say how to open a file.
type Settings struct {
	sniff.Hints
	Ctx             context.Context
	Separator       byte // zero to detect it
	Skip            int
	Sheet, Encoding string
	Memory          int64 // for the table and its users
	Several         bool  // the file is one of several, and so may be empty
	Once            bool  // its rows will not be read again
	ChunkBytes      int   // in place of the usual size

	TotalsAreData bool // a saved model knows a level such as "Total"
	EndsInSums    bool // the one file's last row has proved to be its totals

	// MayGuess lets the first rows of JSON name its columns, and Guessed records that they have. The
	// reading fails if a later row would change them.
	MayGuess, Guessed bool
}

// A File is an opened file whose form is known.
type File struct {
	*RawFile
	Chunker
	Columns  *format.Columns // in place of a chunker, if the file stores its columns apart
	Name     string
	Names    []string
	Index    *NameIndex
	Blank    []bool // by field: the header gave no name
	Width    int    // the fields that count; any after them have had neither name nor value
	Sparse   bool
	Empty    bool           // it holds nothing, and has no Chunker
	Typed    bool           // its texts have quotes, so that a cell without them is a stored value
	Declared []format.Field // by field, if the format describes them
	Sample   chunk.Grid     // the first rows of a text
	Line     int            // the line that the next chunk starts on
	Found    []string       // what was detected or left out

	Decimal evidence.DecimalMark
	Fields  []int // the field of each column of the plan
	Kept    []int // and of each column of Options.Keep

	EmptyRows, Subheaders int
	LeftOut               []chunk.Omission

	input    *Input
	parts    []part // the columns that its path gives, which come first
	encoding string // the named one that it is decoded from
}

// A Chunker delivers a file's rows.
type Chunker interface {
	// Next loads the next chunk. It is called by one worker at a time.
	Next(g *chunk.Grid) error
	// Split finds the chunk's cells. Workers call it concurrently.
	Split(g *chunk.Grid) error
}

// Open opens an input and works out its form.
func Open(in *Input, p *Settings) (*File, error) {
	o, err := in.open()
	if err != nil {
		return nil, FileError(in.Name, err)
	}
	s := &File{RawFile: o, Name: in.Name, Line: 1, input: in}
	for _, part := range in.parts {
		if part.varies || p.Expected[parse.FoldName(part.name)] {
			s.parts = append(s.parts, part)
		}
	}
	err = s.detect(p)
	if err == errSurveyed {
		o.Close()
		return Open(in, p)
	}
	in.forget(p)
	s.Empty = p.Several && errors.Is(err, chunk.ErrEmpty)
	if s.Empty {
		s.Found = []string{"empty, and so passed over"}
	} else if err != nil {
		o.Close()
		return nil, s.Locate(err)
	}
	return s, nil
}

func (s *File) detect(p *Settings) error {
	if err := s.decompress(); err != nil {
		return err
	}
	f, err := detectFormat(s.RawFile)
	if err != nil {
		return err
	}
	if p.Sheet != "" && (f == nil || !f.HasSheets) {
		s.Found = append(s.Found, "not a workbook, so --sheet does not apply")
	}
	if f != nil {
		return s.openFormat(f, p)
	}
	text, err := s.decode(p.Encoding)
	if err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(text, s.Size())
	start, _ := buffered.Peek(s.Size())                             // a failure comes back at the next read
	if open := s.detectRecords(start); open != nil && p.Skip == 0 { // which may be one line of any length
		return open(buffered, p)
	}
	return s.openText(buffered, p, p.Separator)
}

// openText reads enough of a text to see its form. A separator of zero is to be detected.
func (s *File) openText(text io.Reader, p *Settings, separator byte) error {
	h, err := chunk.ReadHead(text, p.Skip, s.Size())
	if err != nil {
		return err
	}
	s.Line += p.Skip
	if err := h.Check(p.Skip); err != nil {
		return err
	}
	if open := s.detectRecords(h.Text); open != nil && !s.Typed {
		return open(h.Cutter(0, 0).Text, p)
	}
	if separator == 0 && isLIBSVM(h.Lines()) {
		return s.openLIBSVM(h, p)
	}
	return s.openDelimited(h, p, separator)
}

// Note returns how the file was read, if it was not plain.
func (s *File) Note() string {
	found := slices.Clone(s.Found)
	if d := s.Decimal; d.Assumed != "" && !d.Proven {
		found = append(found, "the comma in "+words.Quote(d.Assumed)+" taken for a thousands separator, which --decimal , would change")
	}
	if s.EmptyRows > 0 {
		found = append(found, words.Count(s.EmptyRows, "empty row")+" left out")
	}
	for _, what := range []string{repeatedHeader, totals, footnote} {
		rows := slices.DeleteFunc(slices.Clone(s.LeftOut), func(o chunk.Omission) bool { return o.What != what })
		if len(rows) == 0 {
			continue
		}
		where := fmt.Sprint("line ", slices.MinFunc(rows, func(a, b chunk.Omission) int { return a.Line - b.Line }).Line)
		if len(rows) > 1 {
			where += fmt.Sprintf(" and %d more", len(rows)-1)
		}
		found = append(found, "the "+what+" on "+where+" left out")
	}
	return strings.Join(found, "; ")
}

// The rows that are left out of a table, as its note calls them.
const repeatedHeader, totals, footnote = "repeated header", "totals", "footnote"

// LeaveOut records rows that are no data, whose lines count from the given one.
func (s *File) LeaveOut(rows []chunk.Omission, line int) {
	for _, row := range rows {
		s.LeftOut = append(s.LeftOut, chunk.Omission{Line: line + row.Line, What: row.What})
	}
}
