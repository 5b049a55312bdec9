package draw

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/diagnosis"
	"github.com/descent/descent/train"
)

// A Run is the course of one fit.
type Run struct {
	Name string
	*diagnosis.History
}

// Descent draws runs on one objective, each in the [Colour] of its position. Without a
// known minimum it draws the objective itself. gap bounds the minimum's error, and guarantee may be nil.
func Descent(runs []Run, minimum, gap train.Number, guarantee *diagnosis.Guarantee) []Figure {
	if !slices.ContainsFunc(runs, func(r Run) bool { return len(r.Points) > 0 }) {
		return nil
	}
	d := descent{runs: runs, minimum: float64(minimum)}
	if gap.Known() {
		d.gap = float64(gap)
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return r.Parts > 1 }) {
		d.minimum, d.caption = math.NaN(), "Each class is fitted against the rest in turn, so the curve starts again for each. "
	}
	y, height := d.objectiveAxis()
	byIteration := d.chart(d.iterationAxis(), iteration, y, height)
	caption := d.caption
	if guarantee != nil && !math.IsNaN(d.minimum) {
		byIteration.y.high = max(y.high, min(guarantee.After(1), headroom*y.high))
		byIteration.add(d.guaranteeCurve(guarantee))
		caption += fmt.Sprintf("With the step 1/β = %.3g, gradient descent is guaranteed to stay under the dashed line, β|θ₀\u00a0−\u00a0θ*|²/2t.", 1/guarantee.Beta)
	}
	timeAxis, elapsed := d.timeAxis()
	figures := []Figure{
		byIteration.figure("Objective by iteration", caption),
		d.chart(timeAxis, elapsed, y, height).figure("Objective by time", ""),
	}
	for _, more := range []struct {
		title, axis string
		of          reading
	}{
		{"Gradient norm", "largest entry of the gradient", func(p diagnosis.Point) float64 { return p.GradientNorm }},
		{"Step size", "step", func(p diagnosis.Point) float64 { return p.Step }},
	} {
		y, height := d.positiveAxis(more.axis, more.of)
		if len(d.values(height)) > 0 {
			figures = append(figures, d.chart(d.iterationAxis(), iteration, y, height).figure(more.title, ""))
		}
	}
	return figures
}

type descent struct {
	runs         []Run
	minimum, gap float64
	caption      string
}

// A reading takes one number from an iterate.
type reading func(diagnosis.Point) float64

func iteration(p diagnosis.Point) float64 { return float64(p.Iteration) }

func (d *descent) chart(x axis, across reading, y axis, up reading) chart {
	c := chart{x: x, y: y}
	for i, run := range d.runs {
		s := series{name: run.Name, style: Colour(i)}
		for _, p := range run.Points {
			s.points = append(s.points, point{across(p), up(p)})
		}
		if len(s.points) == 1 {
			s.style += " large"
		}
		if slices.ContainsFunc(s.points, func(p point) bool { return !math.IsNaN(p[1]) }) {
			c.add(s)
		}
	}
	return c
}

// values returns the finite readings of all the runs.
func (d *descent) values(of reading) (values []float64) {
	for _, run := range d.runs {
		for _, p := range run.Points {
			if v := of(p); train.Number(v).Known() {
				values = append(values, v)
			}
		}
	}
	return values
}

// start returns the largest of the runs' first finite readings.
func (d *descent) start(of reading) (largest float64) {
	for _, run := range d.runs {
		if i := slices.IndexFunc(run.Points, func(p diagnosis.Point) bool { return train.Number(of(p)).Known() }); i >= 0 {
			largest = max(largest, math.Abs(of(run.Points[i])))
		}
	}
	return largest
}

// headroom is how far above its start a curve is followed, so that one which diverges leaves room for the rest.
const headroom = 1000

func (d *descent) objectiveAxis() (axis, reading) {
	objective := func(p diagnosis.Point) float64 { return p.F }
	if math.IsNaN(d.minimum) {
		values := d.values(objective)
		if len(values) > 0 && slices.Min(values) > 0 {
			return d.positiveAxis("objective F", objective)
		}
		limit := headroom * d.start(objective)
		return axis{title: "objective F"}.fitted(slices.DeleteFunc(values, func(v float64) bool { return v > limit })), objective
	}
	// Below this, a difference from the minimum is rounding error or unproven.
	floor := max(min(d.gap, 1e-9*d.start(objective)), 0x1p-52*math.Abs(d.minimum), 1e-18*d.start(objective), 1e-290)
	return d.positiveAxis("F − min F", func(p diagnosis.Point) float64 { return max(p.F-d.minimum, floor) })
}

// positiveAxis returns a log axis, and a reading that has gaps where it is not positive.
func (d *descent) positiveAxis(title string, of reading) (axis, reading) {
	positive := func(p diagnosis.Point) float64 {
		if v := of(p); v > 0 {
			return v
		}
		return math.NaN()
	}
	values, limit := d.values(positive), headroom*d.start(positive)
	for i, v := range values {
		values[i] = min(v, limit)
	}
	return axis{title: title, scale: log}.fitted(values), positive
}

// uneven reports whether some run is so much the longest that a linear axis would hide another.
func (d *descent) uneven(of reading) bool {
	var ends []float64
	for _, run := range d.runs {
		ends = append(ends, of(run.Last()))
	}
	return slices.Max(ends) > 12*slices.Min(ends)
}

func (d *descent) iterationAxis() axis {
	if d.uneven(iteration) && slices.Max(d.values(iteration)) > 30 {
		return axis{title: "iteration (log scale)", scale: logCount}
	}
	return axis{title: "iteration", scale: whole}
}

func (d *descent) timeAxis() (axis, reading) {
	a, elapsed := axis{title: "seconds"}, reading(func(p diagnosis.Point) float64 { return p.Elapsed.Seconds() })
	if slices.Max(d.values(elapsed)) < 2 {
		a.title, elapsed = "milliseconds", func(p diagnosis.Point) float64 { return 1000 * p.Elapsed.Seconds() }
	}
	if d.uneven(elapsed) {
		a.title, a.scale = a.title+" (log scale)", log
	} else {
		a.high = slices.Max(d.values(elapsed))
	}
	return a, elapsed
}

func (d *descent) guaranteeCurve(g *diagnosis.Guarantee) series {
	s := series{name: "guarantee", style: "guide", mark: plain, guide: true}
	last := max(2, slices.Max(d.values(iteration)))
	for t := 1.0; t < 1.05*last; t *= 1.05 {
		s.points = append(s.points, point{min(t, last), g.After(min(t, last))})
	}
	return s
}
