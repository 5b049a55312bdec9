package terms

import (
	"fmt"
	"sync"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/parallel"
)

// A Table is a table in which terms find their columns.
type Table struct {
	*datasets.Table
	rest     []datasets.Column // from the one last found on
	prepared *sync.Map         // see [prepare]
	term     int               // the position of the one being bound
	pool     *parallel.Pool
}

func newTable(rows design.Rows, prepared *sync.Map) *Table {
	return &Table{Table: TableOf(rows), rest: TableOf(rows).Columns(), prepared: prepared, pool: rows.Pool}
}

// TableOf returns the table of some rows, of which package design knows only the storage.
func TableOf(rows design.Rows) *datasets.Table { return rows.Table.(*datasets.Table) }

// FindColumn finds a usable column of the given kind.
func FindColumn(table *datasets.Table, name string, kind datasets.Kind) (*datasets.Column, error) {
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

// Column finds a usable column of the given kind.
func (t *Table) Column(name string, kind datasets.Kind) (*datasets.Column, error) {
	// Terms mostly come in the table's order, which spares a wide table an index of its names.
	for len(t.rest) > 0 && t.rest[0].Name != name {
		t.rest = t.rest[1:]
	}
	if len(t.rest) > 0 && t.rest[0].Kind == kind && t.rest[0].Err == nil {
		return &t.rest[0], nil
	}
	return FindColumn(t.Table, name, kind)
}

// prepare builds what a term needs for any table, once for all of a Binder's. The part tells it from
// what else the term prepares.
func prepare[K comparable, V any](t *Table, part K, build func() V) V {
	key := struct {
		term int
		part K
	}{t.term, part}
	value, found := t.prepared.Load(key)
	if !found {
		value, _ = t.prepared.LoadOrStore(key, sync.OnceValue(build))
	}
	return value.(func() V)()
}

// A Binder binds one schema to many tables, and keeps what they share. It is safe for concurrent use.
type Binder struct {
	Schema   *Schema
	prepared sync.Map
}

// Matrix is [Binder.Matrix] for a single table.
func (s *Schema) Matrix(rows design.Rows, shape design.Shape) (*design.Matrix, error) {
	return (&Binder{Schema: s}).Matrix(rows, shape)
}

// Matrix returns the rows as a design matrix. It finds their columns by name.
func (b *Binder) Matrix(rows design.Rows, shape design.Shape) (*design.Matrix, error) {
	s, table := b.Schema, newTable(rows, &b.prepared)
	e := prepare(table, s, s.standardisation)
	e.Parts = make([]design.Part, len(s.Terms))
	for j, term := range s.Terms {
		table.term = j
		encoder, err := term.Bind(table)
		if err != nil {
			return nil, err
		}
		size := term.Size()
		if !covers(encoder, size) {
			return nil, fmt.Errorf("the term %q has inputs that its encoder does not write", term.Name())
		}
		e.Parts[j] = design.Part{Name: term.Name(), Size: size, Encoder: encoder}
	}
	return design.New(rows, e, shape)
}

// standardisation returns an encoding that has only the dense inputs' centres and scales.
func (s *Schema) standardisation() design.Encoding {
	dense := s.size().Dense
	e := design.Encoding{Centre: make([]float64, 0, dense), Scale: make([]float64, 0, dense)}
	for j, term := range s.Terms {
		for i := range term.Size().Dense {
			input := s.input(j, i)
			e.Centre, e.Scale = append(e.Centre, input.Centre), append(e.Scale, input.Scale)
		}
	}
	return e
}

func covers(e Encoder, size Size) bool {
	dense := size.Dense == 0 || e.Column == nil && e.Dense != nil || e.Column != nil && size.Dense == 1
	levels := size.Levels == 0 || e.Factor != nil && len(e.Factor.Shares) == size.Levels
	return dense && levels && (size.Sparse == 0 || e.Sparse != nil)
}
