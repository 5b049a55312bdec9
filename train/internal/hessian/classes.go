package hessian

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// Softmax's Hessian is the mean of (diag(p) − p·pᵀ) ⊗ x·xᵀ. Among whole inputs it is quickest to take a
// Gram matrix for each pair of classes. But a lasso uses few of an input's classes, and the
// intercepts of a thousand classes make half a million pairs. It is then taken parameter by parameter.

// byPairsCost and byParametersCost return the operations that each way takes for a row.
func (m *Model) byPairsCost(s *design.Subset) float64 {
	return float64(m.Outputs*(m.Outputs+1)/2) * m.X.GramCost(s)
}

func (m *Model) byParametersCost(count int) float64 {
	return float64(count) * (float64(count+count/m.Outputs) + 32)
}

// gramByPairs fills the lower triangle of h.
func (m *Model) gramByPairs(h kernel.Matrix, rows *design.Matrix, subset *design.Subset, curvature rowCurvature) error {
	inputs, outputs := len(subset.Inputs), m.Outputs
	blocks, grams := make([]float64, outputs*(outputs+1)/2*inputs*inputs), make([]*design.Gram, rows.Workers())
	eachPair := func(blocks []float64, visit func(block []float64, k, l int)) {
		for k := range outputs {
			for l := range k + 1 {
				visit(blocks[(k*(k+1)/2+l)*inputs*inputs:], k, l)
			}
		}
	}
	err := rows.Mean(blocks, m.byPairsCost(subset), func(t *design.Tile, sums []float64) {
		if grams[t.Worker] == nil {
			grams[t.Worker] = rows.NewGram(t, subset)
		}
		gram, d, weight := grams[t.Worker], curvature(t), t.Scratch()
		eachPair(sums, func(block []float64, k, l int) {
			pairWeight(weight, t, d, k, l)
			gram.Add(block, t, weight)
			gram.Flush(block)
		})
	})
	eachPair(blocks, func(block []float64, k, l int) {
		if k != l {
			kernel.Scale(block[:inputs*inputs], -1, block)
		}
		for a := range inputs {
			for b, v := range block[a*inputs:][:a+1] {
				h.Row(a*outputs + k)[b*outputs+l], h.Row(a*outputs + l)[b*outputs+k] = v, v
			}
		}
	})
	return err
}

// gramByParameters fills the lower triangle of h. Between classes that is minus the Gram matrix of the
// columns x·p. Each class's own block is then taken apart, which keeps the digits of 1 − p.
func (m *Model) gramByParameters(h kernel.Matrix, rows *design.Matrix, b block, curvature rowCurvature) error {
	columnOf, classes := m.placesIn(b), make([][]int, m.Outputs) // the places of each class's parameters
	for place, i := range b.parameters {
		columnOf[place] /= m.Outputs
		classes[i%m.Outputs] = append(classes[i%m.Outputs], place)
	}
	size := h.Rows * h.Rows
	for _, places := range classes {
		size += len(places) * len(places)
	}
	eachClass := func(sums []float64, visit func(k int, places []int, own kernel.Matrix)) {
		sums = sums[h.Rows*h.Rows:]
		for k, places := range classes {
			visit(k, places, square(sums, len(places)))
			sums = sums[len(places)*len(places):]
		}
	}
	all := slices.Grow(h.Data[:0], size)[:size]
	err := rows.Mean(all, m.byParametersCost(h.Rows), func(t *design.Tile, sums []float64) {
		x, p, panel := t.Columns(b.Subset), curvature(t), t.ScratchScores(h.Rows)
		weights, root := ownWeights(t, p), t.Scratch()
		eachClass(sums, func(k int, places []int, own kernel.Matrix) {
			squareRoots(root, weights.Row(k))
			for a, place := range places {
				kernel.Mul(panel.Row(a), x.Row(columnOf[place]), root)
			}
			kernel.AddGram(own, panel.Slice(0, len(places), 0, t.Rows))
		})
		squareRoots(root, t.Weight)
		for k := range p.Rows {
			kernel.Mul(weights.Row(k), p.Row(k), root)
		}
		for place, i := range b.parameters {
			kernel.Mul(panel.Row(place), x.Row(columnOf[place]), weights.Row(i%m.Outputs))
		}
		kernel.AddGram(square(sums, h.Rows), panel)
	})
	kernel.Scale(h.Data, -1, all)
	eachClass(all, func(_ int, places []int, own kernel.Matrix) {
		for a, place := range places {
			for other, entry := range own.Row(a)[:a+1] {
				h.Row(place)[places[other]] = entry
			}
		}
	})
	return err
}

func squareRoots(dst, x []float64) {
	for i, v := range x {
		dst[i] = math.Sqrt(v)
	}
}

// holdShifts curves the lower triangle of h along a shift of all an input's parameters. Softmax is
// blind to that. Unless a kink or a bound gives a reason for one, the gradient never asks for it, so this keeps it still.
func (m *Model) holdShifts(h kernel.Matrix, b block, mayShift func(input int) bool) {
	for from, i := range b.parameters {
		if i%m.Outputs > 0 || mayShift(i/m.Outputs) {
			continue
		}
		to, shift := from+m.Outputs, 0.0
		for a := from; a < to; a++ {
			shift += h.Row(a)[a] / float64(m.Outputs*m.Outputs)
		}
		for a := from; a < to; a++ {
			row := h.Row(a)[from : a+1]
			kernel.Standardize(row, row, -shift, 1)
		}
	}
}
