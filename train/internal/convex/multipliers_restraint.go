package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// A restraint is a part of F besides the loss and the ridge. Like the loss, it has duals, and is
// rounded off about their anchors.
type restraint interface {
	// settle anchors the duals where they are. From now on the term is rounded over about
	// the given width of the scores, and shifts count from theta.
	settle(theta []float64, width float64)
	// pull updates the duals for a shift, and adds the term's part to f.
	pull(f *forces, shift []float64)
	// snap puts each parameter that the term holds at a value exactly on it.
	snap(theta []float64)
	// slack returns the term's part of the gap at a feasible theta. It may pay for part of
	// the residual, and clear that.
	slack(theta, residual []float64) float64
}

// forces sums up the terms at one point. Their Hessian is diag(diagonal) + Σ o·oᵀ over outer.
type forces struct {
	grad, diagonal []float64
	outer          [][]float64
	strain         float64 // Σ give·(dual − anchor)²
	miss           float64 // the furthest that a term with curvature is from its kink, in scores
}

func newForces(size int) forces {
	return forces{grad: make([]float64, size), diagonal: make([]float64, size)}
}

func (f *forces) reset() {
	clear(f.grad)
	clear(f.diagonal)
	f.outer, f.strain, f.miss = f.outer[:0], 0, 0
}

// addTimes adds the Hessian times v to dst.
func (f *forces) addTimes(dst, v []float64) {
	for j, d := range f.diagonal {
		dst[j] += d * v[j]
	}
	f.addOuterTimes(dst, v)
}

func (f *forces) addOuterTimes(dst, v []float64) {
	for _, o := range f.outer {
		kernel.Axpy(dst, kernel.Dot(o, v), o)
	}
}

// A pin is a kink in one number r of the parameters: the max of u·r over u from low to high.
// An L1 penalty has finite levels, and a constraint an infinite one.
type pin struct {
	ramp
	force float64 // a typical size of the dual
	reach float64 // the change in the scores that a unit of r makes

	base, give, anchor, dual float64
}

func (p *pin) settle(r, width float64) {
	if constraint := math.IsInf(p.high-p.low, 0); constraint && p.dual*r > 0 {
		p.force *= stiffening(r, p.base, p.dual, p.anchor)
	}
	p.base, p.anchor, p.give = r, p.dual, width/(p.reach*p.force)
}

// stiffening returns the factor for a constraint's force. One that is missed by as much as before
// its anchor last moved has a dual with far to go, as when it ties tiny units to large ones.
func stiffening(miss, before, dual, anchor float64) float64 {
	if math.Abs(miss-before) < 0.1*math.Abs(miss) && math.Abs(dual-anchor) > 1e-3*math.Abs(dual) {
		return 30
	}
	return 1
}

// pull updates the dual for a shift of r, and returns the curvature.
func (p *pin) pull(f *forces, shift float64) float64 {
	p.dual = p.clamp(p.anchor + (p.base+shift)/p.give)
	away := math.Abs(p.dual - p.anchor)
	f.strain += p.give * away * away
	f.miss = max(f.miss, p.give*away*p.reach)
	if p.dual == p.low || p.dual == p.high {
		return 0
	}
	return 1 / p.give
}

// slack takes a constraint to hold, so that rounding beyond it does not cost +Inf.
func (p *pin) slack(r float64) float64 {
	level := p.high
	if r < 0 {
		level = p.low
	}
	if math.IsInf(level, 0) {
		return math.Abs(p.dual * r)
	}
	return (level - p.dual) * r
}

// A stop is a pin on one parameter at a value: its L1 penalty at zero, or one of its bounds.
type stop struct {
	pin
	input int
	at    float64
}

type stops []stop

func (all stops) settle(theta []float64, width float64) {
	for k := range all {
		all[k].settle(theta[all[k].input]-all[k].at, width)
	}
}

func (all stops) pull(f *forces, shift []float64) {
	for k := range all {
		s := &all[k]
		f.diagonal[s.input] += s.pull(f, shift[s.input])
		f.grad[s.input] += s.dual
	}
}

// slack lets a stop that its parameter rests on take any dual between its levels.
func (all stops) slack(theta, residual []float64) (sum float64) {
	for k := range all {
		s := &all[k]
		if theta[s.input] != s.at {
			sum += s.slack(theta[s.input] - s.at)
		} else {
			needed := s.dual - residual[s.input]
			residual[s.input] = s.clamp(needed) - needed
		}
	}
	return sum
}

func (all stops) snap(theta []float64) {
	for k := range all {
		if s := &all[k]; s.dual != s.low && s.dual != s.high {
			theta[s.input] = s.at
		}
	}
}

// lassoStops returns the L1 penalty's kinks. reach is each input's root mean square.
func (p *Problem) lassoStops(reach []float64) (all stops) {
	for j, l1 := range p.L1 {
		if l1 > 0 {
			all = append(all, stop{pin: pin{ramp: ramp{low: -l1, high: l1}, force: 10 * l1, reach: reach[j]}, input: j})
		}
	}
	return all
}
