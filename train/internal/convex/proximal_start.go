package convex

import "github.com/descent/descent/internal/kernel"

// start returns a point to take proximal Newton steps from. A weak lasso on a wide table all but
// interpolates the rows, and is far sooner reached through stronger ones.
func (g *proximal) start(o *objective) ([]float64, error) {
	const direct, fall, most = 60, 0.85, 60 // as multiples of the penalty, and in steps
	start := o.warmStart
	if o.constant() {
		start = o.coldStart // one model serves any distance
	}
	mostlyRidge := kernel.MaxAbs(o.L2)*o.Unit >= 100*kernel.MaxAbs(o.L1)
	if mostlyRidge || o.X.DenseInputs() < max(smallModel, o.X.Count/2) {
		return start()
	}
	top, err := o.zeroingL1()
	if err != nil || top < direct {
		return start()
	}
	var penalties []Penalty
	for multiple := top / 10; multiple > 1 && len(penalties) < most; multiple *= fall {
		penalties = append(penalties, Penalty{multiple, 1})
	}
	w, err := o.newWalk(penalties)
	var theta []float64
	for i := 0; i < len(penalties) && err == nil; i++ {
		theta, err = w.next(i)
	}
	if last, ok := w.proximalGuide(); ok && err == nil {
		g.inherit(last)
	}
	return theta, err
}

// inherit takes over the Hessian and factor of a guide for another L1 penalty.
func (g *proximal) inherit(from *proximal) {
	g.hessian, g.sub.inputs, g.sub.subproblem, g.stale = from.hessian, from.sub.inputs, from.sub.subproblem, from.stale
	g.hessian.Problem = g.Problem
}
