package optimizers

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// AugmentedLagrangian is the method of multipliers for a convex problem, with semismooth Newton
// steps inside (Li, Sun and Toh 2018). It adds to [ProximalNewton] the kinks of Problem.Smoothing,
// and Problem.Constraints that are [Inside] a [Halfspace], [Polytope], [Ball] or [L1Ball].
//
// Each iteration minimises a smoothed objective, and then updates the multipliers. They settle at a
// finite ρ, so the answer is that of the problem itself. ConstraintTol is relative to the size
// of a constraint's terms.
type AugmentedLagrangian struct {
	// Search is as for [ProximalNewton].
	Search Search
	// Multipliers, if not nil, are estimates to begin with: those of the last [NewtonStep] of a run
	// with the same constraints.
	Multipliers []float64
}

const (
	roundSteps = 100 // Newton steps between two updates of the multipliers, at most
	longRound  = 20
	mostRounds = 200
	// A constraint's ρ starts at firstRho times the curvature that it works against, and in a long
	// round is kept below maxRho.
	// Steps along a ball leave it, so a stiff one would keep them short.
	firstRho, maxRho, maxBallRho = 1e2, 1e8, 1e3
)

// Start implements [Method].
func (a AugmentedLagrangian) Start(r *Run) (Stepper, error) {
	for _, constraint := range r.problem.Constraints {
		if _, err := constraint.bind(r); err != nil {
			return nil, err
		}
	}
	terms, err := augmentedTerms(r)
	if err != nil {
		return nil, err
	}
	for k := range min(len(terms), len(a.Multipliers)) {
		terms[k].estimate = terms[k].allowed(a.Multipliers[k])
	}
	m := &methodOfMultipliers{run: r, terms: terms, smoothing: r.problem.Smoothing, distance: math.Inf(1)}
	inner := *r
	if m.smoothing != nil {
		inner.problem.Func, inner.problem.Grad, inner.problem.Eval, inner.differencer = nil, nil, m.smoothing.Eval, nil
	}
	m.at = inner.NewPoint()
	m.newton, err = newProximalNewton(&inner, a.Search, terms)
	return m, err
}

type methodOfMultipliers struct {
	run       *Run
	terms     []*augmented
	smoothing Smoothing // may be nil
	newton    *proximalNewton
	at        *Point // evaluated on the smoothed function

	// Of the last round:
	steps              int
	solved             bool
	distance, previous float64 // the kinks', and that of the round before
	idle               int     // rounds in a row that took no step
}

func (m *methodOfMultipliers) Noisy() {}

func (m *methodOfMultipliers) Step(at *Point) (_ float64, err error) {
	inner := m.newton.run
	inner.evaluations, inner.gradients, inner.startF = 0, 0, m.run.startF
	defer func() {
		m.run.evaluations, m.run.gradients = m.run.evaluations+inner.evaluations, m.run.gradients+inner.gradients
	}()
	switch {
	case m.run.iteration >= mostRounds || m.idle > 12:
		return 0, m.exhausted()
	case m.steps == 0 && !m.solved:
		err = m.begin(at)
	default:
		err = m.update()
	}
	if err == nil {
		err = m.minimise()
	}
	if err != nil {
		return 0, err
	}
	copy(at.X, m.at.X)
	if m.smoothing == nil {
		at.set(m.at)
		return 1, nil
	}
	return 1, m.run.Evaluate(at)
}

// exhausted tells constraints that contradict each other from rounding.
func (m *methodOfMultipliers) exhausted() error {
	if slices.ContainsFunc(m.terms, func(a *augmented) bool { return a.violation() > 1e-7 }) {
		return fmt.Errorf("%w: no move brings the constraints closer to holding", ErrInfeasible)
	}
	return fmt.Errorf("%w: the multipliers have stopped improving", ErrStalled)
}

// begin gives each constraint a ρ that outweighs f's curvature. Without an estimate of its multiplier
// the answer may be far away, with any of the variables free.
func (m *methodOfMultipliers) begin(at *Point) error {
	n := m.newton
	copy(m.at.X, at.X)
	if err := n.run.Evaluate(m.at); err != nil || m.terms == nil {
		return err
	}
	n.composite.moveTo(m.at)
	h, err := n.curvature.Hessian(m.at.X, n.composite.workingSet(n.curvature.CheapSize()), 1)
	if err != nil {
		return err
	}
	for _, a := range m.terms {
		near := a.estimate != 0
		a.rho, a.lastResidual = firstRho/nonzero(a.inverseCurvature(m.curvatures(h, near), !near)), math.Inf(1)
	}
	return nil
}

// curvatures returns each variable's own, which is +Inf for those that cannot move.
func (m *methodOfMultipliers) curvatures(h *Hessian, onlyFree bool) func(j int) float64 {
	c := m.newton.composite
	q, all := c.pose(h), slices.Repeat([]float64{math.Inf(1)}, len(c.x))
	for place := range q.d {
		if !onlyFree || !q.atBreakpoint(place) {
			all[variableAt(h.Variables, place)] = q.ownCurvature(place)
		}
	}
	return func(j int) float64 { return all[j] }
}

// update moves the multipliers, and raises ρ wherever they are settling slowly. A round that
// was left unsolved only goes on.
func (m *methodOfMultipliers) update() error {
	if !m.solved {
		return nil
	}
	for _, a := range m.terms {
		residual := a.residual()
		// While the kinks move, a constraint cannot settle much further than they have.
		if residual > a.lastResidual/20 && residual > max(4*epsilon, min(m.distance, 1)/10)*a.size {
			a.rho *= 100
		}
		a.estimate, a.lastResidual = a.multiplier, residual
	}
	m.newton.restart()
	if m.smoothing == nil {
		return nil
	}
	growth := 1.0
	if !(m.distance < m.previous/10) {
		growth = min(max(24/float64(m.steps), 2.5), 20) // a stiffer problem is harder
	}
	return cmp.Or(m.smoothing.Update(m.at.X, growth), m.newton.run.Evaluate(m.at))
}

// lowerRho lowers any ρ that may be what keeps the steps short, and reports whether there was one.
func (m *methodOfMultipliers) lowerRho() (changed bool) {
	for _, a := range m.terms {
		limit := maxRho
		if a.power == 2 {
			limit = maxBallRho
		}
		if limit /= a.inverseCurvature(m.curvatures(m.newton.hessian, true), false); a.rho > 10*limit && a.binds() {
			a.rho, changed = max(limit, a.rho/1e4), true
		}
	}
	return changed
}

// minimise takes Newton steps until what is left to gain is small beside what the next update
// will change (Rockafellar 1976).
func (m *methodOfMultipliers) minimise() error {
	n := m.newton
	m.previous, m.solved = m.distance, true
	for m.steps = 0; m.steps < roundSteps; m.steps++ {
		if m.steps > longRound && m.steps%4 == 0 && m.lowerRho() {
			n.found = false
		}
		if err := n.find(m.at); err != nil {
			return err
		}
		infeasibility, err := m.infeasibility()
		if err != nil {
			return err
		}
		if m.distance <= m.run.tol && m.smoothing != nil {
			infeasibility = 0 // a proof may be near, and needs the exact minimum
		}
		if m.steps > 0 && (n.decrease <= infeasibility/30+m.negligible() || m.roundingDecides()) {
			m.idle = 0
			return nil
		}
		if _, err = n.Step(m.at); errors.Is(err, errNoStep) {
			m.idle++
			return nil
		} else if err != nil {
			return err
		}
	}
	m.solved = false
	return nil
}

// negligible returns a decrease that leaves the point well within the tolerance. With a matrix the
// steps converge quadratically, so twice the digits cost little more.
func (m *methodOfMultipliers) negligible() float64 {
	share := 1e-4 * m.run.tol * m.run.tol
	if m.newton.hessian.Matrix != nil {
		share = min(share, math.Pow(m.run.tol, 4))
	}
	return max(share, 1e-22) * math.Abs(m.at.F())
}

// roundingDecides reports whether the steps have stopped shrinking because they are lost in the
// last digits of F or of x.
func (m *methodOfMultipliers) roundingDecides() bool {
	n := m.newton
	lostInF := n.decrease <= epsilon*math.Abs(m.run.startF)
	lostInX := kernel.MaxAbs(n.line.move) <= 64*epsilon*kernel.MaxAbs(m.at.X)
	long := m.steps > longRound
	return n.decrease >= n.last && (lostInF && (n.length == 1 || long) || lostInX && (lostInF || long))
}

func (m *methodOfMultipliers) infeasibility() (infeasibility float64, err error) {
	if m.distance = 0; m.smoothing != nil {
		infeasibility, m.distance, err = m.smoothing.Infeasibility(m.at.X)
	}
	for _, a := range m.terms {
		infeasibility += a.rho * a.residual() * a.residual()
	}
	return infeasibility, err
}

// measure implements selfMeasuring.
func (m *methodOfMultipliers) measure(it *iterate) (measured bool, err error) {
	it.residual, it.gap, it.shortfall = 1, math.Inf(1), shortfall{}
	clear(it.multipliers)
	for _, a := range m.terms {
		a.moveTo(it.X)
		it.violation, it.unmet = max(it.violation, math.Abs(a.allowed(a.excess))), max(it.unmet, a.violation())
		it.multipliers[a.owner] = math.Hypot(it.multipliers[a.owner], a.multiplier*a.normalLength(it.X))
	}
	if m.steps == 0 && !m.solved {
		return true, nil
	}
	m.newton.composite.moveTo(m.at)
	if m.run.problem.Certify != nil {
		it.residual, it.gap, err = m.newton.certify(m.at, it.F(), m.distance)
		return true, err
	}
	if err := m.newton.find(m.at); err != nil {
		return true, err
	}
	it.residual = max(m.distance, m.newton.composite.residualAfterStep(m.at))
	for _, a := range m.terms {
		it.unmet = max(it.unmet, a.residual()/nonzero(a.size))
	}
	return true, nil
}

// normalLength returns that of the level's gradient in the variables that are not at a kink.
func (a *augmented) normalLength(x []float64) float64 {
	normal := slices.Clone(a.normal)
	for j := range normal {
		if a.power == 1 && x[j] == 0 {
			normal[j] = 0
		}
	}
	return math.Sqrt(kernel.Dot(normal, normal))
}
