package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// Far from the optimum, a step with an implicit Hessian need only shrink the slopes by the
// factor roughStep, which is expected to take usualProducts.
const roughStep, usualProducts = 0.1, 8

// A proximal guide is the quadratic model of the smooth part of F on a working set, plus
// the L1 penalty as it is. Its step is that of the proximal Newton method.
type proximal struct {
	*Problem
	hessian  quadratic // its head is the working set; it is never factored
	sub      confined
	least    int     // inputs in a working set
	leeway   float64 // the slope that an input outside it may have
	finest   float64 // the most that an implicit Hessian's step need shrink the slopes by
	stale    bool
	thinnest int // the sparsest sample that has not proved too thin
	version  int // counts the Hessians

	// reach limits each score's part in a step, for a loss that is flat in places.
	reach float64
	// aloof keeps a model from being built for a method that is still far from the optimum.
	aloof    float64
	diagonal []float64

	from, move []float64 // the last step, and where it began
}

func newProximal(p *Problem) *proximal {
	g := &proximal{
		Problem: p, hessian: quadratic{Problem: p}, sub: confined{Problem: p, subproblem: &subproblem{data: p.X.Rows()}},
		least:  max(smallModel, min(int(math.Sqrt(p.passCost())), 2*p.X.Count)) / p.Outputs, // where a Hessian costs about a pass
		leeway: 1e-14 * p.Unit, finest: roughStep / 10, stale: true, thinnest: math.MaxInt, reach: math.Inf(1), move: make([]float64, p.size()),
	}
	// A sample tells little of an input that few rows have.
	const common = 1000
	if others := float64(p.X.Inputs() - p.X.DenseInputs()); float64(p.X.Count)*(p.X.Entries-float64(p.X.DenseInputs())) < common*others {
		g.thinnest = 1
	}
	if p.Limits != nil && !math.IsInf(p.Limits.L1, 0) {
		g.sub.prices.l1 = token
	}
	return g
}

// term returns what is not smooth about a step from theta, one of the input's weights.
func (p *Problem) term(input int, theta float64) term {
	lower, upper := p.Limits.bounds(input)
	return term{l1: p.L1[input], kink: -theta, lower: min(lower-theta, 0), upper: max(upper-theta, 0)}
}

func (g *proximal) working() []int { return g.sub.inputs }

// refresh has the next step take a new Hessian. Choosing its inputs needs the gradient.
func (g *proximal) refresh([]float64) error {
	g.stale = true
	g.forget()
	return nil
}

// forget discards the last step, which a change of penalty or model has made wrong.
func (g *proximal) forget() { g.from = g.from[:0] }

// isExact reports whether the model is F itself.
func (g *proximal) isExact() bool {
	return g.constant() && !g.stale && g.hessian.every == 1 && g.sub.implicit == nil && len(g.working()) == g.X.Inputs()
}

func (g *proximal) step(dst, theta, grad []float64) error {
	if !slices.Equal(theta, g.from) {
		if err := g.findStep(theta, grad); err != nil {
			return err
		}
		g.from = append(g.from[:0], theta...)
	}
	copy(dst, g.move)
	return nil
}

func (g *proximal) findStep(theta, grad []float64) error {
	if c := g.takeCensus(theta, grad); g.stale || g.outgrown(c) {
		if far, err := g.stillFar(theta, grad); far || err != nil {
			return err
		}
		if err := g.build(c, theta); err != nil {
			return err
		}
	}
	if err := g.solve(theta, grad); err != nil || g.Limits.OnlyBounds() {
		return err
	}
	// At the new prices other inputs may be worth their cost.
	if c := g.takeCensus(theta, grad); g.outgrown(c) {
		if err := g.build(c, theta); err != nil {
			return err
		}
		return g.solve(theta, grad)
	}
	return nil
}

func (g *proximal) solve(theta, grad []float64) error {
	g.pose(theta, grad)
	return g.keepStep(g.sub.solve(theta))
}

func (g *proximal) keepStep(err error) error {
	clear(g.move)
	for place, j := range g.working() {
		copy(g.move[j*g.Outputs:][:g.Outputs], g.sub.d[place*g.Outputs:])
	}
	return err
}

// stillFar sets the step to what each parameter would do alone, if that is long enough to
// show that a model is not needed yet.
func (g *proximal) stillFar(theta, grad []float64) (bool, error) {
	if g.aloof == 0 || g.size() <= smallModel || !g.Limits.OnlyBounds() {
		return false, nil
	}
	if g.diagonal == nil {
		g.diagonal = make([]float64, g.size())
		if err := g.lossDiagonal(g.diagonal, theta); err != nil {
			return false, err
		}
	}
	for i, curvature := range g.diagonal {
		j := i / g.Outputs
		t := g.term(j, theta[i])
		if g.move[i] = 0; curvature > 0 {
			g.move[i] = t.minimiser(0, grad[i], curvature+g.L2[j])
		}
	}
	return g.relative(g.move, theta) > g.aloof, nil
}

// build takes the Hessian of the inputs that a census calls for, at theta unless the last still serves.
func (g *proximal) build(c census, theta []float64) error {
	q, inputs := &g.hessian, c.mostUrgent(g.workingSize(c))
	if exchanged, err := g.exchange(inputs); exchanged {
		return err
	}
	q.head, q.at, g.stale = g.X.Subset(inputs), append(q.at[:0], theta...), false
	if q.every = min(q.cheapestSample(), g.thinnest); g.constant() && q.cost(1) <= q.cost(q.every)+passesSaved {
		q.every = 1
	}
	if g.version++; g.tooLarge() {
		return g.buildImplicit(theta)
	}
	tried, size := q.every, len(inputs)*g.Outputs
	q.matrix = reshape(q.matrix, size, g.roomFor(size))
	if err := q.sample(theta); err != nil {
		return err
	}
	if q.every < tried {
		g.thinnest = q.every
	}
	g.pinShifts()
	mirror(q.matrix)
	g.sub.inputs, g.sub.implicit, g.sub.accuracy = inputs, nil, 0
	g.sub.face.reset()
	g.sub.resize(q.matrix, q.matrix.Rows)
	return nil
}

// tooLarge reports whether the working set's Hessian costs more than products with it would.
func (g *proximal) tooLarge() bool {
	const alwaysCheap = 256
	q, size := &g.hessian, len(g.hessian.head.Inputs)
	dear := size*g.Outputs > alwaysCheap && q.cost(q.every) > float64(max(usualProducts, g.sub.mostProducts))
	return !g.Limits.hasRows() && (dear && !g.alike(size) || size > g.mostWorking())
}

func (g *proximal) buildImplicit(theta []float64) (err error) {
	q, s := &g.hessian, g.sub.subproblem
	q.every, q.rows, q.matrix = 1, g.X, kernel.Matrix{}
	if s.implicit == nil {
		g.sub.inputs, s.face = upTo(g.X.Inputs()), face{}
		if s.resize(q.matrix, g.size()); g.Limits.OnlyBounds() { // a price can only be found from exact answers
			s.accuracy = roughStep
		}
		if s.implicit, err = g.newImplicit(); err != nil {
			return err
		}
	}
	return s.implicit.refresh(theta)
}

func (g *proximal) widenSample() {
	g.hessian.widenSample()
	g.thinnest = g.hessian.every
}

// pinShifts pins those of the inputs that no wall could give a reason to shift.
func (g *proximal) pinShifts() {
	for place, j := range g.hessian.head.Inputs {
		if t := g.charge(g.sub.prices, j, 0); t.l1 == 0 && math.IsInf(t.lower, 0) && math.IsInf(t.upper, 0) {
			g.hessian.pinShift(place)
		}
	}
}

// pose states the subproblem at theta.
func (g *proximal) pose(theta, grad []float64) {
	s, reach := g.sub.subproblem, g.reach
	if !g.constant() {
		reach = min(reach, 100*g.Unit+10*g.largest(theta))
	}
	for place, j := range g.working() {
		for k := range g.Outputs {
			a, i := place*g.Outputs+k, j*g.Outputs+k
			t := g.term(j, theta[i])
			t.lower, t.upper = max(t.lower, -reach/g.spread(j)), min(t.upper, reach/g.spread(j))
			s.setRidge(a, g.L2[j])
			s.terms[a], s.slope[a], s.noise[a] = t, grad[i], 1e-14*(g.Unit*s.diagonal(a)/g.spread(j)+math.Abs(grad[i]))
		}
	}
}

// prove corrects the slopes by the proximal Newton step, which makes them balance the penalty.
func (g *proximal) prove(theta, grad []float64) (float64, error) {
	q, step := &g.hessian, make([]float64, len(theta))
	if err := g.step(step, theta, grad); err != nil {
		return 0, err
	}
	if g.stale || q.drift(theta) > 0.1 {
		return math.Inf(1), nil // an old Hessian can make any step look short
	}
	d, err := g.correct(q.rows, q.at, theta, grad, step)
	if err == nil && g.sub.accuracy > 0 {
		if err = g.finishStep(d.noise); err == nil {
			d, err = g.correct(q.rows, q.at, theta, grad, g.move)
		}
	}
	if err != nil {
		return 0, err
	}
	return g.compositeGap(d, g.sub.prices, theta)
}

// finishStep takes an inexact step as far as a proof needs, which is until the slopes that
// remain are within the dual point's rounding.
func (g *proximal) finishStep(noise float64) error {
	s := g.sub.subproblem
	for i := range s.noise {
		s.noise[i] = max(s.noise[i]/1e4, noise*g.spread(i/g.Outputs)/2)
	}
	return g.keepStep(s.solveImplicit(0))
}

func (g *proximal) sharpen(theta []float64) (bool, error) {
	q := &g.hessian
	if slices.Equal(theta, q.at) || g.constant() {
		if q.every == 1 && math.IsInf(g.reach, 1) {
			return false, nil
		}
		g.widenSample()
	}
	g.reach, g.aloof = math.Inf(1), 0
	return true, g.refresh(theta)
}
