package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// The rounded F is piecewise quadratic, so Newton's method with a line search lands on its
// minimum once the right rows bend. Until then the Hessian is often singular. Damping it in
// proportion to the gradient bounds the step, and vanishes at the minimum.

const mostSteps = 50

type newton struct {
	slope, step, damping, scratch []float64
	radius                        float64 // the most that the scores may move where nothing bends
	unsolved                      float64 // the relative step that is thought to remain

	factoring bool // once conjugate gradients have proved dearer
	matrix    kernel.Matrix
}

func newNewton(m *multipliers) newton {
	vector := func() []float64 { return make([]float64, m.size()) }
	return newton{slope: vector(), step: vector(), damping: vector(), scratch: vector(), radius: m.width}
}

// minimizeRounded goes as near the rounded problem's minimum as the anchors deserve, and
// returns the number of steps. f is about the value of F.
func (m *multipliers) minimizeRounded(f float64) (steps int, err error) {
	steepness := m.measureSlope()
	m.unsolved = math.Inf(1)
	for steps = 1; steps < mostSteps; steps++ {
		if steepness == 0 {
			m.unsolved = 0
			break
		}
		if m.onlyInterceptLacks(f) {
			return steps, m.balance()
		}
		if err := m.findStep(steepness); err != nil {
			return steps, err
		}
		m.strongest = max(m.strongest, m.loss.pull)
		gain, length := -kernel.Dot(m.slope, m.step), m.length(m.step)
		damped := steepness/m.radius*length*length > gain/5
		share, err := m.takeStep()
		if err != nil {
			return steps, err
		}
		m.adaptRadius(share, length)
		before := steepness
		steepness = m.measureSlope()
		left := min(1, steepness/before)
		m.unsolved = m.share(m.largest(m.step)) * left
		if m.distance() > m.tol {
			// What is left to gain should be small beside what moving the anchors will.
			if !damped && gain*left*left <= (m.loss.give*m.loss.strain+m.strain)/100 {
				break
			}
		} else if m.provable(f) || m.unsolved == 0 && left > 0.5 {
			break
		}
	}
	return steps, nil
}

// length returns about how far a step moves the scores.
func (m *multipliers) length(step []float64) float64 {
	kernel.Mul(m.scratch, step, m.reach)
	return math.Sqrt(kernel.Dot(m.scratch, m.scratch))
}

func (m *multipliers) adaptRadius(share, length float64) {
	switch {
	case share == 1:
		m.radius = min(4*m.radius, 1e6*max(m.Unit, m.loss.size))
	case share < 0.5:
		m.radius = min(m.radius, max(30*share*length, m.radius/1000))
	}
}

// measureSlope updates the rounded F's gradient, and returns its length per unit of score.
func (m *multipliers) measureSlope() float64 {
	copy(m.scratch, m.base)
	kernel.Axpy(m.scratch, 1, m.shift)
	copy(m.slope, m.loss.grad)
	m.complete(m.slope, m.scratch)
	sum := 0.0
	for j, reach := range m.reach {
		if m.still[j] {
			m.slope[j] = 0
		}
		sum += m.slope[j] * m.slope[j] / (reach * reach)
	}
	return math.Sqrt(sum)
}

// provable reports whether the gradient is small enough for a proof.
func (m *multipliers) provable(f float64) bool {
	d := dual{residual: m.slope, noise: 1e-13 * m.loss.pull}
	gap := m.objective.gap(d)
	return gap == 0 || m.unsolved <= m.tol && gap <= m.allowedGap(m.base, f)/4
}

// onlyInterceptLacks reports whether conjugate gradients have done enough for a proof, but for
// the intercept, whose slope must vanish.
func (m *multipliers) onlyInterceptLacks(f float64) bool {
	if m.factoring || !m.X.Intercept() || m.loss.bending == 0 || m.unsolved > m.tol || m.distance() > m.tol {
		return false
	}
	slope := m.slope[0]
	m.slope[0] = 0
	provable := m.provable(f)
	m.slope[0] = slope
	return provable
}

// balance takes the Newton step of the intercept alone.
func (m *multipliers) balance() error {
	clear(m.step)
	m.step[0] = -m.slope[0] / (m.loss.bending * m.loss.stiffness())
	_, err := m.takeStep()
	return err
}

// takeStep moves to the lowest point along the step, and returns the share of it taken.
func (m *multipliers) takeStep() (float64, error) {
	if err := m.loss.aim(m.step); err != nil {
		return 0, err
	}
	share, err := m.search()
	if err != nil {
		return 0, err
	}
	kernel.Axpy(m.shift, share, m.step)
	m.pullTerms(m.shift)
	return share, m.loss.advance(share)
}

// search finds where the slope along the step is about zero. The slope rises piecewise
// linearly, so Newton's method is exact from the right piece, and bisection finds that piece.
func (m *multipliers) search() (float64, error) {
	const trials, accuracy = 40, 1e-2
	first, fromTerms, ridge := kernel.Dot(m.slope, m.step), kernel.Dot(m.forces.grad, m.step), 0.0
	for j, v := range m.step {
		ridge += m.L2[j] * v * v
	}
	low, high, share := 0.0, 1.0, 1.0
	for range trials {
		rise, curvature, err := m.loss.along(share)
		if err != nil {
			return 0, err
		}
		copy(m.scratch, m.shift)
		kernel.Axpy(m.scratch, share, m.step)
		m.pullTerms(m.scratch)
		slope := first + rise + share*ridge + (kernel.Dot(m.forces.grad, m.step) - fromTerms)
		if math.Abs(slope) <= -accuracy*first || share == 1 && slope < 0 {
			return share, nil
		}
		if slope < 0 {
			low = share
		} else {
			high = share
		}
		clear(m.scratch)
		m.addTimes(m.scratch, m.step)
		if share -= slope / (curvature + ridge + kernel.Dot(m.scratch, m.step)); !(share > low && share < high) {
			share = math.Sqrt(max(low, high/16) * high)
		}
	}
	return low, nil
}
