package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// coupledHessian is lossHessian for several outputs.
func (p *Problem) coupledHessian(h kernel.Matrix, rows *design.Matrix, subset *design.Subset, theta []float64) error {
	inputs, outputs := len(subset.Inputs), p.Outputs
	blocks := make([]float64, p.pairs()*inputs*inputs) // one Gram matrix for each pair of outputs
	add, pairStep, cellStep := addByPair(rows, subset), inputs*inputs, 1
	dense, _ := slices.BinarySearch(subset.Inputs, rows.DenseInputs())
	if others := rows.Entries - float64(rows.DenseInputs()); dense < inputs && float64(dense) <= 3*others && outputs <= fewOutputs {
		add, pairStep, cellStep = p.addAllPairs(rows, subset), 1, p.pairs()
	}
	err := rows.Mean(blocks, p.hessianCost(subset), func(t *design.Tile, sums []float64) { add(sums, t, p.curvature(t, theta)) })
	interleave(h, blocks, outputs, pairStep, cellStep)
	return err
}

// With up to fewOutputs, a tile's weights for all their pairs fit in cache.
const fewOutputs = 32

// A pairAdder adds a tile's Gram matrix for each pair of outputs, from their probabilities d.
type pairAdder func(sums []float64, t *design.Tile, d kernel.Matrix)

// addByPair suits dense inputs, and lays the matrices one after another.
func addByPair(rows *design.Matrix, subset *design.Subset) pairAdder {
	grams, size := make([]*design.Gram, rows.Workers()), len(subset.Inputs)*len(subset.Inputs)
	return func(sums []float64, t *design.Tile, d kernel.Matrix) {
		if grams[t.Worker] == nil {
			grams[t.Worker] = rows.NewGram(subset)
		}
		gram, weight := grams[t.Worker], t.Scratch()
		eachPair(d.Rows, func(pair, k, l int) {
			pairWeight(weight, t, d, k, l)
			gram.Add(sums[pair*size:], t, weight)
			gram.Flush(sums[pair*size:])
		})
	}
}

// addAllPairs suits the others, and interleaves the matrices.
func (p *Problem) addAllPairs(rows *design.Matrix, subset *design.Subset) pairAdder {
	grams := slices.Repeat([]design.Grams{{Subset: subset}}, rows.Workers())
	return func(sums []float64, t *design.Tile, d kernel.Matrix) {
		weights := t.ScratchScores(p.pairs())
		eachPair(d.Rows, func(pair, k, l int) { pairWeight(weights.Row(pair), t, d, k, l) })
		grams[t.Worker].Add(sums, t, weights)
	}
}

func eachPair(outputs int, visit func(pair, k, l int)) {
	for k := range outputs {
		for l := range k + 1 {
			visit(k*(k+1)/2+l, k, l)
		}
	}
}

// With up to fewInputs, a Gram matrix for each pair of outputs is too small to be quick.
const fewInputs = 8

// narrowHessian is lossHessian for several outputs and a few dense inputs. With u = x ⊗ p
// for the probabilities p, a row's Hessian is x·xᵀ ⊗ diag(p) − u·uᵀ.
func (p *Problem) narrowHessian(h kernel.Matrix, rows *design.Matrix, inputs []int, theta []float64) error {
	outputs, size := p.Outputs, h.Rows
	err := rows.Mean(h.Data[:size*size], p.passCost()+float64(size*size), func(t *design.Tile, sums []float64) {
		d, x, u, root := p.curvature(t, theta), t.ScratchScores(len(inputs)), t.ScratchScores(size), t.Scratch()
		for i, w := range t.Weight {
			root[i] = math.Sqrt(w)
		}
		for a, j := range inputs {
			kernel.Mul(x.Row(a), t.Dense().Row(j), root)
			for k := range outputs {
				row := a*outputs + k
				kernel.Mul(u.Row(row), x.Row(a), d.Row(k))
				for b := range a + 1 {
					sums[row*size+b*outputs+k] -= kernel.Dot(u.Row(row), x.Row(b))
				}
			}
		}
		kernel.AddGram(kernel.Matrix{Data: sums, Rows: size, Cols: size, Stride: size}, u)
	})
	kernel.Scale(h.Data, -1, h.Data)
	return err
}

// interleave arranges the Gram matrices of all pairs of outputs into one Hessian.
func interleave(h kernel.Matrix, blocks []float64, outputs, pairStep, cellStep int) {
	inputs := h.Rows / outputs
	eachPair(outputs, func(pair, k, l int) {
		sign := -1.0
		if k == l {
			sign = 1
		}
		for a := range inputs {
			for b := range a + 1 {
				v := sign * blocks[pair*pairStep+(a*inputs+b)*cellStep]
				h.Row(a*outputs + k)[b*outputs+l], h.Row(a*outputs + l)[b*outputs+k] = v, v
			}
		}
	})
}
