package datasets

import (
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/datasets/internal/evidence"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/internal/storage"
)

// A columnReader converts one column of a columnar file at a time. What is not stored as the
// table wants it is spelled out, and then read as a text file's only column would be.
type columnReader struct {
	worker
	tally evidence.Tally
	field format.Field
	cells int         // in the segment
	known []knownWord // by position among the cursor's lasting words
}

// errGivenUp stops the reading of a column that has too many levels to be kept.
var errGivenUp = errors.New("the column is given up")

func (r *columnReader) read(from format.Cursor, s *segment, b *builder, column int) error {
	c, read := &r.plan.columns[column], r.readSpelled
	r.field = r.file.Columns.Fields[r.file.Fields[column]]
	if Kind(r.field.Kind) == c.Kind && c.Kind != Text && c.Unit != "%" {
		read = r.readTyped
	}
	r.cells, r.known = s.rows, r.known[:0]
	for _, span := range s.spans {
		if err := read(from, span, b, column); err != nil {
			return err
		}
	}
	return nil
}

func (r *columnReader) readTyped(from format.Cursor, to storage.Span, b *builder, column int) error {
	c, t := &b.columns[column], &r.tally
	dst := to.Numbers(c)
	gaps, finite, err := from.Numbers(dst)
	if err != nil {
		return err
	}
	if !finite {
		gaps = r.clearInfinities(dst, to.Row)
	}
	t.Cells[parse.BlankCell] += gaps
	t.Gaps += gaps
	if c.Kind == Date {
		t.Cells[parse.DateCell] += len(dst) - gaps
	} else {
		t.Cells[parse.NumberCell] += len(dst) - gaps
		t.Gaps += r.plan.Conventions.ClearMarkers(dst, r.field.Single)
	}
	if r.field.Unit != "" {
		i := slices.IndexFunc(dst, func(v float64) bool { return !math.IsNaN(v) })
		if i >= 0 {
			t.Record().NoteUnit(evidence.Example{Row: to.Row + i, Cell: string(format.AppendHours(nil, dst[i])), Unit: r.field.Unit})
		}
	}
	return nil
}

// clearInfinities reports them as strays, and counts them with the NaNs.
func (r *columnReader) clearInfinities(numbers []float64, row int) (gaps int) {
	for i, v := range numbers {
		if v-v == 0 {
			continue
		}
		numbers[i], gaps = math.NaN(), gaps+1
		cell := "inf"
		if v < 0 {
			cell = "-inf"
		}
		if !math.IsNaN(v) && !slices.Contains(r.plan.Conventions.Markers, cell) {
			r.tally.Record().Stray.Note(evidence.Example{Row: row + i, Cell: cell})
		}
	}
	return gaps
}

func (r *columnReader) readSpelled(from format.Cursor, rest storage.Span, b *builder, column int) error {
	d := b.dictionaries[column]
	for rest.Rows > 0 {
		if d != nil && d.Full.Load() {
			return errGivenUp
		}
		words, positions, err := from.Texts(rest.Rows)
		if err != nil {
			return err
		}
		var to storage.Span
		const usesWorthALookup = 8
		to, rest = rest.Cut(len(positions))
		if d != nil && words.Lasting && usesWorthALookup*words.Len() < r.cells {
			r.lookUp(to.Codes(&b.columns[column]), d, words, positions)
		} else {
			r.Text, r.Marks, r.Rows = words.Text, words.Marks, positions
			r.convertRun(to, b, column, run{columnPlan: &r.plan.columns[column], Tally: &r.tally, typed: r.field.Kind != format.Text, row: to.Row})
		}
	}
	return nil
}

// A knownWord has a dictionary's code for a word.
type knownWord struct {
	code  int32
	cells uint64 // a count of one in the word's class. One register holds such counts for all classes
}

// countBits can count the rows of a block.
const countBits = 64 / parse.Classes

// lookUp is [levels.Dictionary.Encode] for words that recur, and so are worth hashing only once.
func (r *columnReader) lookUp(codes []int32, d *levels.Dictionary, words *format.Words, positions []int32) {
	if len(r.known) == 0 {
		r.known = append(r.known, make([]knownWord, words.Len())...)
	}
	known, cells := r.known, uint64(0)
	for i, position := range positions[:len(codes)] {
		k := &known[position]
		if k.cells == 0 {
			e := d.FindWord(words, position)
			if e == nil {
				return
			}
			*k = knownWord{e.Code, 1 << (countBits * e.Class)}
		}
		codes[i], cells = k.code, cells+k.cells
	}
	for class := range parse.Classes {
		r.tally.Cells[class] += int(cells >> (countBits * class) & (1<<countBits - 1))
	}
}
