package draw

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/diagnosis"
)

// Landscape draws each run's path, in the [Colour] of its position, over the objective's contours.
func Landscape(l *diagnosis.Landscape, runs []Run) Figure {
	c := chart{
		x: axis{title: "from the start towards the optimum", low: l.X[0], high: l.X[len(l.X)-1]},
		y: axis{title: "sideways, as the first gradient step leans", low: l.Y[0], high: l.Y[len(l.Y)-1]},
	}
	c.add(series{style: "contour", mark: plain, points: contours(l)})
	for i, path := range l.Paths {
		if path != nil {
			c.add(series{name: runs[i].Name, style: Colour(i), points: c.untilLost(path)})
		}
	}
	c.labels = []label{{point{}, "start"}, {point{l.Optimum, 0}, "optimum"}}
	c.add(series{style: "ink medium", mark: dots, points: []point{c.labels[0].at, c.labels[1].at}})

	caption := "A slice of the objective through the start and the optimum. The paths are their shadows on it, so they can cross a contour while F falls."
	if l.Sampled {
		caption += " The contours are estimated from a sample of the rows."
	}
	return c.figure("Paths over the objective", caption)
}

// untilLost cuts a path that ends outside the chart where it first leaves, as its later
// swings would hide the others.
func (c *chart) untilLost(path []point) []point {
	outside := func(p point) bool {
		return !(p[0] >= c.x.low && p[0] <= c.x.high && p[1] >= c.y.low && p[1] <= c.y.high)
	}
	if outside(path[len(path)-1]) {
		return path[:1+slices.IndexFunc(path, outside)]
	}
	return path
}

// contours returns the segments of level lines, found by marching squares. They are evenly
// spaced in √(F − min F), which grows like the distance from a smooth optimum, with two more
// close to it.
func contours(l *diagnosis.Landscape) (segments []point) {
	const levelsToStart, levels = 8, 20
	lowest := math.Inf(1)
	for _, row := range l.F {
		for _, f := range row {
			if f < lowest {
				lowest = f
			}
		}
	}
	lowest = min(lowest, l.AtOptimum)
	height := func(f float64) float64 { return math.Sqrt(f - lowest) }
	for k := 0.25; k <= levels; k += min(k, 1) {
		level := height(l.AtStart) * k / levelsToStart
		for row := range len(l.Y) - 1 {
			for column := range len(l.X) - 1 {
				var corners [4]corner
				for i, step := range [4][2]int{{0, 0}, {0, 1}, {1, 1}, {1, 0}} {
					r, c := row+step[0], column+step[1]
					corners[i] = corner{point{l.X[c], l.Y[r]}, height(l.F[r][c]) - level}
				}
				segments = appendCrossings(segments, corners)
			}
		}
	}
	return segments
}

// A corner of a grid's cell is some way above a level.
type corner struct {
	at    point
	above float64
}

// appendCrossings joins in pairs the points at which a cell's sides cross the level.
func appendCrossings(segments []point, corners [4]corner) []point {
	crossings := 0
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		if (a.above < 0) == (b.above < 0) {
			continue
		}
		t := a.above / (a.above - b.above)
		segments = append(segments, point{a.at[0] + t*(b.at[0]-a.at[0]), a.at[1] + t*(b.at[1]-a.at[1])})
		crossings++
		if crossings%2 == 0 {
			segments = append(segments, point{math.NaN()})
		}
	}
	return segments
}
