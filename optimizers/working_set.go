package optimizers

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/linalg"
)

// smallestWorkingSet is the number of variables whose Hessian is never worth saving on.
const smallestWorkingSet = 128

// violation returns the size of variable j's shortest subgradient, which is 0 where it meets its
// optimality condition, and whether it is on a breakpoint.
func (c *composite) violation(j int) (size float64, atBreakpoint bool) {
	if l1 := c.l1(j); c.x[j] == 0 && l1 > 0 && c.Lower == nil && c.Upper == nil { // as for most of a wide lasso
		return max(0, math.Abs(c.slope[j])-l1), true
	}
	t := c.term(j)
	return math.Abs(t.steepest(0, c.slope[j])), t.atBreakpoint(0)
}

// violations returns the largest within a working set and beyond it.
func (c *composite) violations(working []int) (within, beyond float64) {
	if working == nil {
		return 0, 0
	}
	for j := range c.x {
		size, _ := c.violation(j)
		if len(working) > 0 && working[0] == j {
			within, working = max(within, size), working[1:]
		} else if size > beyond {
			beyond = size
		}
	}
	return within, beyond
}

// outgrows reports whether more is to be gained beyond a working set than within it.
func (c *composite) outgrows(working []int) bool {
	within, beyond := c.violations(working)
	return beyond > within/2
}

func (c *composite) violatesBeyond(working []int) bool {
	_, beyond := c.violations(working)
	return beyond > 0
}

// workingSet returns the variables that are off their breakpoints and those likeliest to leave
// them, or nil for all. It at most doubles, since of many that violate their conditions few may
// have to move.
func (c *composite) workingSet(cheap int) []int {
	if c.smooth || len(c.x) <= max(cheap, smallestWorkingSet) {
		return nil
	}
	urgency, used, violating := c.run.vector(), 0, 0
	for j := range urgency {
		switch size, atBreakpoint := c.violation(j); {
		case !atBreakpoint:
			urgency[j], used = math.Inf(1), used+1
		case size > 0:
			urgency[j], violating = size/nonzero(c.l1(j)), violating+1
		default:
			urgency[j] = -math.Abs(math.Abs(c.slope[j])-c.l1(j)) / nonzero(c.l1(j))
		}
	}
	size := max(cheap, used+max(min(violating, used), used/4, smallestWorkingSet/2))
	if size*5/4 >= len(c.x) {
		return nil
	}
	return largestEntries(urgency, size)
}

// largestEntries returns the places of the count largest values, in order.
func largestEntries(values []float64, count int) []int {
	sorted := slices.Clone(values)
	least, ties := linalg.SelectLargest(sorted, count), 0
	for _, v := range sorted[:count] {
		if v == least {
			ties++
		}
	}
	places := make([]int, 0, count)
	for j, v := range values {
		if v == least {
			ties--
		}
		if v > least || v == least && ties >= 0 {
			places = append(places, j)
		}
	}
	return places
}
