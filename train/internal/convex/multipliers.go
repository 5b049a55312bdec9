package convex

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// multipliers is the method of multipliers, for ramp losses. Each iteration minimises F with
// its kinks rounded off, then moves the anchors to the duals and narrows the rounding. The
// duals settle on those of F itself at a finite width, so the answer is not an approximation,
// and being feasible they prove the gap.
type multipliers struct {
	*objective
	loss  *rounded
	stops stops
	terms []restraint
	tol   float64

	width  float64   // of the rounding, in scores
	missed float64   // the last iteration's distance
	reach  []float64 // each input's root mean square
	base   []float64 // the point where the anchors were last moved
	shift  []float64 // the way gone since
	// The width when the residuals were last found afresh, and the largest mean dual since.
	measured, strongest float64

	forces
	newton
	moving
	ascent *ascent // while it is used in Newton's place

	dependences []Dependence // whose redundant inputs stay where they start

	subgradient   []float64 // that the last proof found
	gap, residual float64   // at the last iterate
}

// byMultipliers plans the method. It judges itself, so the plan's guide serves only a named
// method that is run in its place.
func byMultipliers(o *objective, shape ramp, tol float64) plan {
	p, m := newPlan(o, newGuide(&o.Problem), tol), &multipliers{objective: o, tol: tol, gap: math.Inf(1), residual: 1}
	p.name, p.method, p.start = "multipliers", multiplierMethod{m, shape}, o.coldStart
	p.problem = optimizers.Problem{
		Eval: p.eval, Prox: p.penalty(),
		Residual: func([]float64, []float64, float64) (float64, error) { return m.residual, nil },
		Gap:      func([]float64, []float64, float64) (float64, error) { return m.gap, nil },
	}
	return p
}

type multiplierMethod struct {
	*multipliers
	shape ramp
}

func (m multiplierMethod) Start(run *optimizers.Run) (optimizers.Stepper, error) {
	return optimizers.StepFunc(func(at *optimizers.Point) (float64, error) {
		if m.loss == nil {
			if err := m.begin(m.shape, at.X); err != nil {
				return 0, err
			}
		}
		return 1, m.iterate(run, at)
	}), nil
}

func (m *multipliers) begin(shape ramp, theta []float64) (err error) {
	if m.loss, err = newRounded(&m.Problem, shape); err != nil {
		return err
	}
	size := m.size()
	m.forces = newForces(size)
	m.base, m.shift, m.reach = slices.Clone(theta), make([]float64, size), make([]float64, size)
	err = m.X.Mean(m.reach, m.passCost(), func(t *design.Tile, sums []float64) { t.AddSquares(sums, t.Weight) })
	if err = cmp.Or(err, m.loss.begin(theta)); err != nil {
		return err
	}
	for j, square := range m.reach {
		m.reach[j] = cmp.Or(math.Sqrt(square), 1)
	}
	m.stops = m.lassoStops(m.reach)
	m.restrain(min(shape.high-shape.low, cmp.Or(m.loss.size, m.Unit)/shape.softness) / 10)
	m.terms = append(m.terms, m.stops)
	// A start with every row at its kink has no duals yet, and needs room to find them.
	if m.width = 2 * m.loss.size; m.width < 1e-6*m.Unit {
		m.width = m.Unit
	}
	m.measured, m.newton = m.width, newNewton(m)
	plain := len(m.stops) == 0 && m.Limits == nil
	if plain && slices.Contains(m.L2[min(1, size-1):], 0) {
		if m.dependences, err = m.plainDependences(); err != nil {
			return err
		}
	}
	still := make([]bool, size)
	for _, d := range m.dependences {
		still[d.Redundant] = true
	}
	m.setStill(still)
	if m.screens() { // which needs a gradient
		return m.settle()
	}
	if plain && m.suitsAscent() {
		clear(m.base[m.size()-len(m.ridges()):]) // which suits duals of zero
		if m.ascent, err = m.newAscent(m.reach); err == nil {
			err = m.loss.begin(m.base)
		}
	}
	return err
}

func (m *multipliers) iterate(run *optimizers.Run, at *optimizers.Point) error {
	improve := m.descend
	if m.ascent != nil {
		improve = m.ascend
	}
	distance, err := improve(at.F())
	if err != nil {
		return err
	}
	copy(at.X, m.base)
	for _, t := range m.terms {
		t.snap(at.X)
	}
	if err := cmp.Or(m.feasible(at.X), run.Evaluate(at)); err != nil {
		return err
	}
	return m.judge(at.X, at.F(), distance)
}

// descend solves one rounded problem, and returns the relative distance that seems to remain.
func (m *multipliers) descend(f float64) (float64, error) {
	if m.width < epsilon*epsilon*m.Unit {
		return 0, fmt.Errorf("%w: rounding decides the duals", optimizers.ErrStalled)
	}
	complete, err := true, error(nil)
	if m.screens() {
		complete, err = m.screen()
	}
	if err := cmp.Or(err, m.settle()); err != nil {
		return 0, err
	}
	steps, err := m.minimizeRounded(f)
	kernel.Axpy(m.base, 1, m.shift)
	clear(m.shift)
	distance := m.distance()
	// A narrower problem is harder, so one that is unsolved or gains quickly keeps its width.
	if complete && steps < mostSteps && distance >= m.missed/5 {
		m.narrow(steps)
	}
	m.missed = distance
	return max(distance, m.unsolved), err
}

// settle starts the next rounded problem.
func (m *multipliers) settle() error {
	r := m.loss
	// Long early steps have cost the residuals their last digits, and large duals the gradient.
	if m.width < m.measured/1e5 || r.pull < m.strongest/30 {
		if err := r.begin(m.base); err != nil {
			return err
		}
		m.measured, m.strongest = m.width, r.pull
	}
	if err := r.moveAnchors(); err != nil {
		return err
	}
	r.give = max(0, m.width/m.span()-r.softness)
	for _, t := range m.terms {
		t.settle(m.base, m.width)
	}
	clear(m.shift)
	m.pullTerms(m.shift)
	return r.advance(0)
}

// span returns the range of duals that the width is to cover. Where the rows can all be fitted,
// a weak ridge keeps their duals far from the levels.
func (m *multipliers) span() float64 {
	r, used := m.loss, math.Inf(1)
	if ridge := slices.Min(m.L2[min(1, m.size()-1):]); r.pull > 0 && r.bending > 0 {
		used = r.pull / r.bending
	} else if ridge > 0 && m.X.Count < m.size() {
		used = r.size * ridge * float64(m.X.Count) / kernel.Dot(m.reach, m.reach)
	}
	if r.softness > 0 || !(used > 0) {
		return r.high - r.low
	}
	return min(r.high-r.low, 10*used)
}

func (m *multipliers) pullTerms(shift []float64) {
	m.forces.reset()
	for _, t := range m.terms {
		t.pull(&m.forces, shift)
	}
}

// narrow shrinks the width, the faster the easier the last problem was.
func (m *multipliers) narrow(steps int) {
	factor := max(2, 8/float64(steps))
	m.width = min(m.width/factor, cmp.Or(2*m.loss.size, m.width))
}
