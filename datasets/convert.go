package datasets

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A worker turns chunks into rows of blocks, a column at a time, and tallies what it sees.
type worker struct {
	chunk.Grid
	plan     *plan
	file     *source.File
	tallies  []evidence.Tally
	proven   bool // this worker has seen proof of the file's decimal mark
	unpadded bool // no number in the chunk has a leading zero
}

// A run is the cells of one column in one span.
type run struct {
	*columnPlan
	*evidence.Tally
	field int
	typed bool // the file stores all these cells as numbers or dates
	from  int  // the first cell's row in the grid
	row   int  // and in the table
}

// convert fills the spans that were reserved for a chunk.
func (w *worker) convert(spans []storage.Span, b *builder) error {
	if c, ok := w.file.Chunker.(*columnar); ok {
		return c.convert(spans, b, w.tallies)
	}
	w.unpadded = slices.ContainsFunc(w.plan.columns, func(c columnPlan) bool { return c.whole && c.Kind == Number }) && !w.MayBePadded()
	for _, to := range spans {
		for i := range w.plan.columns {
			w.convertRun(to, b, i, run{columnPlan: &w.plan.columns[i], Tally: &w.tallies[i], field: w.file.Fields[i], from: to.From, row: to.Row})
		}
	}
	return nil
}

func (w *worker) convertRun(to storage.Span, b *builder, column int, r run) {
	switch c := &b.columns[column]; r.Kind {
	case Text:
		b.dictionaries[column].Encode(to.Codes(c), &r.Cells, w.Text, w.Marks[r.field:], w.Rows[r.from:][:to.Rows])
	case Date:
		w.convertDates(to.Numbers(c), r)
	default:
		w.convertNumbers(to.Numbers(c), r)
	}
}

func (w *worker) convertNumbers(dst []float64, r run) {
	if w.file.Typed {
		r.typed = !slices.ContainsFunc(w.Rows[r.from:][:len(dst)], func(row int32) bool { return w.Text[w.Marks[int(row)+r.field]+1] == '"' })
	}
	for i := 0; i < len(dst); i++ {
		n := 0
		if !r.Found().Units[0].Seen() { // or else few cells are plain
			n = kernel.Decimals(dst[i:], w.Text, w.Marks[r.field:], w.Rows[r.from+i:], w.plainMark(&r))
		}
		r.Cells[parse.NumberCell] += n
		i += n
		if i < len(dst) {
			dst[i] = w.number(&r, i)
		}
	}
	r.Gaps += w.plan.Conventions.ClearMarkers(dst, false)
	if r.whole && !w.unpadded {
		w.notePadding(dst, r)
	}
	if r.Unit == "%" {
		w.noteBarePercentage(dst, r)
	}
}

// noteBarePercentage looks among percentages for a number such as 20, which is hardly meant as 2000%.
func (w *worker) noteBarePercentage(values []float64, r run) {
	for i, v := range values {
		if cell := w.Cell(r.from+i, r.field); math.Abs(v) > 1 && !strings.ContainsAny(cell, "%％") {
			r.Record().NoteUnit(evidence.Example{Row: r.row + i, Cell: cell})
			return
		}
	}
}

// plainMark returns the decimal mark of the cells that need no care.
func (w *worker) plainMark(r *run) byte {
	switch {
	case r.typed:
		return '.'
	case w.file.Typed, !w.file.Decimal.Settled && !w.proven:
		return 0xff // never in UTF-8, so that each cell with a mark is looked at
	}
	return w.file.Decimal.Mark
}

// number converts any cell of a Number column. One that was stored as a number has a decimal
// point, whatever the texts around it have.
func (w *worker) number(r *run, i int) float64 {
	raw, row, d := w.Raw(r.from+i, r.field), r.row+i, &w.file.Decimal
	cell, mark := chunk.Cell(raw), d.Mark
	if cell == "" {
		return w.gap(cell, row, r.Tally)
	}
	digits, hasUnit := cell, false
	if r.Unit != "" {
		digits, hasUnit = parse.CutUnit(cell, r.Unit)
	}
	if r.typed || w.file.IsStored(raw) {
		mark = '.'
	} else if !d.Settled && !w.proven {
		d.Observe(r.Tally, row, digits)
		w.proven = r.Found().Proofs[evidence.MarkIndex(mark)] > 0
	}
	n, ok := parse.Number(digits, mark)
	if !ok || math.IsInf(n.Value, 0) || slices.Contains(w.plan.Conventions.Markers, cell) {
		return w.gap(cell, row, r.Tally)
	}
	if hasUnit {
		n.Unit = cmp.Or(n.Unit, r.Unit)
	}
	if n.Unit != "" {
		r.Record().NoteUnit(evidence.Example{Row: row, Cell: cell, Unit: n.Unit})
	}
	r.Cells[parse.NumberCell]++
	return n.Value
}

// gap tallies a cell that has no value: a missing one, or a stray.
func (w *worker) gap(cell string, row int, t *evidence.Tally) float64 {
	class := w.plan.Conventions.Classify(cell)
	t.Cells[class]++
	t.Gaps++
	if class > parse.MarkerCell {
		t.Record().Stray.Note(evidence.Example{Row: row, Cell: cell})
	}
	return math.NaN()
}

func (w *worker) convertDates(dst []float64, r run) {
	previous, days := "", 0.0 // dates come in runs, and parsing one is slow
	plain := r.Layout == parse.ISOLayout && len(w.plan.Conventions.Markers) == 0
	for i := range dst {
		cell := w.Cell(r.from+i, r.field)
		if day, ok := parse.ISODate(cell); ok && plain {
			dst[i] = float64(day)
			r.Cells[parse.DateCell]++
			continue
		}
		if cell == "" || cell != previous {
			var ok bool
			if days, ok = r.parseDate(cell, r.row+i); !ok || slices.Contains(w.plan.Conventions.Markers, cell) {
				dst[i], previous = w.gap(cell, r.row+i, r.Tally), ""
				continue
			}
		}
		dst[i], previous = days, cell
		r.Cells[parse.DateCell]++
	}
}

// parseDate reads a cell in the column's layout, and tallies it while other layouts may fit too.
func (r run) parseDate(cell string, row int) (days float64, ok bool) {
	if len(cell) < 4 {
		return 0, false
	}
	days, ok = parse.Date(r.Layout, cell)
	if ok && (r.fixedLayout || r.Layout == parse.ISOLayout) {
		return days, true
	}
	if !ok {
		if days, ok := parse.Date(parse.ISOLayout, cell); ok || r.fixedLayout {
			return days, ok
		}
	}
	if rivals := parse.AllLayouts &^ r.Found().Misfits; !ok || rivals&(rivals-1) != 0 {
		r.ObserveDate(row, cell)
	}
	return days, ok
}

// keep appends the cells that the grid has of the columns in Options.Keep.
func (w *worker) keep(kept [][]string) {
	for k, field := range w.file.Kept {
		for row := range w.Rows {
			kept[k] = append(kept[k], strings.Clone(chunk.Unquote(w.Raw(row, field))))
		}
	}
}

// count returns the number of rows in the chunk.
func (w *worker) count() int {
	if w.file.Columns != nil {
		return w.Span
	}
	return len(w.Rows)
}

// notePadding records the leading zeros in a run of numbers.
func (w *worker) notePadding(values []float64, r run) {
	marks := w.Marks[r.field:]
	for i, row := range w.Rows[r.from:][:len(values)] {
		cell := parse.View(w.Text[marks[row]+1 : marks[row+1]])
		if len(cell) < 2 || cell[0] > '0' {
			continue
		}
		cell = chunk.Cell(cell)
		if len(cell) > 1 && cell[0] == '0' && parse.SkipDigits(cell, 1) == len(cell) && !math.IsNaN(values[i]) {
			e := r.Record()
			e.Padding = e.Padding.Add(values[i], len(cell))
		}
	}
}
