package convex

import "math"

// A term is the part of the objective that is not smooth, in one coordinate d of a step:
// l1·|d − kink|, with d from lower to upper. The kink and the bounds are its walls.
type term struct{ l1, kink, lower, upper float64 }

// onWall reports whether it takes a finite force to move d in some direction.
func (t *term) onWall(d float64) bool {
	return d == t.kink && t.l1 > 0 || d <= t.lower || d >= t.upper
}

// steepest returns the shortest subgradient at d, given the slope of the smooth part.
func (t *term) steepest(d, slope float64) float64 {
	if d == t.kink {
		slope = soft(slope, t.l1)
	} else {
		slope += math.Copysign(t.l1, d-t.kink)
	}
	if d <= t.lower && slope > 0 || d >= t.upper && slope < 0 {
		return 0
	}
	return slope
}

// wall returns the next one from d, in the direction of the given sign.
func (t *term) wall(d, sign float64) float64 {
	switch {
	case sign > 0 && t.l1 > 0 && d < t.kink:
		return min(t.kink, t.upper)
	case sign > 0:
		return t.upper
	case t.l1 > 0 && d > t.kink:
		return max(t.kink, t.lower)
	}
	return t.lower
}

// minimiser returns where the term plus a parabola with that slope at d is lowest.
func (t *term) minimiser(d, slope, curvature float64) float64 {
	best := t.kink
	if above := d - (slope+t.l1)/curvature; above > t.kink {
		best = above
	} else if below := d - (slope-t.l1)/curvature; below < t.kink {
		best = below
	}
	return min(max(best, t.lower), t.upper)
}

// soft moves v towards zero by threshold, and stops there.
func soft(v, threshold float64) float64 { return v - min(max(v, -threshold), threshold) }

// escapes reports whether a constant force would move the coordinate without end.
func (t *term) escapes(force, noise float64) bool {
	return force > t.l1+noise && math.IsInf(t.lower, 0) || -force > t.l1+noise && math.IsInf(t.upper, 0)
}

// gain returns how far the term plus a parabola can fall from its value at 0.
func (t *term) gain(slope, curvature, noise float64) float64 {
	if math.Abs(t.steepest(0, slope)) <= noise {
		return 0
	}
	if math.Abs(math.Abs(slope)-t.l1) <= noise {
		slope = math.Copysign(t.l1, slope)
	}
	d := t.minimiser(0, slope, curvature)
	return max(0, -d*(slope+curvature*d/2)-t.change(d))
}

// change returns the term at d less the term at 0, without cancellation.
func (t *term) change(d float64) float64 {
	if (t.kink-d)*t.kink > 0 {
		return math.Copysign(t.l1, -t.kink) * d
	}
	return t.l1 * (math.Abs(d-t.kink) - math.Abs(t.kink))
}
