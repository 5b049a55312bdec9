package distribution

import (
	"math"
	"slices"
)

// Piece returns how many of the ascending breaks are below x, or one more than all if it is NaN.
func Piece(breaks []float64, x float64) int32 {
	if math.IsNaN(x) {
		return int32(len(breaks) + 1)
	}
	piece, _ := slices.BinarySearch(breaks, x)
	return int32(piece)
}

// Locator returns what sets the [Piece] of each x. It cuts the breaks' range
// into even cells, most of which lie in one piece and so spare a search.
func Locator(breaks []float64) func(pieces []int32, x []float64) {
	// Cell c holds the breaks from below[c] up to below[c+1].
	below, low, scale := make([]int32, 1+min(64*len(breaks), 4096)), 0.0, 0.0
	cells := len(below) - 1
	if len(breaks) > 0 {
		low, scale = breaks[0], float64(cells-1)/(breaks[len(breaks)-1]-breaks[0])
	}
	next := 0 // as a cell's number never falls as x rises, the breaks before this one are below the cell
	for cell := range cells {
		for next < len(breaks) && !((breaks[next]-low)*scale >= float64(cell+1)) {
			next++
		}
		below[cell+1] = int32(next)
	}
	return func(pieces []int32, x []float64) {
		for i, v := range x[:len(pieces)] {
			cell := (v - low) * scale
			if !(cell >= 0 && cell < float64(cells)) {
				pieces[i] = Piece(breaks, v)
				continue
			}
			switch from, to := below[int(cell)], below[int(cell)+1]; {
			case from == to || v <= breaks[from]:
				pieces[i] = from
			default:
				pieces[i] = from + 1 + Piece(breaks[from+1:to], v)
			}
		}
	}
}
