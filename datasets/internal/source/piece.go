package source

import (
	"bufio"
	"errors"
	"io"

	"github.com/descent/descent/datasets/internal/chunk"
)

// Divisible returns a newly opened file's cutter, and the offset of its first row. The cutter
// is nil unless the file holds its text as it is read.
func (s *File) Divisible(p *Settings) (c *chunk.Cutter, first int64) {
	switch text := s.Chunker.(type) {
	case *delimited:
		c = text.Cutter
	case libsvm:
		c = text.Cutter
	}
	file := &RawFile{Reader: bufio.NewReader(io.NewSectionReader(s.Random, 0, s.input.Size))}
	if c == nil || s.Random == nil || p.Encoding != "" || file.startsWith("\xff\xfe") || file.startsWith("\xfe\xff") {
		return nil, 0
	}
	if mark := "\ufeff"; file.startsWith(mark) {
		skipped, _ := file.Discard(len(mark))
		first = int64(skipped)
	}
	for line := 1; line < s.Line; first++ {
		b, err := file.ReadByte()
		if err != nil {
			break
		}
		if b == '\n' || b == '\r' && !file.startsWith("\n") {
			line++
		}
	}
	return c, first
}

// Narrow confines a newly opened file to a piece of its file. A piece that starts amid the
// file counts its lines from 1.
func (s *File) Narrow(from, to int64, p *Settings) error {
	if to-from == s.input.Size {
		return nil
	}
	c, first := s.Divisible(p)
	if c == nil {
		return FileError(s.Name, errChanged)
	}
	if from > 0 {
		first, s.Line = from, 1
	}
	s.Done.Store(0)
	c.Text = &countingReader{Reader: io.NewSectionReader(s.Random, first, max(0, to-first)), done: &s.Done, left: to - first}
	c.Partial = to < s.input.Size
	if c.Partial && c.Quoted {
		s.Chunker = checkedEnd{s.Chunker, c}
	}
	return nil
}

// A checkedEnd makes sure that a piece does not end within quotes.
type checkedEnd struct {
	Chunker
	cutter *chunk.Cutter
}

func (c checkedEnd) Next(g *chunk.Grid) error {
	if err := c.Chunker.Next(g); err != nil || !g.Last {
		return err
	}
	text := g.Text[chunk.Margin:]
	if end := c.cutter.WholeRows(text); end < len(text) {
		return EarlyEnd(len(text) - end)
	}
	return nil
}

// An EarlyEnd says by how many bytes a piece reaches into a row that the next rank must read.
type EarlyEnd int

func (EarlyEnd) Error() string { return "a share ends within quotes" }

var errChanged = errors.New("the file changed while it was being read")
