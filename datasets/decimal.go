package datasets

import (
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
)

// guessMark sets a file's decimal mark from its first rows.
func (p *plan) guessMark(s *source.File, in *source.Input) {
	d := &s.Decimal
	d.Lists = d.Separator == ',' && p.opts.Spelling.Decimal != ","
	switch {
	case d.Settled:
		return
	case p.opts.Decimal != "":
		d.Mark, d.Settled, d.Proven = p.opts.Decimal[0], true, true
	case p.marks[in] != 0:
		d.Mark, d.Settled, d.Proven = p.marks[in], true, true
	default:
		var t evidence.Tally
		for i, c := range p.columns {
			if c.Kind == Number && t.Found().Proofs[0]+t.Found().Proofs[1] < 100 {
				s.SampledTexts(s.Fields[i], func(row int, cell string) {
					cell, _ = parse.CutUnit(cell, c.Unit)
					d.Observe(&t, row, cell)
				})
			}
		}
		d.Mark, d.Proven = p.likelyMark(d.Separator, t.Found().Proofs)
		d.Settled = d.Proven
	}
	if d.Proven && d.Mark == ',' {
		s.Found = append(s.Found, "decimal commas")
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
func (p *plan) settleMark(s *source.File, tallies []evidence.Tally) (wrong bool) {
	d := &s.Decimal
	var proven [2]bool // workers stop counting at their first proof
	for _, t := range tallies {
		for i, proofs := range t.Found().Proofs {
			proven[i] = proven[i] || proofs > 0 && t.Cells[parse.NumberCell] > t.Cells[parse.WordCell]
		}
	}
	if !d.Settled {
		d.Proven = d.Proven || proven[evidence.MarkIndex(d.Mark)]
		wrong = !d.Proven && proven[evidence.MarkIndex(parse.OtherMark(d.Mark))]
	}
	for _, t := range tallies {
		if t.More != nil {
			d.ClearResolved(&t.More.TwoWay[0], &t.More.TwoWay[1], p.opts.Spelling.Decimal)
		}
	}
	return wrong
}
