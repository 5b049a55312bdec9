// Package parse reads one cell as a number, a date, a level or a gap.
package parse

import (
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/match"
)

// A Class is what a cell looks like, taken alone.
type Class uint8

const (
	BlankCell  Class = iota // empty, or one of the user's markers
	MarkerCell              // missing among numbers, but a level among words
	NumberCell
	DateCell
	WordCell
	Classes
)

// Conventions are what the user said about how cells are spelled.
type Conventions struct {
	Markers      []string
	markerValues []float64 // those of the markers that are numbers
	Layout       string    // of dates, or empty
}

// NewConventions takes the user's markers of a missing cell, and layout of dates if any.
func NewConventions(markers []string, dateFormat string) (c *Conventions, err error) {
	c = new(Conventions)
	for _, marker := range markers {
		marker = Tidy(marker)
		if !slices.Contains(c.Markers, marker) {
			c.Markers = append(c.Markers, marker)
		}
	}
	c.markerValues = match.Numbers(c.Markers)
	if dateFormat != "" {
		c.Layout, err = Layout(dateFormat)
	}
	return c, err
}

// ClearMarkers makes the numbers that stand for a missing cell NaN, and counts them. Those that
// were stored in single precision are compared in it.
func (c *Conventions) ClearMarkers(numbers []float64, single bool) (cleared int) {
	for _, marker := range c.markerValues {
		if single {
			marker = float64(float32(marker))
		}
		for i, v := range numbers {
			if v == marker {
				numbers[i] = math.NaN()
				cleared++
			}
		}
	}
	return cleared
}

// Classify returns the class of a trimmed cell.
func (c *Conventions) Classify(cell string) Class {
	switch {
	case cell == "" || slices.Contains(c.Markers, cell):
		return BlankCell
	case IsMarker(cell):
		return MarkerCell
	case c.FitsLayout(cell):
		return DateCell
	case len(cell) > len("+infinity") && !strings.ContainsAny(cell, "0123456789"):
		return WordCell
	case IsNumber(cell):
		return NumberCell
	case AllLayouts.Fitting(cell) != 0:
		return DateCell
	}
	return WordCell
}

func (c *Conventions) FitsLayout(cell string) bool {
	if c.Layout == "" {
		return false
	}
	_, ok := Date(c.Layout, cell)
	return ok
}

// IsNumber reports whether a trimmed cell is a number under either decimal mark.
func IsNumber(cell string) bool {
	_, ok := Number(cell, '.')
	if !ok && strings.ContainsAny(cell, ".,") {
		_, ok = Number(cell, ',')
	}
	return ok
}

// IsMarker reports whether a trimmed cell is a usual way to write a missing number.
func IsMarker(cell string) bool {
	if len(cell) > 4 {
		return false
	}
	for _, marker := range [...]string{"", "NA", "N/A", "NaN", "-nan", "null", "None", "?", "-", ".", "#N/A", "<NA>", "NaT", `\N`} {
		if len(cell) == len(marker) && strings.EqualFold(cell, marker) {
			return true
		}
	}
	return false
}
