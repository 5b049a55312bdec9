package terms

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/kernel"
)

// maxVocabulary is the most words and pairs that a text column has inputs for.
const maxVocabulary = 100_000

// Words are the TF-IDF of a column of free text (Salton and Buckley 1988). A word, or a pair of
// neighbouring words, that a cell has n times gets the value (1 + ln n)·IDF, and the cell's values
// are then scaled to a length of 1.
type Words struct {
	Column string `json:"name"`
	// The Vocabulary is the commonest of those in two or more training rows, in lower case and with
	// a space in each pair. IDF is 1 + ln((1 + rows)/(1 + the rows that have it)).
	Vocabulary []string  `json:"vocabulary"`
	IDF        []float64 `json:"idf"`
}

func init() { Register(Words{}) }

// IsWords reports whether a term is one of free text.
func IsWords(term Term) bool {
	_, is := term.(Words)
	return is
}

// Kind implements [Term].
func (Words) Kind() string { return "words" }

// Name implements [Term].
func (w Words) Name() string { return "text(" + w.Column + ")" }

// Columns implements [Term].
func (w Words) Columns() []datasets.Column {
	return []datasets.Column{{Name: w.Column, Kind: datasets.Text}}
}

// Learn implements [Term].
func (w Words) Learn(rows *Training) (Term, error) {
	column, err := rows.Column(w.Column, datasets.Text)
	if err != nil {
		return nil, err
	}
	if err := checkRoom(rows, column); err != nil {
		return nil, err
	}
	c, total := corpusOf(column, rows.pool), rows.x.Weight
	counts := c.rowCounts(rows.Shares(column), total)
	phrases := commonest(counts, maxVocabulary)
	w.Vocabulary, w.IDF = make([]string, len(phrases)), make([]float64, len(phrases))
	for i, phrase := range phrases {
		w.Vocabulary[i], w.IDF[i] = c.spell(phrase), 1+math.Log((1+total)/(1+counts[phrase]))
	}
	c.remember(w.Vocabulary, phrases)
	return w, nil
}

// checkRoom refuses texts whose index and inputs would not fit, as those cannot go to disk.
func checkRoom(rows *Training, column *datasets.Column) error {
	const mostBytes, growth = 1 << 30, 10
	size := 0.0
	for _, text := range column.Levels {
		size += float64(len(text))
	}
	const advice = "use fewer rows, or leave the column out with --ignore"
	if size > mostBytes {
		return fmt.Errorf("%s: column %q has %.0fMB of text, and the limit is %dMB; %s", rows.Name(), column.Name, size/1e6, mostBytes/1_000_000, advice)
	}
	if short := growth*size - float64(rows.x.Room()); short > 0 {
		return fmt.Errorf("%s: the words of column %q take about %.0fMB, and the memory limit leaves too little; raise --memory by %.0fMB, %s",
			rows.Name(), column.Name, growth*size/1e6, math.Ceil(1.2*(short+min(3*short, float64(rows.Spilled())))/1e6), advice)
	}
	return nil
}

// commonest lists, in order, at most so many of the counts that round to 2 or more. Of equal ones
// it takes the first.
func commonest(counts []float64, most int) (chosen []int32) {
	const top = 1 << 16
	rounded := func(count float64) int { return int(min(count+0.5, top)) }
	histogram := make([]int, top+1)
	for _, count := range counts {
		histogram[rounded(count)]++
	}
	least := top
	for ; least > 2 && histogram[least] < most; least-- {
		most -= histogram[least]
	}
	for i, count := range counts { // most is now the room that is left for those at the least
		if r := rounded(count); r > least {
			chosen = append(chosen, int32(i))
		} else if r == least && most > 0 {
			chosen, most = append(chosen, int32(i)), most-1
		}
	}
	return chosen
}

// Check implements [Term].
func (w Words) Check() error {
	if len(w.IDF) != len(w.Vocabulary) || slices.ContainsFunc(w.IDF, func(idf float64) bool { return !(idf > 0 && idf < 1e3) }) {
		return errors.New("it needs a positive IDF for each word")
	}
	return nil
}

// Size implements [Term].
func (w Words) Size() Size { return Size{Sparse: len(w.Vocabulary)} }

// Input implements [Term].
func (w Words) Input(i int) Input { return Input{Name: "text(" + w.Column + ")=" + w.Vocabulary[i]} }

// Bind implements [Term].
func (w Words) Bind(table *Table) (Encoder, error) {
	column, err := table.Column(w.Column, datasets.Text)
	if err != nil || len(w.Vocabulary) == 0 {
		return Encoder{}, err
	}
	if d := w.learnedFrom(table, column); d != nil {
		return Encoder{Sparse: func(t *Tile, s *Sparse) Sparse { return d.encode(t, column, s) }}, nil
	}
	inputs := prepare(table, &w.Vocabulary[0], w.index)
	return Encoder{Sparse: func(t *Tile, s *Sparse) Sparse {
		var spaced []byte
		for _, code := range t.Codes(column) {
			spaced = appendWords(spaced[:0], column.Levels[code])
			w.write(s, spaced, inputs)
		}
		return *s
	}}, nil
}

func (w Words) index() map[string]int32 {
	inputs := make(map[string]int32, len(w.Vocabulary))
	for i, phrase := range w.Vocabulary {
		inputs[phrase] = int32(i)
	}
	return inputs
}

// write appends the row of a text whose words are each followed by a space.
func (w Words) write(s *Sparse, spaced []byte, inputs map[string]int32) {
	first := len(s.Index)
	for previous, start := 0, 0; start < len(spaced); {
		end := start + bytes.IndexByte(spaced[start:], ' ')
		if input, known := inputs[string(spaced[start:end])]; known {
			s.Index = append(s.Index, input)
		}
		if input, known := inputs[string(spaced[previous:end])]; known && previous < start {
			s.Index = append(s.Index, input)
		}
		previous, start = start, end+1
	}
	found := s.Index[first:]
	slices.Sort(found)
	for s.Index = s.Index[:first]; len(found) > 0; {
		input := found[0]
		count, _ := slices.BinarySearch(found, input+1)
		s.Index, s.Value, found = append(s.Index, input), append(s.Value, termFrequency(count)*w.IDF[input]), found[count:]
	}
	normalise(s.Value[first:])
	s.Start = append(s.Start, int32(len(s.Index)))
}

func termFrequency(count int) float64 {
	if count == 1 {
		return 1
	}
	return 1 + math.Log(float64(count))
}

func normalise(values []float64) {
	if len(values) > 0 {
		kernel.Scale(values, 1/math.Sqrt(kernel.Dot(values, values)), values)
	}
}

// BindRow implements [Term].
func (w Words) BindRow(header *Header) func(*Row) error {
	field, inputs := header.Field(w.Column, datasets.Text), w.index()
	return func(row *Row) error {
		cell, err := row.Text(field)
		if cell = datasets.Level(cell); slices.Contains(header.spelling.NA, cell) {
			return err
		}
		s := row.spares[0].Emptied()
		row.spaced = appendWords(row.spaced[:0], cell)
		w.write(s, row.spaced, inputs)
		for e, input := range s.Index {
			row.Set(int(input), s.Value[e])
		}
		return err
	}
}

// Export implements [Exportable].
func (w Words) Export(weights *Weights) Effects {
	return Effects{Texts: []Text{{w, weights.Rows}}}
}

// unspaced are the scripts that put no spaces between words.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

// appendWords appends a level's words in lower case, each followed by a space. A word is a run of
// letters, marks and digits. A pictograph, or a character of a script without spaces, is a word of
// its own, so that pairs stand in for that script's words.
func appendWords(spaced []byte, level string) []byte {
	if level == datasets.Missing {
		return spaced
	}
	inWord := false
	for _, r := range level {
		if lower := r | 0x20; lower >= 'a' && lower <= 'z' || r >= '0' && r <= '9' {
			spaced, inWord = append(spaced, byte(lower)), true
			continue
		}
		alone := r >= utf8.RuneSelf && (unicode.In(r, unspaced...) || unicode.Is(unicode.So, r))
		joins := r >= utf8.RuneSelf && !alone && unicode.In(r, unicode.L, unicode.M, unicode.N)
		if inWord && !joins {
			spaced = append(spaced, ' ')
		}
		if inWord = joins; joins {
			spaced = utf8.AppendRune(spaced, unicode.ToLower(r))
		} else if alone {
			spaced = append(utf8.AppendRune(spaced, r), ' ')
		}
	}
	if inWord {
		spaced = append(spaced, ' ')
	}
	return spaced
}
