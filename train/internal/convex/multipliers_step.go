package convex

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// maxDamped is the most inputs whose Newton system is factored. Kinks leave conjugate gradients
// a harder one than a smooth loss does.
const maxDamped = 2 * maxFactored

// findStep solves the damped Newton system.
func (m *multipliers) findStep(steepness float64) error {
	for j, reach := range m.reach {
		m.damping[j] = m.L2[j] + steepness/m.radius*reach*reach
	}
	if !m.factoring || len(m.subset.Inputs) > m.X.Squarable(maxDamped) {
		if solved, err := m.iterateStep(); solved || err != nil {
			return err
		}
		m.factoring = true
	}
	return m.factorStep()
}

func (m *multipliers) factorStep() error {
	inputs := m.subset.Inputs
	if m.matrix.Rows != len(inputs) {
		m.matrix = kernel.NewMatrix(len(inputs), len(inputs))
	}
	if err := m.loss.hessian(m.matrix, m.subset, m.grams); err != nil {
		return err
	}
	step := m.scratch[:len(inputs)]
	for a, j := range inputs {
		row := m.matrix.Row(a)[:a+1]
		for _, o := range m.outer {
			for b := range row {
				row[b] += o[j] * o[inputs[b]]
			}
		}
		// The small share keeps rounding from deciding the step along dependent columns.
		row[a], step[a] = (row[a]+m.damping[j]+m.diagonal[j])*(1+1e-13), -m.slope[j]
	}
	linalg.Factor(m.X.Rows().Pool, m.matrix, epsilon).Solve(step, step)
	clear(m.step)
	for a, j := range inputs {
		m.step[j] = step[a]
	}
	return nil
}

// iterateStep tries conjugate gradients, for as long as they cost less than a factor.
func (m *multipliers) iterateStep() (solved bool, err error) {
	const fewest, most = 10, 1000
	size, rows := float64(len(m.subset.Inputs)), float64(m.X.Count)
	pass := rows * (10 + m.passCost()*min(1, 4*m.loss.bending))
	factor := rows*m.loss.bending*m.hessianCost(m.subset) + size*size*(size/2+100)
	budget := most
	if size <= float64(m.X.Squarable(maxDamped)) {
		if budget = min(most, int(factor/pass)); budget < fewest {
			return false, nil
		}
	}
	inverse, own, product := m.scratch, slices.Clone(m.damping), make([]float64, m.size())
	if err := m.loss.prepare(inverse); err != nil {
		return false, err
	}
	kernel.Axpy(own, 1, m.diagonal)
	// Scaling rare inputs up to the others would scatter the eigenvalues that only the ridge holds.
	level := kernel.Sum(inverse) / float64(len(inverse))
	for j, curvature := range inverse {
		if inverse[j] = 1 / (curvature + level + own[j]); m.still[j] {
			inverse[j] = 0
		}
	}
	times := func(dst, v []float64) error {
		err := m.loss.times(dst, v)
		kernel.Mul(product, own, v)
		kernel.Axpy(dst, 1, product)
		m.addOuterTimes(dst, v)
		return err
	}
	precondition := func(dst, v []float64) error {
		kernel.Mul(dst, v, inverse)
		return nil
	}
	solved, err = conjugateGradients(m.step, m.slope, times, precondition, budget, 1e-2)
	return solved || size > float64(m.X.Squarable(maxDamped)), err
}
