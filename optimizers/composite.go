package optimizers

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A composite is all that a proximal Newton step knows of the objective besides f: a separable
// penalty, bounds, and the augmented terms of constraints.
type composite struct {
	separable
	run         *Run
	constraints []*augmented
	smooth      bool // no variable has a breakpoint

	// At the present point:
	x         []float64
	slope     []float64 // of all but the L1 norms
	absolute  []float64 // what the constraints add to each L1 weight, or nil
	direction []float64
}

func newComposite(r *Run, constraints []*augmented) *composite {
	c := &composite{run: r, constraints: constraints, smooth: r.separable == nil}
	if r.separable != nil {
		c.separable = *r.separable
	}
	for _, a := range constraints {
		c.smooth = c.smooth && a.power != 1
	}
	return c
}

func (c *composite) moveTo(at *Point) {
	c.x, c.slope, c.absolute = at.X, at.Grad, nil
	if c.L2 == 0 && c.constraints == nil {
		return
	}
	c.slope = c.run.vector()
	for j, x := range c.x {
		c.slope[j] = at.Grad[j] + c.ridge(j)*x
	}
	for _, a := range c.constraints {
		a.moveTo(c.x)
		switch {
		case a.multiplier == 0:
		case a.power == 1 && c.absolute == nil:
			c.absolute = c.run.vector()
			fallthrough
		case a.power == 1:
			kernel.Axpy(c.absolute, a.multiplier, a.weights)
		default:
			kernel.Axpy(c.slope, a.multiplier, a.normal)
		}
	}
	for _, a := range c.constraints {
		a.chooseOrthant(c.x, c.slope)
	}
}

func (c *composite) ridge(j int) float64 { return c.L2 * weightAt(c.Weights, j) }

func (c *composite) l1(j int) float64 { return c.L1*weightAt(c.Weights, j) + entryOr(c.absolute, j, 0) }

// term returns variable j's, about the present point. An L1 ball is linear only within an
// orthant, so while one binds, the step stays in that.
func (c *composite) term(j int) term {
	x := c.x[j]
	lower, upper := c.bounds(j)
	if entryOr(c.absolute, j, 0) > 0 && orthantSign(x, c.slope[j]) > 0 {
		lower = max(lower, 0)
	} else if entryOr(c.absolute, j, 0) > 0 {
		upper = min(upper, 0)
	}
	return term{l1: c.l1(j), kink: -x, lower: lower - x, upper: upper - x}
}

// orthantSign returns the sign of x or, at zero, of the way downhill.
func orthantSign(x, slope float64) float64 {
	if x > 0 || x == 0 && slope <= 0 {
		return 1
	}
	return -1
}

// pose states the step's subproblem among a Hessian's variables.
func (c *composite) pose(h *Hessian) *quadraticProgram {
	gather := func(entry func(j int) float64) []float64 {
		values := make([]float64, cmp.Or(len(h.Variables), len(c.x)))
		for place := range values {
			values[place] = entry(variableAt(h.Variables, place))
		}
		return values
	}
	q := &quadraticProgram{run: c.run, hessian: h, slope: gather(func(j int) float64 { return c.slope[j] })}
	q.x, q.d = gather(func(j int) float64 { return c.x[j] }), make([]float64, len(q.slope))
	if !c.smooth {
		q.terms = make([]term, len(q.d))
		for place := range q.terms {
			q.terms[place] = c.term(variableAt(h.Variables, place))
		}
	}
	curved := c.L2 > 0
	for _, a := range c.constraints {
		if root := math.Sqrt(a.rho); a.binds() {
			q.outer = append(q.outer, gather(func(j int) float64 { return root * a.normal[j] }))
			curved = curved || a.power == 2
		}
	}
	if curved {
		q.diagonal = gather(c.ownCurvature)
	}
	return q
}

// ownCurvature returns what the ridge and the L2 balls add to the Hessian's diagonal.
func (c *composite) ownCurvature(j int) float64 {
	curvature := c.ridge(j)
	for _, a := range c.constraints {
		if a.power == 2 {
			curvature += a.multiplier * a.weights[j]
		}
	}
	return curvature
}

// predictedDecrease returns the fall that the slopes and the L1 norms predict along the direction.
func (c *composite) predictedDecrease() (decrease float64) {
	if c.smooth {
		return -kernel.Dot(c.slope, c.direction)
	}
	for j, d := range c.direction {
		if d != 0 {
			decrease -= c.slope[j]*d + c.l1(j)*absoluteChange(c.x[j], d)
		}
	}
	return decrease
}

// confine implements nonsmooth. A whole step that ends on a bound lands exactly on it, and no
// longer one is tried.
func (c *composite) confine(x []float64, step float64) (clipped bool) {
	for j, d := range c.direction {
		if c.smooth || d == 0 {
			continue
		}
		lower, upper := c.bounds(j)
		switch move := step * d; {
		case move <= lower-c.x[j]:
			x[j], clipped = lower, true
		case move >= upper-c.x[j]:
			x[j], clipped = upper, true
		case x[j] == 0 && c.l1(j) > 0:
			clipped = true
		default:
			x[j] = min(max(x[j], lower), upper)
		}
	}
	return clipped
}

// addPenalty implements nonsmooth.
func (c *composite) addPenalty(t Trial, from, move []float64) Trial {
	for j, d := range move {
		if w := weightAt(c.Weights, j); d != 0 && c.L1+c.L2 > 0 {
			linear := w * (c.L1*absoluteChange(from[j], d) + c.L2*from[j]*d)
			t.Linear += linear
			t.Change += linear + w*c.L2*d*d/2
			t.Arrival += w * d * (c.L1*orthantSign(from[j]+d, d) + c.L2*(from[j]+d))
		}
	}
	for _, a := range c.constraints {
		a.addTo(&t, from, move)
	}
	return t
}

// describeMultipliers gives each constraint the multiplier that it would have after the step.
func (c *composite) describeMultipliers(s *NewtonStep) {
	if c.constraints == nil {
		return
	}
	s.Linear, s.Absolute, s.Square, s.Complementarity, s.Violation = c.run.vector(), c.run.vector(), c.run.vector(), 0, 0
	s.Multipliers = make([]float64, len(c.constraints))
	for k, a := range c.constraints {
		if a.binds() {
			s.Multipliers[k] = a.allowed(a.multiplier + a.rho*kernel.Dot(a.normal, c.direction))
		}
		multiplier := s.Multipliers[k]
		kernel.Axpy([][]float64{s.Linear, s.Absolute, s.Square}[a.power], multiplier, a.weights)
		s.Complementarity += math.Abs(multiplier * a.excess)
		s.Violation = max(s.Violation, a.violation(), a.residual()/nonzero(a.size))
	}
}

// residualAfterStep returns the largest entry of the Lagrangian's shortest subgradient at a point,
// with the step's multipliers: the present ones are off by ρ times the rounding of their levels.
func (c *composite) residualAfterStep(at *Point) (residual float64) {
	after := *c
	after.constraints = nil
	for _, a := range c.constraints {
		moved := *a
		if a.binds() {
			moved.estimate += a.rho * kernel.Dot(a.normal, c.direction)
		}
		moved.normal = c.run.vector()
		after.constraints = append(after.constraints, &moved)
	}
	after.moveTo(at)
	for j := range at.X {
		size, _ := after.violation(j)
		residual = max(residual, size)
	}
	return residual
}
