package datasets

import "strings"

// A tally is the evidence about one column. The tallies of any division of the rows merge
// into the same whole.
type tally struct {
	cells   [classes]int
	gaps    int
	stray   sighting  // the first cell that the column's kind cannot hold
	misfits layoutSet // the layouts that some date does not fit
	date    sighting  // the first date that is not ISO

	// The rest is gathered for the file that is being read.
	proofs [2]int      // numbers that read only with a decimal point, and only with a comma
	twoWay sighting    // the first number that reads both ways, such as 1.234
	units  [2]sighting // the first number with a unit, and the first with another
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

func (t *tally) noteUnit(s sighting) {
	first, second := &t.units[0], &t.units[1]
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
	t.gaps += other.gaps
	t.misfits |= other.misfits
	t.proofs[0] += other.proofs[0]
	t.proofs[1] += other.proofs[1]
	t.stray.note(other.stray)
	t.date.note(other.date)
	t.twoWay.note(other.twoWay)
	t.noteUnit(other.units[0])
	t.noteUnit(other.units[1])
}

// markIndex returns a decimal mark's position in tally.proofs.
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
		t.twoWay.note(sighting{row: row, cell: cell})
	case point:
		t.proofs[0]++
	case comma:
		t.proofs[1]++
	}
}

// weighDate rules out the layouts that a date does not fit. An ISO date fits all.
func (t *tally) weighDate(row int, cell string) {
	if _, iso := parseDate(isoLayout, cell); iso {
		return
	}
	if fits := allLayouts.fitting(cell); fits != 0 {
		t.misfits |= allLayouts &^ fits
		t.date.note(sighting{row: row, cell: cell})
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
