package source

import (
	"strings"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
)

// sampleRows returns how many rows give the first guess at a file's types.
func sampleRows(columns int) int { return min(max(20_000/max(columns, 1), 8), 200) }

// takeSample splits the head's rows. Their faults wait until they are read in earnest.
func (d *delimited) takeSample(h *chunk.Head) {
	g := &d.source.Sample
	g.Text, g.Last = append(g.EmptyText(len(h.Text)), h.Lines()...), h.Whole
	chunk.DoubleQuotes(g.Text[chunk.Margin:], d.Separator)
	_ = d.Split(g)
}

// Sampled calls f with the first cells of a field.
func (s *File) Sampled(field int, f func(row int, cell string)) {
	s.sample(field, func(row int, raw string) { f(row, chunk.Cell(raw)) })
}

// SampledTexts is Sampled without the values that are stored with a type.
func (s *File) SampledTexts(field int, f func(row int, cell string)) {
	if s.IsTyped(field) {
		return
	}
	s.sample(field, func(row int, raw string) {
		if !s.IsStored(raw) {
			f(row, chunk.Cell(raw))
		}
	})
}

// IsTyped reports whether the file holds a field as numbers or dates, and not as their spellings.
func (s *File) IsTyped(field int) bool {
	return s.Declared != nil && s.Declared[field].Kind != format.Text
}

// IsStored reports whether the file holds one cell so.
func (s *File) IsStored(raw string) bool { return s.Typed && !strings.HasPrefix(raw, `"`) }

func (s *File) sample(field int, f func(row int, raw string)) {
	row, enough := 0, sampleRows(s.Width)
	for g := &s.Sample; row < min(len(g.Rows), enough); row++ {
		if field < int(g.Fields[row]) {
			f(row, g.Raw(row, field))
		}
	}
	for group := 0; s.Columns != nil && group < len(s.Columns.Groups) && row < enough; group++ {
		cursor := s.Columns.Open(field, group, 0)
		_ = EachText(cursor, min(s.Columns.Groups[group], enough-row), func(raw string) {
			f(row, raw)
			row++
		})
		cursor.Close()
	}
}

// EachText calls f with a view of each of the next n cells, as CSV has it.
func EachText(from format.Cursor, n int, f func(raw string)) error {
	for n > 0 {
		words, positions, err := from.Texts(n)
		if err != nil {
			return err
		}
		for _, position := range positions {
			f(parse.View(words.Word(position)))
		}
		n -= len(positions)
	}
	return nil
}
