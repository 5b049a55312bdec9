package datasets

import (
	"bufio"
	"io"

	"github.com/descent/descent/internal/collective"
)

// A division deals files to ranks. It takes them as one run of bytes, and cuts that between rows.
type division struct {
	inputs []*input
	starts []int64 // of each file, and then the end
	cuts   []int64 // where each rank starts, and then the end
}

// A piece is some bytes of one file.
type piece struct {
	file     int
	from, to int64
}

// divide has each rank look for its own cut, near where equal shares would have it.
func divide(ranks *collective.Group, p *plan, inputs []*input) (*division, error) {
	d := &division{inputs: inputs, starts: []int64{0}}
	var total int64
	for _, in := range inputs {
		total += max(in.size, 1) // so that an empty file is some rank's to report
		d.starts = append(d.starts, total)
	}
	even, file := total*int64(ranks.Rank())/int64(ranks.Size()), 0
	for d.starts[file+1] <= even {
		file++
	}
	cut, err := collective.Gather(ranks, d.starts[file]+p.cutNear(inputs[file], even-d.starts[file]))
	d.cuts = append(cut, total)
	for rank := 1; rank < len(d.cuts); rank++ {
		d.cuts[rank] = max(d.cuts[rank], d.cuts[rank-1])
	}
	return d, err
}

func (d *division) pieces(rank int) (pieces []piece) {
	for file, start := range d.starts[:len(d.inputs)] {
		if from, to := max(d.cuts[rank], start), min(d.cuts[rank+1], d.starts[file+1]); from < to {
			pieces = append(pieces, piece{file, from - start, min(to-start, d.inputs[file].size)})
		}
	}
	return pieces
}

// cutNear returns the start of a row shortly before an offset, or the nearer end of a file that
// cannot be cut. So it does for a file with a fault, which is reported when its turn comes.
//
// The text just before an offset nearly always shows whether a quote is open there. Where it
// misleads, the rank whose share then ends within quotes finds out: see [earlyEnd].
func (p *plan) cutNear(in *input, offset int64) int64 {
	if offset == 0 {
		return 0
	}
	nearerEnd := in.size * (2 * offset / (in.size + 1))
	s, err := p.openSource(in)
	if err != nil {
		return nearerEnd
	}
	defer s.close()
	c, first := s.divisible(in, p)
	if c == nil {
		return nearerEnd
	}
	for reach := int64(max(c.size, 1)); first < offset && reach < 4*footerLines*maxRowBytes; reach *= 2 {
		from := max(first, offset-reach)
		text := make([]byte, offset-from)
		if _, err := s.random.ReadAt(text, from); err != nil {
			break
		}
		if cut := c.cut(text); cut > 0 {
			return from + int64(cut)
		} else if from == first {
			break
		}
	}
	return 0
}

// divisible returns a newly opened source's cutter, and the offset of its first row. The cutter
// is nil unless the file holds its text as it is read.
func (s *source) divisible(in *input, p *plan) (c *cutter, first int64) {
	if s.random == nil || p.opts.Encoding != "" {
		return nil, 0
	}
	file := &opening{Reader: bufio.NewReader(io.NewSectionReader(s.random, 0, in.size))}
	if f, _ := detectFormat(file); f != nil || file.startsWith("\xff\xfe") || file.startsWith("\xfe\xff") {
		return nil, 0
	}
	if mark := "\ufeff"; file.startsWith(mark) {
		skipped, _ := file.Discard(len(mark))
		first = int64(skipped)
	}
	for line := 1; line < s.line; first++ {
		b, err := file.ReadByte()
		if err != nil {
			break
		}
		if b == '\n' || b == '\r' && !file.startsWith("\n") {
			line++
		}
	}
	switch text := s.chunker.(type) {
	case *delimited:
		c = text.cutter
	case libsvm:
		c = text.cutter
	}
	return c, first
}

// narrow confines a newly opened source to a piece of its file. A piece that starts amid the
// file counts its lines from 1.
func (s *source) narrow(in *input, piece piece, p *plan) error {
	if piece.to-piece.from == in.size {
		return nil
	}
	c, first := s.divisible(in, p)
	if c == nil {
		return fileError(in.name, errChanged)
	}
	if piece.from > 0 {
		first, s.line = piece.from, 1
	}
	s.done.Store(0)
	c.text = countingReader{io.NewSectionReader(s.random, first, max(0, piece.to-first)), &s.done}
	if c.partial = piece.to < in.size; c.partial && c.quoted {
		s.chunker = checkedEnd{s.chunker, c}
	}
	return nil
}

// A checkedEnd makes sure that a piece does not end within quotes.
type checkedEnd struct {
	chunker
	cutter *cutter
}

func (c checkedEnd) next(g *grid) error {
	if err := c.chunker.next(g); err != nil || !g.last {
		return err
	}
	text := g.text[margin:]
	if end := c.cutter.outsideQuotes(text); end < len(text) {
		return earlyEnd(len(text) - end)
	}
	return nil
}

// An earlyEnd says by how many bytes a piece reaches into a row that the next rank must read.
type earlyEnd int

func (earlyEnd) Error() string { return "a share ends within quotes" }
