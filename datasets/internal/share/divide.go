// Package share divides files among ranks, and joins what the ranks find in them.
package share

import (
	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/collective"
)

// A Division deals files to ranks. It takes them as one run of bytes, and cuts that between rows.
type Division struct {
	Inputs []*source.Input
	starts []int64 // of each file, and then the end
	cuts   []int64 // where each rank starts, and then the end
}

// A Piece is some bytes of one file.
type Piece struct {
	File     int
	From, To int64
}

// Divide has each rank look for its own cut, near where equal shares would have it.
func Divide(ranks *collective.Group, p *source.Settings, inputs []*source.Input) (*Division, error) {
	d := &Division{Inputs: inputs, starts: []int64{0}}
	var total int64
	for _, in := range inputs {
		total += max(in.Size, 1) // so that an empty file is some rank's to report
		d.starts = append(d.starts, total)
	}
	even, file := total*int64(ranks.Rank())/int64(ranks.Size()), 0
	for d.starts[file+1] <= even {
		file++
	}
	cut, err := collective.Gather(ranks, d.starts[file]+cutNear(inputs[file], p, even-d.starts[file]))
	d.cuts = append(cut, total)
	for rank := 1; rank < len(d.cuts); rank++ {
		d.cuts[rank] = max(d.cuts[rank], d.cuts[rank-1])
	}
	return d, err
}

func (d *Division) Pieces(rank int) (pieces []Piece) {
	for file, start := range d.starts[:len(d.Inputs)] {
		if from, to := max(d.cuts[rank], start), min(d.cuts[rank+1], d.starts[file+1]); from < to {
			pieces = append(pieces, Piece{file, from - start, min(to-start, d.Inputs[file].Size)})
		}
	}
	return pieces
}

// cutNear returns the start of a row shortly before an offset, or the nearer end of a file that
// cannot be cut. So it does for a file with a fault, which is reported when its turn comes.
//
// The text just before an offset nearly always shows whether a quote is open there. Where it
// misleads, the rank whose share then ends within quotes finds out: see [source.EarlyEnd].
func cutNear(in *source.Input, p *source.Settings, offset int64) int64 {
	if offset == 0 {
		return 0
	}
	nearerEnd := in.Size * (2 * offset / (in.Size + 1))
	s, err := source.Open(in, p)
	if err != nil {
		return nearerEnd
	}
	defer s.Close()
	c, first := s.Divisible(p)
	if c == nil {
		return nearerEnd
	}
	for reach := int64(max(c.Size, 1)); first < offset && reach < 4*chunk.FooterLines*chunk.MaxRowBytes; reach *= 2 {
		from := max(first, offset-reach)
		text := make([]byte, offset-from)
		if _, err := s.Random.ReadAt(text, from); err != nil {
			break
		}
		if cut := c.Cut(text); cut > 0 {
			return from + int64(cut)
		} else if from == first {
			break
		}
	}
	return 0
}
