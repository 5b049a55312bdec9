package datasets

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/descent/descent/datasets/internal/chunk"
	"github.com/descent/descent/datasets/internal/levels"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/storage"
)

// memoryName is the name of a table that no file holds.
const memoryName = "table"

// A Series is a named column of cells in memory.
type Series struct {
	name    string
	kind    Kind
	numbers []float64
	texts   []string
}

// Numbers returns a Number column. NaN is a missing cell.
func Numbers(name string, cells []float64) Series {
	return Series{name: name, kind: Number, numbers: cells}
}

// Dates returns a Date column, from days since 1970. NaN is a missing cell.
func Dates(name string, days []float64) Series { return Series{name: name, kind: Date, numbers: days} }

// Days returns a time as a Date column holds it. The zero Time is missing.
func Days(t time.Time) float64 {
	if t.IsZero() {
		return math.NaN()
	}
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / (24 * 60 * 60)
}

// Texts returns a Text column. An empty string is a missing cell.
func Texts(name string, cells []string) Series { return Series{name: name, kind: Text, texts: cells} }

// Bools returns a Text column of "false" and "true", as a file's would be read.
func Bools(name string, cells []bool) Series {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = strconv.FormatBool(cell)
	}
	return Texts(name, texts)
}

func (s Series) rows() int { return len(s.numbers) + len(s.texts) }

// FromColumns copies columns of equal length into a table.
func FromColumns(cols ...Series) (*Table, error) { return fromSeries(cols, nil) }

// FromRows copies rows of numbers, each with a cell for every name, into a table.
func FromRows(names []string, rows [][]float64) (*Table, error) {
	cols := make([]Series, len(names))
	for j, name := range names {
		cols[j] = Numbers(name, make([]float64, len(rows)))
	}
	for i, row := range rows {
		if len(row) != len(names) {
			return nil, fmt.Errorf("datasets: rows[%d] has %d cells, but there are %d names", i, len(row), len(names))
		}
		for j, v := range row {
			cols[j].numbers[i] = v
		}
	}
	return FromColumns(cols...)
}

// A SparseRow is a line of a LIBSVM file: feature Index[i] has Value[i], and the others are zero.
type SparseRow struct {
	Label float64
	Index []int
	Value []float64
}

// FromSparse copies sparse rows into a table like that of a LIBSVM file.
func FromSparse(rows []SparseRow) (*Table, error) {
	labels := make([]float64, len(rows))
	sparse := new(chunk.SparseRows)
	sparse.Emptied()
	for i, row := range rows {
		labels[i] = row.Label
		if err := addSparseRow(sparse, row); err != nil {
			return nil, fmt.Errorf("datasets: rows[%d]: %w", i, err)
		}
	}
	return fromSeries([]Series{Numbers(source.LabelName, labels)}, sparse)
}

func addSparseRow(s *chunk.SparseRows, row SparseRow) error {
	if len(row.Index) != len(row.Value) {
		return fmt.Errorf("%d indices but %d values", len(row.Index), len(row.Value))
	}
	for i, index := range row.Index {
		if index < 0 || index > chunk.MaxSparseIndex {
			return fmt.Errorf("index %d is not between 0 and %d", index, chunk.MaxSparseIndex)
		}
		if v := row.Value[i]; math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("index %d has the value %v, which is not finite", index, v)
		}
		s.Index = append(s.Index, int32(index))
	}
	s.Value = append(s.Value, row.Value...)
	return s.EndRow()
}

func fromSeries(cols []Series, sparse *chunk.SparseRows) (*Table, error) {
	columns, err := seriesColumns(cols)
	if err != nil {
		return nil, err
	}
	s := newStore(columns, sparse != nil)
	spans := s.Reserve(cols[0].rows(), true)
	var finals [][]int32
	for j, series := range cols {
		if series.kind == Text {
			finals = append(finals, copyTexts(&columns[j], spans, series.texts))
		} else {
			copyNumbers(&columns[j], spans, series.numbers)
		}
	}
	for _, span := range spans {
		if sparse != nil {
			s.AddSparse(span, &sparse.Sparse)
		}
		s.Commit(span)
	}
	return newTable(memoryName, columns, s, finals, 1), nil
}

func seriesColumns(cols []Series) ([]Column, error) {
	if len(cols) == 0 || cols[0].rows() == 0 {
		return nil, errors.New("datasets: a table needs a column and a row")
	}
	columns := make([]Column, len(cols))
	seen := map[string]bool{}
	for j, series := range cols {
		name := parse.Tidy(series.name)
		if name == "" || seen[name] {
			return nil, fmt.Errorf("datasets: column %d needs a name of its own, not %q", j+1, name)
		}
		if series.rows() != cols[0].rows() {
			return nil, fmt.Errorf("datasets: column %q has %d rows, but %q has %d", name, series.rows(), cols[0].name, cols[0].rows())
		}
		seen[name] = true
		columns[j] = Column{Name: name, Kind: series.kind}
		if series.kind == Date {
			columns[j].Layout = parse.ISOLayout
		}
	}
	return columns, nil
}

func copyNumbers(c *Column, spans []storage.Span, cells []float64) {
	for _, span := range spans {
		copy(span.Numbers(c), cells[span.From:])
	}
	for _, v := range cells {
		if math.IsNaN(v) {
			c.Gaps++
		}
	}
	if i := slices.IndexFunc(cells, func(v float64) bool { return math.IsInf(v, 0) }); i >= 0 {
		c.Err = fmt.Errorf("%s:%d: column %q: %v is not finite; use NaN for a missing cell", memoryName, i+1, c.Name, cells[i])
	}
}

// copyTexts stores provisional codes, and returns the final code of each.
func copyTexts(c *Column, spans []storage.Span, cells []string) (final []int32) {
	var distinct []string
	codes := map[string]int32{}
	filled := 0
	for _, span := range spans {
		dst := span.Codes(c)
		for i, cell := range cells[span.From:][:span.Rows] {
			code, ok := codes[cell]
			if !ok {
				code = int32(len(distinct))
				codes[cell] = code
				distinct = append(distinct, Level(cell))
			}
			dst[i] = code
			if distinct[code] != Missing {
				filled++
			}
		}
	}
	c.Levels, final = levels.Order{}.Extend(distinct).Number(nil)
	c.unfit = unfitText(c.Levels, filled, len(cells))
	return final
}
