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

func (g *proximal) takeCensus(theta, grad []float64) census {
	p, working := g.Problem, make([]bool, g.X.Inputs())
	for _, j := range g.working() {
		working[j] = true
	}
	c := census{urgency: slices.Repeat([]float64{math.Inf(-1)}, p.X.Inputs())}
	for j := range c.urgency {
		steepest := 0.0
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			urgency := math.Abs(grad[i]) - p.L1[j] // right for most inputs of a wide lasso
			slope := urgency
			if theta[i] != 0 || p.L1[j] == 0 || p.Limits != nil || p.Spread != nil {
				urgency, slope = p.urgency(g.sub.prices, j, theta[i], grad[i])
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
		if working[j] {
			c.inside = max(c.inside, steepest)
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

func (g *proximal) mostWorking() int { return g.X.Squarable(maxWorking) / g.Outputs }

// alike reports whether so many of the inputs are likely to be much alike. Then few of those that
// push against their walls will leave them, and an implicit Hessian would take very many products.
// Far more inputs than rows leave it few directions to find.
func (p *Problem) alike(inputs int) bool {
	return p.Outputs == 1 && p.mostlyDense() && inputs < 2*p.X.Count+smallModel
}

// workingSize returns how many inputs the next working set should have.
func (g *proximal) workingSize(c census) int {
	newcomers := c.violating
	if g.alike(c.used) {
		newcomers = min(newcomers, c.used/2)
	}
	size, most := max(g.least, c.used+max(newcomers, c.used/8, 8)), g.mostWorking()
	switch {
	case g.Limits.hasRows():
		return g.X.Inputs()
	case size*5/4 > most && c.used*21/20 < most:
		return min(size, most, g.X.Inputs())
	case size*5/4 >= g.X.Inputs():
		return g.X.Inputs()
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
