package datasets

import (
	"errors"
	"slices"
)

var errChanged = errors.New("the file changed while it was being read")

// An account is what a rank tells the others of a piece that it has read. Its rows count from
// the start of the rank's share, and its lines from that of the piece.
type account struct {
	File, Rows, Lines int
	Tallies           []sentTally

	Found           []string
	EmptyRows       int
	Totals          []int
	Separator, Mark byte
	Settled, Proven bool

	// A piece that could not be read has one of these. Line is zero for a fault without one.
	Width, Excess int
	Fault         string
	Line          int
}

// A sentTally is a tally as it travels.
type sentTally struct {
	Cells [classes]int
	Gaps  int
	More  *sentEvidence
}

type sentEvidence struct {
	Padding   *padding
	Misfits   layoutSet
	Proofs    [2]int
	Sightings map[int]sentSighting // by their place in evidence.sightings
}

type sentSighting struct {
	Row, Line  int
	Cell, Unit string
}

func (e *evidence) sightings() []*sighting {
	return []*sighting{&e.stray, &e.date, &e.twoWay[0], &e.twoWay[1], &e.units[0], &e.units[1]}
}

// record takes down a source that has been read, whose rows have the given places.
func (a *account) record(s *source, rows int, tallies []tally, places []place) {
	a.Rows, a.Lines, a.Found, a.EmptyRows, a.Totals = rows, s.line-1, s.found, s.emptyRows, s.totals
	a.Separator, a.Mark, a.Settled, a.Proven = s.decimal.separator, s.decimal.mark, s.decimal.settled, s.decimal.proven
	for _, t := range tallies {
		sent := sentTally{Cells: t.cells, Gaps: t.gaps}
		if e := t.more; e != nil {
			sent.More = &sentEvidence{e.padding, e.misfits, e.proofs, map[int]sentSighting{}}
			for i, at := range e.sightings() {
				if at.seen() {
					sent.More.Sightings[i] = sentSighting{at.row, placeOf(places, at.row).line, at.cell, at.unit}
				}
			}
		}
		a.Tallies = append(a.Tallies, sent)
	}
}

func (a account) withFault(err error) account {
	if width, ok := errors.AsType[widerRow](err); ok {
		a.Width = int(width)
	} else if excess, ok := errors.AsType[earlyEnd](err); ok {
		a.Excess = int(excess)
	} else if row, ok := errors.AsType[*rowError](err); ok {
		a.Fault, a.Line = row.message, row.line
	} else if err != nil {
		a.Fault = err.Error()
	}
	return a
}

// A ledger joins the accounts of one file's pieces, into what reading it whole would have left.
type ledger struct {
	file int
	*source
	tallies []tally
	lines   int // in the pieces so far
}

func (p sharedPass) newLedger(a *account) *ledger {
	s := &source{name: p.inputs[a.File].name, found: a.Found, decimal: decimalMark{separator: a.Separator, mark: a.Mark, settled: a.Settled, proven: a.Proven}}
	return &ledger{file: a.File, source: s, tallies: make([]tally, len(p.columns))}
}

// add takes in the next piece, from a rank whose share starts at a given row. It returns the
// places of the piece's sightings.
func (l *ledger) add(a *account, before int) (places []place) {
	for i, sent := range a.Tallies {
		t := tally{cells: sent.Cells, gaps: sent.Gaps}
		if e := sent.More; e != nil {
			t.more = &evidence{padding: e.Padding, misfits: e.Misfits, proofs: e.Proofs}
			for k, at := range e.Sightings {
				*t.more.sightings()[k] = sighting{before + at.Row, at.Cell, at.Unit}
				places = append(places, place{row: before + at.Row, file: l.name, line: l.lines + at.Line})
			}
		}
		l.tallies[i].merge(&t)
	}
	for _, line := range a.Totals {
		l.totals = append(l.totals, l.lines+line)
	}
	l.emptyRows, l.lines = l.emptyRows+a.EmptyRows, l.lines+a.Lines
	return places
}

// settle goes through all the ranks' accounts in the files' order, as one process would have met
// their rows. It returns this rank's share, and the places of the rows that the tallies mention.
func (p sharedPass) settle(accounts [][]account) (share Share, sighted []place, err error) {
	share = Share{Rank: p.ranks.Rank(), Ranks: p.ranks.Size()}
	var ledgers []*ledger
	for rank, pieces := range accounts {
		before := share.Total
		for i := range pieces {
			a := &pieces[i]
			if len(ledgers) == 0 || ledgers[len(ledgers)-1].file != a.File {
				ledgers = append(ledgers, p.newLedger(a))
			}
			l := ledgers[len(ledgers)-1]
			if err := p.resolve(a, l, rank); err != nil {
				return share, nil, err
			}
			if rank == share.Rank && i == 0 {
				p.moveLines(a.Rows, l.lines)
			}
			sighted = append(sighted, l.add(a, before)...)
			share.Total += a.Rows
		}
		if rank == share.Rank {
			share.Before = before
		}
	}
	for _, l := range ledgers {
		p.endFile(p.inputs[l.file], l.source, l.tallies)
	}
	slices.SortFunc(sighted, func(a, b place) int { return a.row - b.row })
	return share, sighted, nil
}

// resolve acts on a piece's fault. Only the first counts, as a wrong cut may have caused the rest.
func (p sharedPass) resolve(a *account, l *ledger, rank int) error {
	switch {
	case a.Width > 0:
		return p.plan.widen(p.inputs[a.File], a.Width)
	case a.Excess > 0:
		p.cuts[rank+1] -= int64(a.Excess)
		return errReplanned
	case a.Line > 0:
		return &rowError{l.name, l.lines + a.Line, a.Fault}
	case a.Fault != "":
		return errors.New(a.Fault)
	}
	return nil
}

// moveLines adds to the lines of this rank's first rows those that other ranks read before them.
func (p sharedPass) moveLines(rows, lines int) {
	for i := range p.places {
		if p.places[i].row < rows {
			p.places[i].line += lines
		}
	}
}
