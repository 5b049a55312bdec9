package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// findStep solves the damped Newton system.
func (m *multipliers) findStep(steepness float64) error {
	for j, reach := range m.reach {
		m.damping[j] = m.L2[j] + steepness/m.radius*reach*reach
	}
	if m.all == nil {
		if solved, err := m.iterateStep(); solved || err != nil {
			return err
		}
		m.all, m.grams = m.X.Subset(upTo(m.size())), make([]*design.Gram, m.X.Workers())
		m.matrix = kernel.NewMatrix(m.size(), m.size())
	}
	return m.factorStep()
}

func (m *multipliers) factorStep() error {
	if err := m.loss.hessian(m.matrix, m.all, m.grams); err != nil {
		return err
	}
	for j := range m.step {
		row := m.matrix.Row(j)[:j+1]
		for _, o := range m.outer {
			kernel.Axpy(row, o[j], o)
		}
		// The small share keeps rounding from deciding the step along dependent columns.
		row[j] = (row[j] + m.damping[j] + m.diagonal[j]) * (1 + 1e-13)
	}
	for _, d := range m.dependences {
		m.matrix.Row(d.Redundant)[d.Redundant] = 0
	}
	kernel.Scale(m.step, -1, m.slope)
	linalg.Factor(m.X.Rows().Pool, m.matrix, epsilon).Solve(m.step, m.step)
	return nil
}

// iterateStep tries conjugate gradients, for as long as they cost less than a factor.
func (m *multipliers) iterateStep() (solved bool, err error) {
	const fewest, most, mostFactored = 10, 1000, 2 * maxFactored
	size, rows := float64(m.size()), float64(m.X.Count)
	product := rows * (10 + m.passCost()*min(1, 4*m.loss.bending))
	factor := rows*m.loss.bending*m.Problem.hessianCost(m.X.Subset(upTo(m.size()))) + size*size*(size/2+100)
	budget := most
	if m.size() <= mostFactored {
		if budget = min(most, int(factor/product)); budget < fewest {
			return false, nil
		}
	}
	diagonal := m.scratch
	if err := m.loss.prepare(diagonal); err != nil {
		return false, err
	}
	// Scaling rare inputs up to the others would scatter the eigenvalues that only the ridge holds.
	level := kernel.Sum(diagonal) / size
	for j := range diagonal {
		diagonal[j] += level + m.damping[j] + m.diagonal[j]
	}
	for _, d := range m.dependences {
		diagonal[d.Redundant] = math.Inf(1)
	}
	times := func(dst, v []float64) error {
		err := m.loss.times(dst, v)
		m.addTimes(dst, v)
		for j, d := range m.damping {
			dst[j] += d * v[j]
		}
		return err
	}
	precondition := func(dst, v []float64) error {
		for j, d := range diagonal {
			dst[j] = v[j] / d
		}
		return nil
	}
	solved, err = conjugateGradients(m.step, m.slope, times, precondition, budget, 1e-2)
	return solved || m.size() > mostFactored, err
}
