package optimizers

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// ProximalNewton is the inexact proximal Newton method for a convex f (Lee, Sun and Saunders
// 2014). Each step minimises a quadratic model of f plus an [L1] or [ElasticNet] penalty, within
// a [Box], over a working set of the variables (Johnson and Guestrin 2015).
//
// The model comes from Problem.Curvature, or else as for [Newton]. An old one is kept for as
// long as that is quicker than taking another.
type ProximalNewton struct {
	// Search tries the whole step first. Nil means a search for the weak Wolfe conditions: past a
	// kink the slope may be steep, but that is where the next Hessian will see it.
	Search Search
	// Hessian, if not nil, is an estimate to begin with, such as the last of a run at another penalty.
	Hessian *Hessian
}

// Start implements [Method].
func (m ProximalNewton) Start(r *Run) (Stepper, error) {
	n, err := newProximalNewton(r, m.Search, nil)
	if err != nil {
		return nil, err
	}
	n.hessian, n.age = m.Hessian, 1
	return n, nil
}

type proximalNewton struct {
	run       *Run
	curvature Curvature
	composite *composite
	searcher  Search
	line      *Line // whose direction is the step

	hessian *Hessian
	age     int // the steps taken since the Hessian

	found    bool    // the step is that from the present point
	decrease float64 // that the step predicts
	damping  float64 // added to the Hessian's diagonal
	// accuracy is the subproblem's relative tolerance, and loosest its upper limit.
	accuracy, loosest float64
	residual          float64 // at the last point measured, or 0
	// Of the steps so far: the largest decrease, the last, and the last one's length.
	largest, last, length float64
}

func newProximalNewton(r *Run, search Search, constraints []*augmented) (*proximalNewton, error) {
	if r.problem.composite() && r.separable == nil {
		return nil, errors.New("optimizers: ProximalNewton can honor no Problem.Set but a Box, and no Problem.Prox but L1 or ElasticNet; use Nesterov")
	}
	n := &proximalNewton{run: r, curvature: r.problem.Curvature, composite: newComposite(r, constraints), line: newLine(r), loosest: 0.3}
	if n.searcher = search; search == nil {
		n.searcher = Wolfe{Decrease: 0.01, Curvature: 0.35, weak: true}
	}
	if r.problem.Smoothing != nil {
		n.loosest = 0.1 // the kinks just met would fill all of a looser residual
	}
	if n.curvature == nil {
		n.curvature = givenCurvature{r}
	}
	n.composite.direction, n.line.nonsmooth, n.line.convex = n.line.dir, n.composite, true
	n.restart()
	return n, nil
}

// restart forgets how the steps have gone, as the objective has changed.
func (n *proximalNewton) restart() {
	n.hessian, n.found, n.largest, n.last, n.length, n.damping = nil, false, 0, math.Inf(1), 1, 0
}

func (n *proximalNewton) Step(at *Point) (float64, error) {
	err := n.find(at)
	for err == nil {
		if err = n.search(at); !errors.Is(err, errNoStep) {
			break
		}
		if refined, failure := n.refine(at); refined || failure != nil {
			err = failure
		}
	}
	if err != nil {
		return 0, err
	}
	n.line.commit(at)
	n.found, n.age, n.length = false, n.age+1, n.line.Last
	n.largest, n.last = max(n.largest, n.decrease), n.decrease
	n.damping = n.nextDamping()
	return n.length, nil
}

// nextDamping rises while steps overshoot and falls once they do not (Levenberg 1944; Marquardt 1963).
// Conjugate gradients would spend most of their products on the flat directions that make a step too long.
func (n *proximalNewton) nextDamping() float64 {
	const short, rise, fall, negligible = 0.3, 4, 3, 0.05
	if n.hessian.Matrix != nil || !n.composite.smooth || n.run.problem.Smoothing != nil {
		return 0
	}
	curvature := n.decrease / kernel.Dot(n.line.dir, n.line.dir)
	switch {
	case n.length < short && n.damping > 0:
		return n.damping * min(1/n.length, rise)
	case n.length < short:
		return curvature / n.length
	case n.damping < negligible*curvature:
		return 0
	}
	return n.damping / fall
}

func (n *proximalNewton) search(at *Point) error {
	if !(n.decrease > 0) {
		return errNoStep
	}
	n.line.Guess = 1
	return n.line.follow(at, n.searcher)
}

// find sets the step from a point, with the old Hessian if that still serves.
func (n *proximalNewton) find(at *Point) error {
	if n.found {
		return nil
	}
	n.composite.moveTo(at)
	lastResidual := n.residual
	n.residual *= n.accuracy // about what the last step left of it
	n.found, n.accuracy = true, n.loosest
	if n.largest > 0 { // solving more exactly as the steps shrink makes convergence superlinear
		n.accuracy = min(max(math.Pow(n.last/n.largest, 0.2), 1e-4), n.accuracy)
		if n.residual > 0 && n.composite.smooth { // but no step need go far past the tolerance
			n.accuracy = max(n.accuracy, min(0.2*n.run.tol/n.residual, n.loosest))
		}
	}
	if n.keepsHessian() {
		if err := n.solve(); err != nil {
			return err
		}
		rate := math.Sqrt(n.decrease / n.last)
		arrived := rate < 0.5 && rate*lastResidual < n.run.tol && lastResidual > 0
		if arrived || rate <= min(0.1*(1+n.hessian.Cost), 0.5) || math.IsInf(n.hessian.Cost, 1) {
			return nil
		}
	}
	fresh := n.age == 1 && n.damping == 0 && n.last < 1e-3*n.largest
	if err := n.renew(at); err != nil {
		return err
	}
	// So near, a true Hessian would have done better. A step by products is only rough, and so may do less.
	if fresh && (n.decrease > n.last && n.length == 1 || n.decrease > n.last/16 && n.hessian.Matrix != nil) {
		n.curvature.Refine()
	}
	return nil
}

// keepsHessian reports whether the last Hessian is worth trying again.
func (n *proximalNewton) keepsHessian() bool {
	h := n.hessian
	if h == nil || n.composite.outgrows(h.Variables) {
		return false
	}
	return math.IsInf(h.Cost, 1) || h.Cost > 0 && h.Matrix != nil && n.length >= 1
}

func (n *proximalNewton) renew(at *Point) (err error) {
	var outdated *factored
	if n.hessian != nil {
		outdated = cmp.Or(n.hessian.factored, n.hessian.outdated)
	}
	n.hessian, err = n.curvature.Hessian(at.X, n.composite.workingSet(n.curvature.CheapSize()), n.length)
	if err != nil {
		return err
	}
	n.hessian.outdated = outdated
	n.age = 0
	return n.solve()
}

// refine finds the step again: from a new Hessian, then exactly, from a better one, and at last damped.
func (n *proximalNewton) refine(at *Point) (bool, error) {
	switch {
	case n.age > 0 && !math.IsInf(n.hessian.Cost, 1) || n.age > 0 && n.composite.violatesBeyond(n.hessian.Variables):
		return true, n.renew(at)
	case n.accuracy > 0:
		n.accuracy = 0
		return true, n.solve()
	case n.curvature.Refine():
		return true, n.renew(at)
	case n.damping == 0 && n.lacksCurvature(at):
		n.damping = norm2(n.composite.slope) / n.run.reach(norm2(at.X))
		return n.damping > 0, n.solve()
	}
	return false, nil
}

// lacksCurvature reports whether f slopes where it is all but straight. The step is then far too
// long to search along, or leaves that variable out.
func (n *proximalNewton) lacksCurvature(at *Point) bool {
	q := n.composite.pose(n.hessian)
	for j := range q.d {
		if slope := q.steepest(j); slope*slope > 1e6*q.ownCurvature(j)*math.Abs(at.F()) {
			return true
		}
	}
	return false
}

func (n *proximalNewton) solve() error {
	q := n.composite.pose(n.hessian)
	if n.damping > 0 {
		diagonal := slices.Repeat([]float64{n.damping}, len(q.d))
		kernel.Axpy(diagonal[:len(q.diagonal)], 1, q.diagonal)
		q.diagonal = diagonal
	}
	if err := q.solve(n.accuracy); err != nil {
		return err
	}
	clear(n.line.dir)
	for place, d := range q.d {
		n.line.dir[variableAt(n.hessian.Variables, place)] = d
	}
	n.decrease = n.composite.predictedDecrease()
	if !kernel.Finite(n.decrease) {
		clear(n.line.dir)
		n.decrease = 0
	}
	return nil
}

func variableAt(variables []int, place int) int {
	if variables == nil {
		return place
	}
	return variables[place]
}

// certify shows Problem.Certify the step from at, where the objective is f.
func (n *proximalNewton) certify(at *Point, f, distance float64) (residual, gap float64, err error) {
	if err := n.find(at); err != nil {
		return 0, 0, err
	}
	s := &NewtonStep{X: at.X, Grad: at.Grad, Step: n.line.dir, F: f, Distance: distance}
	describe := func() {
		s.Decrease = n.decrease
		n.composite.describeMultipliers(s)
	}
	s.Refine = func() (bool, error) {
		defer describe()
		return n.refine(at)
	}
	describe()
	return n.run.problem.Certify(s)
}

// measure implements selfMeasuring, if the problem has a test of its own.
func (n *proximalNewton) measure(it *iterate) (measured bool, err error) {
	if n.run.problem.Certify == nil {
		return false, nil
	}
	it.residual, it.gap, err = n.certify(&it.Point, it.F(), 0)
	n.residual = it.residual
	return true, err
}
