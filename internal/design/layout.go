package design

import (
	"fmt"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/internal/storage"
)

// What a category's code maps to when it has no input of its own.
const (
	baseline = -1
	unseen   = -2
)

// A layout binds a schema to a table's columns. Its inputs are the intercept, if
// there is one, followed by the schema's.
type layout struct {
	inputs    int
	intercept bool

	numbers []number
	// The dense inputs come first, and each is (value − centre) × factor.
	centre, factor []float64

	categories []category

	// sparse maps the table's LIBSVM positions to inputs, or to unseen. It is nil
	// where that merely adds firstSparse.
	sparse      []int32
	firstSparse int
	hasSparse   bool
}

// A number is a column with gaps to fill or to indicate, or else a run of whole ones.
type number struct {
	column    *datasets.Column
	whole     int // columns, which follow one another in a block from this one on
	fill      float64
	indicator bool
}

type category struct {
	column    *datasets.Column
	input     []int32 // by code
	respelled []bool  // by code
	inexact   bool    // some code is unseen or respelled
	first     int     // the first level's input
	shares    []float64
}

func (l *layout) dense() int { return len(l.centre) }

func bind(table *datasets.Table, schema *datasets.Schema, shape Shape) (*layout, error) {
	room := 1 + len(schema.Features)
	l := &layout{intercept: shape.Intercept, centre: make([]float64, 0, room), factor: make([]float64, 0, room)}
	if shape.Intercept {
		l.addDense(0, 1)
	}
	columns := make([]*datasets.Column, len(schema.Features))
	rest := table.Columns()
	for j, f := range schema.Features {
		var err error
		// The columns of the table that the schema was learned from come in its order.
		if rest = skipTo(rest, f.Name); len(rest) > 0 && rest[0].Kind == f.Kind && rest[0].Err == nil {
			columns[j] = &rest[0]
		} else if columns[j], err = Column(table, f.Name, f.Kind); err != nil {
			return nil, err
		}
		if f.Kind == datasets.Text {
			continue
		}
		l.addNumber(columns[j], f)
		l.addDense(schema.Transform(f))
		if f.Indicator {
			l.addDense(0, 1)
		}
	}
	for j, f := range schema.Features {
		if f.Kind == datasets.Text {
			l.addCategory(columns[j], f, func() match.Levels { return shape.matcher(j, f) })
		}
	}
	return l, l.addSparse(table, schema.Sparse)
}

// skipTo returns the columns from the one with a name on, or none.
func skipTo(columns []datasets.Column, name string) []datasets.Column {
	for len(columns) > 0 && columns[0].Name != name {
		columns = columns[1:]
	}
	return columns
}

func (s Shape) matcher(feature int, f datasets.Feature) match.Levels {
	if s.Matchers != nil {
		return s.Matchers[feature]
	}
	return match.NewLevels(f.Levels)
}

// Column finds a usable column of the given kind.
func Column(table *datasets.Table, name string, kind datasets.Kind) (*datasets.Column, error) {
	j, err := table.Find(name)
	if err != nil {
		return nil, err
	}
	column := &table.Columns()[j]
	if column.Err != nil {
		return nil, column.Err
	}
	if column.Kind != kind {
		return nil, fmt.Errorf("%s: column %q must hold %s values, but holds %s values", table.Name(), name, kind, column.Kind)
	}
	return column, nil
}

func (l *layout) addNumber(column *datasets.Column, f datasets.Feature) {
	switch last := len(l.numbers) - 1; {
	case column.Gaps > 0 || f.Indicator:
		l.numbers = append(l.numbers, number{column: column, fill: f.Mean, indicator: f.Indicator})
	case last >= 0 && l.numbers[last].whole > 0 && storage.Distance(l.numbers[last].column, column) == l.numbers[last].whole:
		l.numbers[last].whole++
	default:
		l.numbers = append(l.numbers, number{column: column, whole: 1})
	}
}

func (l *layout) addDense(centre, scale float64) {
	l.centre = append(l.centre, centre)
	l.factor = append(l.factor, 1/scale)
	l.inputs++
}

func (l *layout) addCategory(column *datasets.Column, f datasets.Feature, newMatcher func() match.Levels) {
	skip := len(f.Levels) - f.Width()
	c := category{
		column:    column,
		input:     make([]int32, len(column.Levels)),
		respelled: make([]bool, len(column.Levels)),
		first:     l.inputs,
		shares:    f.Shares[skip:],
	}
	find := func(code int) (int, bool) { return code, true }
	if !slices.Equal(column.Levels, f.Levels) {
		matcher := newMatcher()
		find = func(code int) (int, bool) { return matcher.Find(column.Levels[code]) }
	}
	for code := range column.Levels {
		level, exact := find(code)
		c.inexact = c.inexact || !exact
		c.respelled[code] = level >= 0 && !exact
		switch {
		case level < 0:
			c.input[code] = unseen
		case level < skip:
			c.input[code] = baseline
		default:
			c.input[code] = int32(c.first + level - skip)
		}
	}
	l.categories = append(l.categories, c)
	l.inputs += len(c.shares)
}

func (l *layout) addSparse(table *datasets.Table, known []int) error {
	if len(known) == 0 {
		return nil
	}
	present := table.SparseIndices()
	if present == nil {
		return fmt.Errorf("%s: the model was trained on LIBSVM data, and this file is not in that format", table.Name())
	}
	l.hasSparse, l.firstSparse = true, l.inputs
	l.inputs += len(known)
	if slices.Equal(present, known) {
		return nil
	}
	l.sparse = make([]int32, len(present))
	for i, index := range present {
		l.sparse[i] = unseen
		if j, ok := slices.BinarySearch(known, index); ok {
			l.sparse[i] = int32(j)
		}
	}
	return nil
}
