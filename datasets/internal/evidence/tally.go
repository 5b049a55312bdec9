// Package evidence tallies what the cells of a column say about its kind, its layout and its faults.
package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/parse"
)

// A Tally is what was found in one column. The tallies of any division of the rows merge
// into the same whole.
type Tally struct {
	Cells [parse.Classes]int
	Gaps  int
	More  *Details // nil in most columns, which keeps a wide table's tallies small
}

// Details are what a column has besides plain numbers and gaps.
type Details struct {
	Stray   Example         // the first cell that the column's kind cannot hold
	Misfits parse.LayoutSet // the layouts that some date does not fit
	Date    Example         // the first date that is not ISO
	Units   [2]Example      // the first number with a unit, and the first with another
	Padding *Padding

	// The rest is gathered for the file that is being read, by MarkIndex.
	Proofs [2]int     // the numbers that read only with that decimal mark
	TwoWay [2]Example // the first number in which that sign reads both ways: 1.234, and 1,234
}

var noEvidence Details

// Found returns the evidence, which is not to be changed.
func (t *Tally) Found() *Details { return cmp.Or(t.More, &noEvidence) }

// Record returns the evidence, to add to it.
func (t *Tally) Record() *Details {
	if t.More == nil {
		t.More = new(Details)
	}
	return t.More
}

// An Example is a cell worth showing to the user. Its zero value is none.
type Example struct {
	Row  int
	Cell string
	Unit string
}

func (s *Example) Seen() bool { return s.Cell != "" }

// Note keeps the earlier of two examples.
func (s *Example) Note(other Example) {
	if other.Seen() && (!s.Seen() || other.Row < s.Row) {
		*s = Example{other.Row, strings.Clone(other.Cell), strings.Clone(other.Unit)}
	}
}

func (e *Details) NoteUnit(s Example) {
	first, second := &e.Units[0], &e.Units[1]
	switch {
	case !s.Seen():
	case !first.Seen() || parse.SameUnit(s.Unit, first.Unit):
		first.Note(s)
	case s.Row < first.Row:
		*second, *first = *first, Example{}
		first.Note(s)
	default:
		second.Note(s)
	}
}

func (t *Tally) Merge(other *Tally) {
	for c, n := range other.Cells {
		t.Cells[c] += n
	}
	t.Gaps += other.Gaps
	if other.More != nil {
		t.Record().merge(other.More)
	}
}

func (e *Details) merge(other *Details) {
	e.Misfits |= other.Misfits
	e.Padding = e.Padding.merge(other.Padding)
	e.Stray.Note(other.Stray)
	e.Date.Note(other.Date)
	for i := range 2 {
		e.Proofs[i] += other.Proofs[i]
		e.TwoWay[i].Note(other.TwoWay[i])
		e.NoteUnit(other.Units[i])
	}
}

// MergeTallies returns the sums by column, in the memory of dst or, if that is nil, of src.
func MergeTallies(dst, src []Tally) []Tally {
	if dst == nil {
		return src
	}
	for i := range src {
		dst[i].Merge(&src[i])
	}
	return dst
}

// ObserveDate rules out the layouts that a date does not fit. An ISO date fits all.
func (t *Tally) ObserveDate(row int, cell string) {
	if _, iso := parse.Date(parse.ISOLayout, cell); iso {
		return
	}
	if fits := parse.AllLayouts.Fitting(cell); fits != 0 {
		t.Record().Misfits |= parse.AllLayouts &^ fits
		t.Record().Date.Note(Example{Row: row, Cell: cell})
	}
}

// Swappable reports whether there are dates that could all have the day or the month first.
func (e *Details) Swappable() bool {
	return e.Date.Seen() && parse.DayFirst&^e.Misfits != 0 && parse.MonthFirst&^e.Misfits != 0
}

// Examples returns the cells that the tally remembers.
func (t *Tally) Examples() []*Example {
	e := t.Found()
	all := []*Example{&e.Stray, &e.Date, &e.TwoWay[0], &e.TwoWay[1], &e.Units[0], &e.Units[1]}
	return slices.DeleteFunc(all, func(s *Example) bool { return !s.Seen() })
}
