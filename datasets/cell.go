package datasets

import (
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/match"
)

// A class is what a cell looks like, taken alone.
type class uint8

const (
	blankCell  class = iota // empty, or one of the user's markers
	markerCell              // missing among numbers, but a level among words
	numberCell
	dateCell
	wordCell
	classes
)

// conventions are what the user said about how cells are spelled.
type conventions struct {
	markers      []string
	markerValues []float64 // those of the markers that are numbers
	layout       string    // of dates, or empty
}

func newConventions(opts *Options) (c *conventions, err error) {
	c = new(conventions)
	for _, marker := range slices.Concat(opts.Spelling.NA, opts.NA) {
		if marker = tidy(marker); !slices.Contains(c.markers, marker) {
			c.markers = append(c.markers, marker)
		}
	}
	c.markerValues = match.Numbers(c.markers)
	if opts.DateFormat != "" {
		c.layout, err = goLayout(opts.DateFormat)
	}
	return c, err
}

// clearMarkers makes the numbers that stand for a missing cell NaN, and counts them.
func (c *conventions) clearMarkers(numbers []float64) (cleared int) {
	for _, marker := range c.markerValues {
		for i, v := range numbers {
			if v == marker {
				numbers[i] = math.NaN()
				cleared++
			}
		}
	}
	return cleared
}

// classify returns the class of a trimmed cell.
func (c *conventions) classify(cell string) class {
	switch {
	case cell == "" || slices.Contains(c.markers, cell):
		return blankCell
	case isMarker(cell):
		return markerCell
	case c.fitsLayout(cell):
		return dateCell
	case len(cell) > len("+infinity") && !strings.ContainsAny(cell, "0123456789"):
		return wordCell
	case isNumber(cell):
		return numberCell
	case allLayouts.fitting(cell) != 0:
		return dateCell
	}
	return wordCell
}

func (c *conventions) fitsLayout(cell string) bool {
	if c.layout == "" {
		return false
	}
	_, ok := parseDate(c.layout, cell)
	return ok
}

// isNumber reports whether a trimmed cell is a number under either decimal mark.
func isNumber(cell string) bool {
	_, ok := parseNumber(cell, '.')
	if !ok && strings.ContainsAny(cell, ".,") {
		_, ok = parseNumber(cell, ',')
	}
	return ok
}

// isMarker reports whether a trimmed cell is a usual way to write a missing number.
func isMarker(cell string) bool {
	if len(cell) > 4 {
		return false
	}
	for _, marker := range [...]string{"", "NA", "N/A", "NaN", "-nan", "null", "None", "?", "-", "#N/A", "<NA>", "NaT", `\N`} {
		if len(cell) == len(marker) && strings.EqualFold(cell, marker) {
			return true
		}
	}
	return false
}
