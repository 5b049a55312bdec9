package screen

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// A tally has the residuals of the rows that share a value.
type tally struct{ value, rows, sum, squares float64 }

// A contrast returns the sum of squares by which the tallies' means depart from some pattern, and its
// degrees of freedom.
type contrast func([]tally) (squares, df float64)

// offTheLine is the contrast with a line in the value.
func offTheLine(tallies []tally) (squares, df float64) {
	var n, sx, sxx, sr, sxr, between float64
	for _, c := range tallies {
		x := c.value - tallies[0].value
		n, sx, sxx, sr, sxr = n+c.rows, sx+c.rows*x, sxx+c.rows*x*x, sr+c.sum, sxr+x*c.sum
		between += c.sum * c.sum / c.rows
	}
	covariance := sxr - sx*sr/n
	return between - sr*sr/n - covariance*covariance/(sxx-sx*sx/n), float64(len(tallies) - 2)
}

// betweenNeighbours takes the tallies in twos. It is the contrast with any curve, which hardly
// moves from one of many values to the next.
func betweenNeighbours(tallies []tally) (squares, df float64) {
	for i := 1; i < len(tallies); i += 2 {
		a, b := tallies[i-1], tallies[i]
		step := a.sum/a.rows - b.sum/b.rows
		squares, df = squares+step*step/(1/a.rows+1/b.rows), df+1
	}
	return squares, df
}

// lackOfFit returns the share of the residuals' variance that a contrast among the values of x
// explains, or 0 if the F test finds that chance could have given it.
func lackOfFit(x, values []float64, residuals [][]float64, between contrast) float64 {
	const significance = 1e-5 // many columns may be tested
	const fewest = 5          // rows for a value's mean to be trusted
	var gain, within, df, withinDF float64
	for _, r := range residuals {
		tallies := make([]tally, len(values))
		for i, v := range x {
			if at, found := slices.BinarySearch(values, v); found {
				c := tallies[at]
				tallies[at] = tally{v, c.rows + 1, c.sum + r[i], c.squares + r[i]*r[i]}
			}
		}
		tallies, withinDF = slices.DeleteFunc(tallies, func(c tally) bool { return c.rows < fewest }), 0
		for _, c := range tallies {
			within, withinDF = within+c.squares-c.sum*c.sum/c.rows, withinDF+c.rows-1
		}
		var squares float64
		squares, df = between(tallies)
		gain += squares
	}
	f := gain / df / (max(within, 0) / withinDF)
	if df < 1 || !(f > 0) || f < math.Inf(1) && (distuv.F{D1: df, D2: withinDF}).Survival(f) > significance {
		return 0
	}
	return gain / (gain + within)
}
