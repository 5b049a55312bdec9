package convex

import (
	"math"
	"slices"
)

// A working set holds the inputs that are in use and those likeliest to be. Only their
// Hessian is taken, and the gradient of the others says when it must change.

// These are the numbers of parameters whose Hessian is never worth saving on, and beyond
// which it takes too much memory.
const (
	smallModel = 128
	maxWorking = 3000
)

// A census describes how every input stands at one point.
type census struct {
	// urgency is how hard an input pushes against its wall, which is negative if the wall
	// holds it, and +Inf if it is not on one.
	urgency         []float64
	used, violating int
	// inside and outside are the steepest slopes within the working set and beyond it.
	inside, outside float64
}

func (p *Problem) takeCensus(working []int, at prices, theta, grad []float64) census {
	c := census{urgency: slices.Repeat([]float64{math.Inf(-1)}, p.X.Inputs())}
	for j := range c.urgency {
		steepest := 0.0
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			urgency := math.Abs(grad[i]) - p.L1[j] // right for most inputs of a wide lasso
			slope := urgency
			if theta[i] != 0 || p.L1[j] == 0 || p.Limits != nil || p.Spread != nil {
				urgency, slope = p.urgency(at, j, theta[i], grad[i])
			}
			if slope > steepest {
				steepest = slope
			}
			if urgency > c.urgency[j] {
				c.urgency[j] = urgency
			}
		}
		if math.IsInf(c.urgency[j], 1) {
			c.used++
		} else if steepest > 0 {
			c.violating++
		}
		if len(working) > 0 && working[0] == j {
			c.inside, working = max(c.inside, steepest), working[1:]
		} else if steepest > c.outside {
			c.outside = steepest
		}
	}
	return c
}

// urgency returns that of one parameter, and its steepest slope.
func (p *Problem) urgency(at prices, input int, theta, grad float64) (urgency, slope float64) {
	c, spread := p.charge(at, input, theta), p.spread(input)
	switch slope = math.Abs(c.steepest(0, grad+c.force)) / spread; {
	case !c.onWall(0), theta != 0 && !p.Limits.OnlyBounds():
		return math.Inf(1), slope
	case slope > 0:
		return slope, slope
	}
	return -math.Abs(math.Abs(grad)-c.l1) / spread, 0
}

// outgrown reports whether more is to be gained beyond the working set than within it.
func (g *proximal) outgrown(c census) bool { return c.outside > c.inside/2+g.leeway }

// workingSize returns how many inputs the next working set should have. It leaves room
// for those in use to multiply.
func (p *Problem) workingSize(c census, least int) int {
	size := max(least, c.used*3/2, min(c.used+c.violating, 3*c.used), c.used+8)
	if most := p.X.Squarable(maxWorking) / p.Outputs; size*5/4 > most && c.used*6/5 < most && !p.Limits.hasRows() {
		return min(size, most, p.X.Inputs())
	}
	if size*5/4 >= p.X.Inputs() || p.Limits.hasRows() {
		return p.X.Inputs()
	}
	return size
}

// mostUrgent returns that many inputs, in order.
func (c census) mostUrgent(size int) []int {
	size = min(size, len(c.urgency))
	least, ties := kthLargest(slices.Clone(c.urgency), size), size
	for _, urgency := range c.urgency {
		if urgency > least {
			ties--
		}
	}
	inputs := make([]int, 0, size)
	for j, urgency := range c.urgency {
		if urgency == least {
			ties--
		}
		if urgency > least || urgency == least && ties >= 0 {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// kthLargest counts from 1, and reorders the values by Hoare's selection.
func kthLargest(values []float64, k int) float64 {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[k-1], low, high
		for i <= j {
			for values[i] > pivot {
				i++
			}
			for values[j] < pivot {
				j--
			}
			if i <= j {
				values[i], values[j], i, j = values[j], values[i], i+1, j-1
			}
		}
		if j < k-1 {
			low = i
		}
		if k-1 < i {
			high = j
		}
	}
	return values[k-1]
}
