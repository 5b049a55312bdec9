package certify

import (
	"math"

	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
)

// A coordinate is the Lagrangian as a function of one parameter, which is now at x:
//
//	φ(y) = slope·(y − x) + ridge/2·(y − x)² + l1·|y|,  lower ≤ y ≤ upper
//
// The slope includes the ridge's part, ridge·x.
type coordinate struct {
	x, slope, ridge, l1, lower, upper float64
	parts                             float64 // the size of the constraints' terms in slope
}

// coordinateOf returns parameter i's, given its entry of the gradient of F's smooth part.
func coordinateOf(m *hessian.Model, box optimizers.Box, s *optimizers.NewtonStep, i int, grad float64) coordinate {
	j := i / m.Outputs
	c := coordinate{x: s.X[i], slope: grad, ridge: m.Penalty.L2[j], l1: m.Penalty.L1[j], lower: math.Inf(-1), upper: math.Inf(1)}
	if box.Lower != nil {
		c.lower, c.upper = box.Lower[i], box.Upper[i]
	}
	if s.Linear != nil {
		c.slope, c.ridge, c.l1 = c.slope+s.Linear[i]+s.Square[i]*c.x, c.ridge+s.Square[i], c.l1+s.Absolute[i]
		c.parts = math.Abs(s.Linear[i]) + s.Absolute[i]
	}
	return c
}

// Subgradient returns the Lagrangian's minimum-norm subgradient at s.X, at the multipliers of s.
func Subgradient(m *hessian.Model, box optimizers.Box, s *optimizers.NewtonStep) []float64 {
	shortest := make([]float64, len(s.X))
	for i := range shortest {
		shortest[i] = coordinateOf(m, box, s, i, s.Grad[i]).subgradient()
	}
	return shortest
}

func (c coordinate) isFree() bool {
	return c.ridge == 0 && c.l1 == 0 && math.IsInf(c.lower, 0) && math.IsInf(c.upper, 0)
}

// subgradient returns φ's shortest subgradient at x.
func (c coordinate) subgradient() float64 {
	slope := c.slope + math.Copysign(c.l1, c.x)
	if c.x == 0 {
		slope = c.slope - min(max(c.slope, -c.l1), c.l1)
	}
	if c.x <= c.lower && slope > 0 || c.x >= c.upper && slope < 0 {
		return 0
	}
	return slope
}

// balances reports whether no more than rounding parts the slope from the L1 weight.
func (c coordinate) balances(noise float64) bool {
	return math.Abs(math.Abs(c.slope)-c.l1) <= noise+1e-14*c.parts
}

// snapToL1 makes such a balance exact. The proof then holds for data that differs in its last two digits.
func (c *coordinate) snapToL1(noise float64) {
	if c.balances(noise) {
		c.slope = math.Copysign(c.l1, c.slope)
	}
}

// feasibleScale returns the largest factor on the dual point, up to 1, for which φ is bounded below.
func (c coordinate) feasibleScale() float64 {
	if c.ridge == 0 && (c.slope > c.l1 && math.IsInf(c.lower, 0) || -c.slope > c.l1 && math.IsInf(c.upper, 0)) {
		return c.l1 / math.Abs(c.slope) * (1 - 1e-15)
	}
	return 1
}

// scaled returns φ at a multiple of the dual point.
func (c coordinate) scaled(scale float64) coordinate {
	c.slope = scale*c.slope + (1-scale)*c.ridge*c.x
	return c
}

// suboptimality returns φ(x) − min φ.
func (c coordinate) suboptimality() float64 {
	if c.subgradient() == 0 {
		return 0
	}
	move := -c.x
	if above := -(c.slope + c.l1) / c.ridge; above > -c.x {
		move = above
	} else if below := -(c.slope - c.l1) / c.ridge; below < -c.x {
		move = below
	}
	move = min(max(move, c.lower-c.x), c.upper-c.x)
	change := c.l1 * (math.Abs(c.x+move) - math.Abs(c.x))
	if (c.x+move)*c.x >= 0 && c.x != 0 { // so that nothing cancels
		c.slope, change = c.slope+math.Copysign(c.l1, c.x), 0
	}
	return max(0, -move*(c.slope+c.ridge*move/2)-change)
}
