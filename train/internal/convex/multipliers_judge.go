package convex

import (
	"math"
	"sync"

	"github.com/descent/descent/optimizers"
)

// distance returns how far the rows and terms with curvature are from their kinks, as a
// share of the largest coefficient. The coefficients can be further off than the scores.
func (m *multipliers) distance() float64 {
	const amplification = 10
	r := m.loss
	miss := r.give * math.Sqrt(r.strain/max(r.bending, 1/float64(m.X.Count)))
	return m.share(amplification * max(miss, m.miss))
}

// share returns a change in the scores beside the largest coefficient, less what rounding explains.
func (m *multipliers) share(change float64) float64 {
	var largest, all float64
	for j, v := range m.base {
		size := math.Abs(v+m.shift[j]) * m.spread(j)
		if all += size; j > 0 || !m.X.Intercept() {
			largest = max(largest, size)
		}
	}
	// Unit is a poor floor alone, as one outlier can make it huge.
	return max(0, change-4*epsilon*(all+m.measured)) / max(largest, 1e-3*min(m.Unit, all), epsilon*m.Unit)
}

// judge sets the residual, and once that is small the gap. theta is feasible.
func (m *multipliers) judge(theta []float64, f, distance float64) error {
	if m.gap = f; f <= m.allowedGap(theta, 0) { // no ramp is negative
		m.residual = 0
		return nil
	}
	m.gap = math.Inf(1)
	if m.residual = distance; m.residual > m.tol {
		return nil
	}
	d, err := m.loss.certify(theta)
	if err != nil {
		return err
	}
	m.complete(d.residual, theta)
	for _, t := range m.terms {
		d.slack += t.slack(theta, d.residual)
	}
	m.subgradient = d.residual
	gap := m.objective.gap(d)
	m.gap = gap + 4*epsilon*math.Abs(f)
	m.residual = min(1, max(m.residual, m.tol*gap/m.allowedGap(theta, f)))
	return nil
}

// complete turns the loss's gradient into F's, at the present duals.
func (m *multipliers) complete(grad, theta []float64) {
	for j, v := range theta {
		grad[j] += m.L2[j]*v + m.forces.grad[j]
	}
}

// allowedGap adds to the tolerance what the scores' last places cost. At a kink that is of
// first order.
func (m *multipliers) allowedGap(theta []float64, f float64) float64 {
	score := m.Unit
	for j, v := range theta {
		score += math.Abs(v) * m.reach[j]
	}
	r, blur := m.loss, 16*epsilon*score
	slope := r.high - r.low
	if r.softness > 0 {
		slope = min(slope, blur/r.softness)
	}
	return m.tol*gapShare*math.Abs(f) + blur*slope
}

// judgeByFloor has a named method's run judged by its distance from a proven lower bound, as
// a kink leaves no Hessian to judge by. The bound is found when it is first needed.
func (p *plan) judgeByFloor() {
	o, j := p.objective, p.judge
	floor := sync.OnceValue(func() float64 {
		const tol, iterations = 1e-6, 100
		start, err := o.nearest(make([]float64, o.size()))
		if _, ok := rampOf(o.Loss); !ok || err != nil {
			return math.Inf(-1)
		}
		r, _ := choose(o, tol).minimize(start, optimizers.Options{Tol: tol, MaxIter: iterations})
		return r.F - r.Gap
	})
	p.problem.Residual = func(_, _ []float64, f float64) (float64, error) {
		if j.gap = max(0, f-floor()) + 4*epsilon*math.Abs(f); !(j.gap < math.Inf(1)) {
			j.gap = math.Inf(1)
			return 1, nil
		}
		return j.gap / (gapShare*math.Abs(f) + math.SmallestNonzeroFloat64), nil
	}
}
