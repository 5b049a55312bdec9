// Package penalty holds the penalties on a linear model's coefficients.
package penalty

import (
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// A Penalty is a convex function of the coefficients. It states itself as part of a [Sum], which
// is all that the solvers, the proofs and the paths know of it.
type Penalty interface {
	AddTo(*Sum)
}

// A Sum of penalties on the coefficients θ of one output is
//
//	Σ L1[j]·|θ_j| + Σ L2[j]/2·θ_j² + Σ ½·|Rows·θ_B|² over the Blocks B
//
// With several outputs, θ_j is a run of that many numbers, and each is penalised alike.
type Sum struct {
	L1, L2 []float64 // for each input
	Blocks []Block
	// Groups, unless nil, hold every input that has an L1, and change its meaning.
	Groups []Group
	// Fixed, unless nil, marks the inputs whose L2 no path changes. Nor does any change a Block.
	Fixed []bool
}

// New returns the sum of penalties on so many inputs.
func New(inputs int, penalties ...Penalty) Sum {
	s := Sum{L1: make([]float64, inputs), L2: make([]float64, inputs)}
	for _, p := range penalties {
		p.AddTo(&s)
	}
	return s
}

// Scaled returns the sum with its L1 and L2 multiplied.
func (s Sum) Scaled(l1, l2 float64) Sum {
	before := s
	s.L1, s.L2 = make([]float64, len(s.L1)), make([]float64, len(s.L2))
	kernel.Scale(s.L1, l1, before.L1)
	kernel.Scale(s.L2, l2, before.L2)
	for j, fixed := range s.Fixed {
		if fixed {
			s.L2[j] = before.L2[j]
		}
	}
	return s
}

// FixRidge sets the L2 of a run of inputs, and marks it as Fixed.
func (s *Sum) FixRidge(first, count int, l2 float64) {
	if s.Fixed == nil {
		s.Fixed = make([]bool, len(s.L2))
	}
	for j := first; j < first+count; j++ {
		s.L2[j], s.Fixed[j] = l2, true
	}
}

// ScalableL2 returns the L2 of each input, with 0 for those that are Fixed.
func (s Sum) ScalableL2() []float64 {
	scalable := slices.Clone(s.L2)
	kernel.Sub(scalable, scalable, s.Scaled(0, 0).L2)
	return scalable
}

// HasL1 reports whether the sum has kinks.
func (s Sum) HasL1() bool { return kernel.MaxAbs(s.L1) > 0 }

// Covers reports whether an input is penalised at all.
func (s Sum) Covers(input int) bool {
	inBlock := func(b Block) bool { return b.First <= input && input < b.First+b.Size }
	return s.L1[input] > 0 || s.L2[input] > 0 || slices.ContainsFunc(s.Blocks, inBlock)
}

// AddTimes adds the Hessian of the smooth part, times v, to dst.
func (s Sum) AddTimes(dst, v []float64) {
	outputs := len(v) / len(s.L2)
	for j, l2 := range s.L2 {
		for i := j * outputs; i < (j+1)*outputs; i++ {
			dst[i] += l2 * v[i]
		}
	}
	s.AddBlocksTimes(dst, v)
}

// AddBlocksTimes is AddTimes for the blocks alone.
func (s Sum) AddBlocksTimes(dst, v []float64) {
	for _, b := range s.Blocks {
		b.addTimes(dst, v, len(v)/len(s.L2))
	}
}

// Curvature returns the diagonal of that Hessian, for each input.
func (s Sum) Curvature() []float64 {
	diagonal := slices.Clone(s.L2)
	for _, b := range s.Blocks {
		for e, j := range b.Rows.Index {
			diagonal[b.First+int(j)] += b.Rows.Value[e] * b.Rows.Value[e]
		}
	}
	return diagonal
}

// AddHessian adds that Hessian among some inputs, which ascend, to the lower triangle of h.
func (s Sum) AddHessian(h kernel.Matrix, inputs []int) {
	if len(inputs) == 0 {
		return
	}
	for i := range h.Rows {
		h.Row(i)[i] += s.L2[inputs[i/(h.Rows/len(inputs))]]
	}
	for _, b := range s.Blocks {
		b.addHessian(h, inputs)
	}
}
