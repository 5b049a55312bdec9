package hessian

import (
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// A block is the part of the Hessian among some parameters, which belong to a subset of the inputs.
type block struct {
	*design.Subset
	parameters []int
}

// blockOf returns that of all the parameters of some inputs.
func (m *Model) blockOf(inputs []int) block { return block{m.X.Subset(inputs), m.parametersOf(inputs)} }

func (m *Model) wholeBlock() block { return m.blockOf(m.Inputs(nil)) }

// partial reports whether a block lacks some of its inputs' parameters.
func (m *Model) partial(b block) bool { return len(b.parameters) < len(b.Inputs)*m.Outputs }

// gramCost returns the operations that one row adds to a block.
func (m *Model) gramCost(b block) float64 {
	cost := m.byPairsCost(b.Subset)
	if m.byParameters(b) {
		cost = m.byParametersCost(len(b.parameters))
	}
	if m.usesScores() {
		cost += m.PassCost() / 2
	}
	return cost
}

func (m *Model) byParameters(b block) bool {
	return m.Outputs > 1 && (m.partial(b) || 2*m.byParametersCost(len(b.parameters)) < m.byPairsCost(b.Subset) || len(b.Inputs) == 1)
}

// gram returns the lower triangle of a block of the mean loss's Hessian over rows. It reuses memory
// if that is large enough.
func (m *Model) gram(rows *design.Matrix, b block, curvature rowCurvature, memory []float64) (kernel.Matrix, error) {
	size := len(b.parameters)
	h := square(slices.Grow(memory[:0], size*size), size)
	switch {
	case m.byParameters(b):
		return h, m.gramByParameters(h, rows, b, curvature)
	case m.Outputs > 1:
		return h, m.gramByPairs(h, rows, b.Subset, curvature)
	}
	return h, rows.MeanGram(h.Data, b.Subset, func(t *design.Tile, _ []float64) []float64 {
		return ownWeights(t, curvature(t)).Row(0)
	})
}

func square(memory []float64, size int) kernel.Matrix {
	return kernel.Matrix{Data: memory[:size*size], Rows: size, Cols: size, Stride: size}
}

// complete adds the penalty to a block of the loss's Hessian, and fills the upper triangle.
func (m *Model) complete(h kernel.Matrix, b block, mayShift func(input int) bool) {
	if m.Outputs > 1 {
		m.holdShifts(h, b, mayShift)
	}
	if m.partial(b) {
		for place, i := range b.parameters {
			h.Row(place)[place] += m.Penalty.L2[i/m.Outputs]
		}
	} else {
		m.Penalty.AddHessian(h, b.Inputs)
	}
	linalg.MirrorUp(h)
}

func noShift(int) bool { return false }

// Matrix stores both triangles of the Hessian at theta in dst.
func (m *Model) Matrix(dst, theta []float64) error {
	all := m.wholeBlock()
	h, err := m.gram(m.X, all, m.at(theta), dst)
	m.complete(h, all, noShift)
	return err
}
