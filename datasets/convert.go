package datasets

import (
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/storage"
)

// A worker turns chunks into rows of blocks, a column at a time, and tallies what it sees.
type worker struct {
	grid
	plan     *plan
	file     *source
	tallies  []tally
	proven   bool // this worker has seen proof of the file's decimal mark
	unpadded bool // no number in the chunk has a leading zero
}

// A run is the cells of one column in one span.
type run struct {
	*columnPlan
	*tally
	field int
	from  int // the first cell's row in the grid
	row   int // and in the table
}

// convert fills the spans that were reserved for a chunk.
func (w *worker) convert(spans []storage.Span, b *builder) error {
	if w.file.columnar != nil {
		return w.file.columnar.convert(spans, b, w.tallies)
	}
	w.unpadded = slices.ContainsFunc(w.plan.columns, func(c columnPlan) bool { return c.whole && c.Kind == Number }) && !w.mayBePadded()
	for _, to := range spans {
		for i := range w.plan.columns {
			w.convertRun(to, b, i, run{&w.plan.columns[i], &w.tallies[i], w.file.fields[i], to.From, to.Row})
		}
	}
	return nil
}

func (w *worker) convertRun(to storage.Span, b *builder, column int, r run) {
	switch c := &b.columns[column]; r.Kind {
	case Text:
		b.dictionaries[column].encode(to.Codes(c), &r.cells, w.text, w.marks[r.field:], w.rows[r.from:][:to.Rows])
	case Date:
		w.convertDates(to.Numbers(c), r)
	default:
		w.convertNumbers(to.Numbers(c), r)
	}
}

func (w *worker) convertNumbers(dst []float64, r run) {
	for i := 0; i < len(dst); i++ {
		n := w.plainNumbers(dst[i:], r.from+i, r.field)
		r.cells[numberCell] += n
		if i += n; i < len(dst) {
			dst[i] = w.number(w.cell(r.from+i, r.field), r.row+i, r.tally)
		}
	}
	r.gaps += w.plan.conventions.clearMarkers(dst)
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
		if cell := w.cell(r.from+i, r.field); math.Abs(v) > 1 && !strings.ContainsAny(cell, "%％") {
			r.record().noteUnit(sighting{row: r.row + i, cell: cell})
			return
		}
	}
}

// plainNumbers converts cells up to the first that needs care, and returns how many.
func (w *worker) plainNumbers(dst []float64, row, field int) int {
	point := w.file.decimal.mark
	if !w.file.decimal.settled && !w.proven {
		point = 0xff // never in UTF-8, so that each cell with one is weighed
	}
	return kernel.Decimals(dst, w.text, w.marks[field:], w.rows[row:], point)
}

// number converts any cell of a Number column.
func (w *worker) number(cell string, row int, t *tally) float64 {
	mark := w.file.decimal.mark
	if !w.file.decimal.settled && !w.proven {
		t.weighMark(row, cell)
		w.proven = t.found().proofs[markIndex(mark)] > 0
	}
	if cell != "" {
		n, ok := parseNumber(cell, mark)
		if ok && !math.IsInf(n.value, 0) && !slices.Contains(w.plan.conventions.markers, cell) {
			if n.unit != "" {
				t.record().noteUnit(sighting{row, cell, n.unit})
			}
			t.cells[numberCell]++
			return n.value
		}
	}
	return w.gap(cell, row, t)
}

// gap tallies a cell that has no value: a missing one, or a stray.
func (w *worker) gap(cell string, row int, t *tally) float64 {
	class := w.plan.conventions.classify(cell)
	t.cells[class]++
	t.gaps++
	if class > markerCell {
		t.record().stray.note(sighting{row: row, cell: cell})
	}
	return math.NaN()
}

func (w *worker) convertDates(dst []float64, r run) {
	previous, days := "", 0.0 // dates come in runs, and parsing one is slow
	plain := r.Layout == isoLayout && len(w.plan.conventions.markers) == 0
	for i := range dst {
		cell := w.cell(r.from+i, r.field)
		if day, ok := parseISODate(cell); ok && plain {
			dst[i] = float64(day)
			r.cells[dateCell]++
			continue
		}
		if cell == "" || cell != previous {
			var ok bool
			if days, ok = r.parseDate(cell, r.row+i); !ok || slices.Contains(w.plan.conventions.markers, cell) {
				dst[i], previous = w.gap(cell, r.row+i, r.tally), ""
				continue
			}
		}
		dst[i], previous = days, cell
		r.cells[dateCell]++
	}
}

// parseDate reads a cell in the column's layout, and weighs it while other layouts may fit too.
func (r run) parseDate(cell string, row int) (days float64, ok bool) {
	if len(cell) < 4 {
		return 0, false
	}
	days, ok = parseDate(r.Layout, cell)
	if ok && (r.fixedLayout || r.Layout == isoLayout) {
		return days, true
	}
	if !ok {
		if days, ok := parseDate(isoLayout, cell); ok || r.fixedLayout {
			return days, ok
		}
	}
	if rivals := allLayouts &^ r.found().misfits; !ok || rivals&(rivals-1) != 0 {
		r.weighDate(row, cell)
	}
	return days, ok
}

// keep appends the cells that the grid has of the columns in Options.Keep.
func (w *worker) keep(kept [][]string) {
	for k, field := range w.file.kept {
		for row := range w.rows {
			kept[k] = append(kept[k], strings.Clone(unquote(w.raw(row, field))))
		}
	}
}

// count returns the number of rows in the chunk.
func (w *worker) count() int {
	if w.file.columnar != nil {
		return w.span
	}
	return len(w.rows)
}
