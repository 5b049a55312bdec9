package datasets

import "cmp"

// A decimalMark is what is known of a file's decimal mark.
type decimalMark struct {
	separator byte // of the file's fields
	mark      byte
	settled   bool   // by the user, the format or a number that reads only one way
	proven    bool   // by the user or such a number, so that it is worth remembering
	assumed   string // the first number whose comma was taken for a thousands separator on no proof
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
			if c.Kind == Number && !s.isTyped(s.fields[i]) && t.found().proofs[0]+t.found().proofs[1] < 100 {
				s.sampled(s.fields[i], t.weighMark)
			}
		}
		d.mark, d.proven = p.likelyMark(d.separator, t.found().proofs)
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

// settleMark judges the decimal mark by the tallies of a file's rows, and reports whether they
// were read with the wrong one. It leaves in the tallies only the numbers that are in doubt.
func (p *plan) settleMark(s *source, tallies []tally) (wrong bool) {
	d := &s.decimal
	var proven [2]bool // workers stop counting at their first proof
	for _, t := range tallies {
		for i, proofs := range t.found().proofs {
			proven[i] = proven[i] || proofs > 0 && t.cells[numberCell] > t.cells[wordCell]
		}
	}
	if !d.settled {
		d.proven = d.proven || proven[markIndex(d.mark)]
		wrong = !d.proven && proven[markIndex(otherMark(d.mark))]
	}
	for _, t := range tallies {
		if t.more != nil {
			d.excuse(&t.more.twoWay[0], &t.more.twoWay[1], p.opts.Spelling.Decimal)
		}
	}
	return wrong
}

// excuse clears those of a column's 1.234 and 1,234 that are in no doubt. With no proof, and no
// mark remembered from the training file, it takes custom: a point is a decimal mark unless the
// fields have semicolons, and a comma-separated file has no decimal commas.
func (d *decimalMark) excuse(point, comma *sighting, remembered string) {
	known := d.proven || remembered == string(d.mark)
	if known || d.mark == '.' {
		*point = sighting{}
	}
	if !known && d.separator == ',' && remembered == "" {
		d.assumed, known = cmp.Or(d.assumed, comma.cell), true
	}
	if known {
		*comma = sighting{}
	}
}
