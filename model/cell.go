package model

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/descent/descent/datasets"
)

// A Cell is one value in a row for a [Predictor]. The zero Cell is missing, in any column.
type Cell struct {
	kind   datasets.Kind
	text   string
	number float64
	index  int
}

// entryKind marks a LIBSVM entry, which belongs to no column.
const entryKind datasets.Kind = "LIBSVM entry"

// Number returns a cell of a numeric column. NaN is missing.
func Number(x float64) Cell { return Cell{kind: datasets.Number, number: x} }

// Text returns a cell of a text column. The empty string is missing.
func Text(level string) Cell { return Cell{kind: datasets.Text, text: level} }

// Date returns a cell of a date column. The zero Time is missing.
func Date(t time.Time) Cell {
	if t.IsZero() {
		return Cell{}
	}
	return Cell{kind: datasets.Date, number: (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / (24 * 60 * 60)}
}

// Entry returns what a LIBSVM file writes as index:value.
func Entry(index int, value float64) Cell { return Cell{kind: entryKind, index: index, number: value} }

// numberIn returns the cell's value in a column of numbers or dates, or NaN if it is missing.
func (c *Cell) numberIn(column string, kind datasets.Kind, markers []float64) (float64, error) {
	switch {
	case c.kind != kind && c.kind != "":
		return 0, c.misfit(column, kind)
	case math.IsInf(c.number, 0):
		return 0, fmt.Errorf("column %q: the number is not finite; use NaN for a missing cell", column)
	case c.kind == "" || slices.Contains(markers, c.number):
		return math.NaN(), nil
	}
	return c.number, nil
}

func (c *Cell) misfit(column string, kind datasets.Kind) error {
	return fmt.Errorf("column %q takes a %s cell, not a %s cell", column, kind, c.kind)
}
