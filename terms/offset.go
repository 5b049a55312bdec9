package terms

import (
	"errors"
	"fmt"
	"math"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/design"
)

// WithOffset returns the rows with the named columns as their offset and exposure. An empty name
// means none. Every row that counts must have a value in each.
func WithOffset(rows design.Rows, offset, exposure string) (design.Rows, error) {
	if offset != "" {
		column, err := FindColumn(TableOf(rows), offset, datasets.Number)
		if err == nil && column.Gaps > 0 {
			err = CheckCells(rows, column, CheckOffset)
		}
		if rows.Offset = column; err != nil {
			return rows, err
		}
	}
	if exposure == "" {
		return rows, nil
	}
	column, err := FindColumn(TableOf(rows), exposure, datasets.Number)
	if err != nil {
		return rows, err
	}
	rows.Exposure = column
	return rows, CheckCells(rows, column, CheckExposure)
}

// CheckOffset says why a cell cannot be an offset.
func CheckOffset(offset float64) error {
	if math.IsNaN(offset) {
		return errors.New("the offset is missing")
	}
	return nil
}

// CheckExposure says why a cell cannot be an exposure.
func CheckExposure(exposure float64) error {
	switch {
	case exposure > 0:
		return nil
	case math.IsNaN(exposure):
		return errors.New("the exposure is missing")
	}
	return fmt.Errorf("the exposure %g is not positive, so it has no log; leave the row out", exposure)
}

// CheckCells returns the first fault that check finds in a numeric column, among the rows that
// count, with its place.
func CheckCells(rows design.Rows, column *datasets.Column, check func(value float64) error) error {
	return rows.EachNumber(column, func(row int, value float64) error {
		if err := check(value); err != nil && rows.Mask.Has(row) {
			return fmt.Errorf("%s: column %q: %w", rows.Table.Locate(row), column.Name, err)
		}
		return nil
	})
}

// An Offset is a formula's: an expression that is added to each row's scores. The zero Offset adds nothing.
type Offset struct {
	Name string     `json:"name"`
	Of   Expression `json:"of"`
}

// AddTo returns the rows with the offset. A row that counts and has no value for it ends any pass.
func (o Offset) AddTo(rows design.Rows) (design.Rows, error) {
	if o.Name == "" {
		return rows, nil
	}
	values, err := o.Of.Bind(TableOf(rows), o.Name)
	rows.Computed = func(t *Tile) []float64 {
		offsets := t.Scratch()
		for i, offset := range values(t) {
			if offsets[i] = offset; math.IsNaN(offset) {
				t.Fail(i, o.missing())
				offsets[i] = 0
			}
		}
		return offsets
	}
	return rows, err
}

// AddWith is AddTo after [WithOffset].
func (o Offset) AddWith(rows design.Rows, offset, exposure string) (design.Rows, error) {
	rows, err := WithOffset(rows, offset, exposure)
	if err != nil {
		return rows, err
	}
	return o.AddTo(rows)
}

// BindRow returns what gives a single row's offset.
func (o Offset) BindRow(header *Header) func(*Row) (float64, error) {
	value := o.Of.BindRow(header, o.Name)
	return func(row *Row) (float64, error) {
		offset, err := value(row)
		if err == nil && math.IsNaN(offset) {
			err = o.missing()
		}
		return offset, err
	}
}

func (o Offset) missing() error { return fmt.Errorf("%s: %w", o.Name, CheckOffset(math.NaN())) }
