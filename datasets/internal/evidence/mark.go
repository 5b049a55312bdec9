package evidence

import (
	"cmp"
	"strings"

	"github.com/descent/descent/datasets/internal/parse"
)

// A DecimalMark is what is known of a file's decimal mark.
type DecimalMark struct {
	Separator byte // of the file's fields
	Mark      byte
	Lists     bool   // a cell such as 1,2 may be a list, and so proves nothing
	Settled   bool   // by the user, the format or a number that reads only one way
	Proven    bool   // by the user or such a number, so that it is worth remembering
	Assumed   string // the first number whose comma was taken for a thousands separator on no proof
}

// ClearResolved clears those of a column's 1.234 and 1,234 that are in no doubt. With no proof, and no
// mark remembered from the training file, it takes custom: a point is a decimal mark unless the
// fields have semicolons, and a comma-separated file has no decimal commas.
func (d *DecimalMark) ClearResolved(point, comma *Example, remembered string) {
	known := d.Proven || remembered == string(d.Mark)
	if known || d.Mark == '.' {
		*point = Example{}
	}
	if !known && d.Separator == ',' && remembered == "" {
		d.Assumed, known = cmp.Or(d.Assumed, comma.Cell), true
	}
	if known {
		*comma = Example{}
	}
}

// MarkIndex returns a decimal mark's position in Details.Proofs.
func MarkIndex(mark byte) int {
	if mark == ',' {
		return 1
	}
	return 0
}

// Observe records in a tally what a cell says about the decimal mark.
func (d *DecimalMark) Observe(t *Tally, row int, cell string) {
	if !strings.ContainsAny(cell, ".,") || strings.Contains(cell, ":") || d.Lists && parse.IsChoices(cell) {
		return
	}
	_, point := parse.Number(cell, '.')
	_, comma := parse.Number(cell, ',')
	switch {
	case point && comma:
		t.Record().TwoWay[MarkIndex(cell[strings.IndexAny(cell, ".,")])].Note(Example{Row: row, Cell: cell})
	case point:
		t.Record().Proofs[0]++
	case comma:
		t.Record().Proofs[1]++
	}
}
