package datasets

import "strings"

// A decimalMark is what is known of a file's decimal mark.
type decimalMark struct {
	separator byte // of the file's fields
	mark      byte
	settled   bool // by the user, the format or a number that reads only one way
	proven    bool // by the user or such a number, so that it is worth remembering
}

// guessMark sets a file's decimal mark from its first rows.
func (p *plan) guessMark(s *source, in *input) {
	d := &s.decimal
	switch {
	case d.settled:
		return
	case p.opts.Decimal != "":
		d.mark, d.settled, d.proven = p.opts.Decimal[0], true, true
	case p.marks[in] != 0:
		d.mark, d.settled, d.proven = p.marks[in], true, true
	default:
		var t tally
		for i, c := range p.columns {
			if c.Kind == Number && !s.isTyped(s.fields[i]) && t.proofs[0]+t.proofs[1] < 100 {
				s.sampled(s.fields[i], t.weighMark)
			}
		}
		d.mark, d.proven = p.likelyMark(d.separator, t.proofs)
		d.settled = d.proven
	}
	if d.proven && d.mark == ',' {
		s.found = append(s.found, "decimal commas")
	}
}

// likelyMark returns the mark that most numbers need or, if none needs either, the usual one.
func (p *plan) likelyMark(separator byte, proofs [2]int) (mark byte, proven bool) {
	switch remembered := p.opts.Spelling.Decimal; {
	case proofs[1] > proofs[0]:
		return ',', true
	case proofs[0] > 0:
		return '.', true
	case separator == ',':
		return '.', false
	case remembered == "." || remembered == ",":
		return remembered[0], false
	case separator == ';':
		return ',', false
	}
	return '.', false
}

// settleMark judges the decimal mark by a whole file's tallies, and reports whether the
// file was read with the wrong one.
func (p *plan) settleMark(s *source, tallies []tally) (wrong bool) {
	d := &s.decimal
	var proofs [2]int
	for _, t := range tallies {
		if t.cells[numberCell] > t.cells[wordCell] {
			// Workers stop counting at their first proof, so only its presence is known.
			proofs[0], proofs[1] = max(proofs[0], min(t.proofs[0], 1)), max(proofs[1], min(t.proofs[1], 1))
		}
	}
	if !d.settled {
		wrong = proofs[markIndex(d.mark)] == 0 && proofs[markIndex(otherMark(d.mark))] > 0
		d.proven = proofs[0]+proofs[1] > 0
	}
	p.doubtMark(s, tallies)
	return wrong
}

// doubtMark leaves in the tallies only the numbers that are in doubt: those whose mark was
// taken for a thousands separator on no evidence. A comma-separated file has points by custom.
func (p *plan) doubtMark(s *source, tallies []tally) {
	d := &s.decimal
	for i := range tallies {
		t := &tallies[i]
		if d.proven || d.separator == ',' || p.opts.Spelling.Decimal != "" || strings.IndexByte(t.twoWay.cell, otherMark(d.mark)) < 0 {
			t.twoWay = sighting{}
		}
	}
}
