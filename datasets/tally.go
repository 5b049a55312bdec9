package datasets

import (
	"cmp"
	"strings"
)

// A tally is what was found in one column. The tallies of any division of the rows merge
// into the same whole.
type tally struct {
	cells [classes]int
	gaps  int
	more  *evidence // nil in most columns, which keeps a wide table's tallies small
}

// evidence is what a column has besides plain numbers and gaps.
type evidence struct {
	stray   sighting    // the first cell that the column's kind cannot hold
	misfits layoutSet   // the layouts that some date does not fit
	date    sighting    // the first date that is not ISO
	units   [2]sighting // the first number with a unit, and the first with another
	padding *padding

	// The rest is gathered for the file that is being read, by markIndex.
	proofs [2]int      // the numbers that read only with that decimal mark
	twoWay [2]sighting // the first number in which that sign reads both ways: 1.234, and 1,234
}

var noEvidence evidence

// found returns the evidence, which is not to be changed.
func (t *tally) found() *evidence { return cmp.Or(t.more, &noEvidence) }

// record returns the evidence, to add to it.
func (t *tally) record() *evidence {
	if t.more == nil {
		t.more = new(evidence)
	}
	return t.more
}

// A sighting is a cell worth showing to the user. Its zero value is none.
type sighting struct {
	row  int
	cell string
	unit string
}

func (s *sighting) seen() bool { return s.cell != "" }

// note keeps the earlier of two sightings.
func (s *sighting) note(other sighting) {
	if other.seen() && (!s.seen() || other.row < s.row) {
		*s = sighting{other.row, strings.Clone(other.cell), strings.Clone(other.unit)}
	}
}

func (e *evidence) noteUnit(s sighting) {
	first, second := &e.units[0], &e.units[1]
	switch {
	case !s.seen():
	case !first.seen() || s.unit == first.unit:
		first.note(s)
	case s.row < first.row:
		*second, *first = *first, sighting{}
		first.note(s)
	default:
		second.note(s)
	}
}

func (t *tally) merge(other *tally) {
	for c, n := range other.cells {
		t.cells[c] += n
	}
	if t.gaps += other.gaps; other.more != nil {
		t.record().merge(other.more)
	}
}

func (e *evidence) merge(other *evidence) {
	e.misfits |= other.misfits
	e.padding = e.padding.merge(other.padding)
	e.stray.note(other.stray)
	e.date.note(other.date)
	for i := range 2 {
		e.proofs[i] += other.proofs[i]
		e.twoWay[i].note(other.twoWay[i])
		e.noteUnit(other.units[i])
	}
}

// mergeTallies returns the sums by column, in the memory of dst or, if that is nil, of src.
func mergeTallies(dst, src []tally) []tally {
	if dst == nil {
		return src
	}
	for i := range src {
		dst[i].merge(&src[i])
	}
	return dst
}

// markIndex returns a decimal mark's position in evidence.proofs.
func markIndex(mark byte) int {
	if mark == ',' {
		return 1
	}
	return 0
}

// weighMark records what a cell says about the decimal mark.
func (t *tally) weighMark(row int, cell string) {
	if !strings.ContainsAny(cell, ".,") {
		return
	}
	_, point := parseNumber(cell, '.')
	_, comma := parseNumber(cell, ',')
	switch {
	case point && comma:
		t.record().twoWay[markIndex(cell[strings.IndexAny(cell, ".,")])].note(sighting{row: row, cell: cell})
	case point:
		t.record().proofs[0]++
	case comma:
		t.record().proofs[1]++
	}
}

// weighDate rules out the layouts that a date does not fit. An ISO date fits all.
func (t *tally) weighDate(row int, cell string) {
	if _, iso := parseDate(isoLayout, cell); iso {
		return
	}
	if fits := allLayouts.fitting(cell); fits != 0 {
		t.record().misfits |= allLayouts &^ fits
		t.record().date.note(sighting{row: row, cell: cell})
	}
}

// kind returns the kind of column that the cells make. Numbers or dates with the odd word
// among them are not text: the word is a mistake to report. The counts of distinct
// spellings, where they are known, tell a measurement that is often "unknown" from a code.
func (t *tally) kind(distinct [classes]int) Kind {
	kind, main, rival := Number, numberCell, dateCell
	if t.cells[dateCell] > t.cells[numberCell] {
		kind, main, rival = Date, dateCell, numberCell
	}
	values, others := t.cells[main], t.cells[rival]+t.cells[wordCell]
	switch {
	case others == 0, others == 1 && values > 1, 9*others <= values:
		return kind
	case distinct[main] > 12 && distinct[rival]+distinct[wordCell] <= 3:
		return kind
	}
	return Text
}
