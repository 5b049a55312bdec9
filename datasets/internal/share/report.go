package share

import (
	"errors"
	"slices"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/source"
)

// A Report is what a rank tells the others of a piece that it has read. Its rows count from
// the start of the rank's share, and its lines from that of the piece.
type Report struct {
	File, Rows, Lines int
	Tallies           []evidence.Tally
	ExamplePlaces     []source.Place // the lines of the cells that the tallies remember

	Found                 []string
	EmptyRows, Subheaders int
	LeftOut               []chunk.Omission
	Decimal               evidence.DecimalMark

	// A piece that could not be read has one of these. Line is zero for a fault without one.
	Width, Excess int
	Fault         string
	Line          int
}

// Record takes down a file that has been read, whose rows have the given places.
func (r *Report) Record(s *source.File, rows int, tallies []evidence.Tally, places []source.Place) {
	r.Rows, r.Lines, r.Found, r.EmptyRows, r.LeftOut = rows, s.Line-1, s.Found, s.EmptyRows, s.LeftOut
	r.Subheaders, r.Decimal, r.Tallies = s.Subheaders, s.Decimal, tallies
	for i := range tallies {
		for _, at := range tallies[i].Examples() {
			r.ExamplePlaces = append(r.ExamplePlaces, source.PlaceOf(places, at.Row))
		}
	}
}

func (r Report) WithFault(err error) Report {
	if wider, ok := errors.AsType[source.WiderRow](err); ok {
		r.Width = wider.Width
	} else if excess, ok := errors.AsType[source.EarlyEnd](err); ok {
		r.Excess = int(excess)
	} else if row, ok := errors.AsType[*source.RowError](err); ok {
		r.Fault, r.Line = row.Message, row.Line
	} else if err != nil {
		r.Fault = err.Error()
	}
	return r
}

// FileTotals join the reports of one file's pieces, into what reading it whole would have left.
type FileTotals struct {
	Input   *source.Input
	File    *source.File
	Tallies []evidence.Tally
	lines   int // in the pieces so far
}

// add takes in the next piece, from a rank whose share starts at a given row.
func (file *FileTotals) add(r *Report, before int) {
	for i := range r.Tallies {
		for _, at := range r.Tallies[i].Examples() {
			at.Row += before
		}
	}
	file.Tallies = evidence.MergeTallies(file.Tallies, r.Tallies)
	file.File.LeaveOut(r.LeftOut, file.lines)
	file.File.EmptyRows, file.lines = file.File.EmptyRows+r.EmptyRows, file.lines+r.Lines
}

// Totals are what the reports of all ranks come to.
type Totals struct {
	Before, Total int            // the rows of the lower ranks, and of them all
	Files         []*FileTotals  // by file
	ExamplePlaces []source.Place // of the rows that the tallies mention
}

// ErrRecut says that a cut has been moved, and the shares must be read again.
var ErrRecut = errors.New("a cut has moved")

// Join goes through all the ranks' reports in the files' order, as one process would have met
// their rows. It adds to the places of one rank the lines that others read before them.
func (d *Division) Join(reports [][]Report, own int, places []source.Place) (*Totals, error) {
	s := new(Totals)
	var file *FileTotals
	for rank, pieces := range reports {
		before := s.Total
		for i := range pieces {
			r := &pieces[i]
			if in := d.Inputs[r.File]; file == nil || file.Input != in {
				file = &FileTotals{Input: in, File: &source.File{Name: in.Name, Found: r.Found, Decimal: r.Decimal, Subheaders: r.Subheaders}}
				s.Files = append(s.Files, file)
			}
			if err := d.resolve(r, file, rank); err != nil {
				return nil, err
			}
			for k := 0; rank == own && i == 0 && k < len(places) && places[k].Row < r.Rows; k++ {
				places[k].Line += file.lines
			}
			for _, at := range r.ExamplePlaces {
				s.ExamplePlaces = append(s.ExamplePlaces, source.Place{Row: before + at.Row, File: at.File, Line: file.lines + at.Line})
			}
			file.add(r, before)
			s.Total += r.Rows
		}
		if rank == own {
			s.Before = before
		}
	}
	slices.SortFunc(s.ExamplePlaces, func(a, b source.Place) int { return a.Row - b.Row })
	return s, nil
}

// resolve returns a piece's fault. Only the first counts, as a wrong cut may have caused the rest.
func (d *Division) resolve(r *Report, file *FileTotals, rank int) error {
	switch {
	case r.Width > 0:
		return source.WiderRow{Input: file.Input, Width: r.Width}
	case r.Excess > 0:
		d.cuts[rank+1] -= int64(r.Excess)
		return ErrRecut
	case r.Line > 0:
		return &source.RowError{File: file.File.Name, Line: file.lines + r.Line, Message: r.Fault}
	case r.Fault != "":
		return errors.New(r.Fault)
	}
	return nil
}
