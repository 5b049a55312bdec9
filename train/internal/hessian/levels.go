package hessian

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/optimizers"
)

// No row has two levels of one column, so their block of the Hessian is a diagonal D. Eliminating
// it leaves the Schur complement G − Cᵀ·D⁻¹·C among the other inputs, at a cost in proportion to the levels.

// levelsCost returns the passes that this takes for the column with the most levels, or +Inf.
func (e *Estimator) levelsCost() float64 {
	_, levels := e.X.LargestFactor()
	others := e.X.Inputs() - levels
	most := e.X.Squarable(MostFactored)
	if levels == 0 || e.Outputs > 1 || others > most || levels*others > most*most {
		return math.Inf(1)
	}
	const passes = 5 // for C, and for the products that check the factor
	operations := e.gramCost(e.otherInputs())*float64(e.X.Count) + float64(levels*others*(2*others+50)) + factorCost(others)
	return passes + operations/e.passOperations()
}

func (m *Model) otherInputs() block {
	first, levels := m.X.LargestFactor()
	return m.blockOf(m.Inputs(func(j int) bool { return j < first || j >= first+levels }))
}

// A levelSplit is the loss's Hessian in those blocks.
type levelSplit struct {
	first, levels int // the column's inputs
	others        block
	g             kernel.Matrix // both triangles, among the others
	cross         kernel.Matrix // C, with D as a last column
}

func (m *Model) splitByLevels(curvature rowCurvature) (s levelSplit, err error) {
	s.first, s.levels = m.X.LargestFactor()
	s.others = m.otherInputs()
	if s.g, err = m.gram(m.X, s.others, curvature, nil); err != nil {
		return s, err
	}
	linalg.MirrorUp(s.g)
	s.cross, err = m.crossLevels(s.first, s.levels, curvature)
	return s, err
}

// own returns a level's entry of D.
func (s *levelSplit) own(level int) float64 { return s.cross.Row(level)[s.g.Rows] }

// eliminate returns D^(−½), D^(−½)·C and the complement, for the D that pivot gives. A level without a positive one is left out.
func (s *levelSplit) eliminate(pivot func(level int) float64) (scales []float64, scaled, complement kernel.Matrix) {
	scales, scaled, complement = make([]float64, s.levels), kernel.NewMatrix(s.levels, s.g.Rows), kernel.NewMatrix(s.g.Rows, s.g.Rows)
	for l := range scales {
		if d := pivot(l); d > 0 {
			scales[l] = 1 / math.Sqrt(d)
		}
		kernel.Scale(scaled.Row(l), scales[l], s.cross.Row(l))
	}
	kernel.AddTMul(complement, scaled, scaled)
	kernel.Sub(complement.Data, s.g.Data, complement.Data)
	return scales, scaled, complement
}

// factorLevels is a structure.
func (e *Estimator) factorLevels() (func([]float64, []bool) (optimizers.Operator, error), error) {
	s, err := e.splitByLevels(e.curvature)
	if err != nil {
		return nil, err
	}
	first, levels, others, ridge := s.first, s.levels, s.others, e.Penalty.Curvature()
	e.complete(s.g, others, noShift)

	return func(diagonal []float64, free []bool) (optimizers.Operator, error) {
		const shift = 1e-13 // of the diagonal, as the complement is a difference
		pivot := func(j int, own float64) float64 {
			if free != nil && !free[j] {
				return 0
			}
			if diagonal != nil {
				own += diagonal[j]
			}
			return own * (1 + shift)
		}
		scales, scaled, complement := s.eliminate(func(l int) float64 { return pivot(first+l, s.own(l)+ridge[first+l]) })
		for place, j := range others.Inputs {
			own := s.g.Row(place)[place]
			complement.Row(place)[place] += pivot(j, own) - own // which leaves out one that is not free
		}
		factor := linalg.Factor(e.X.Rows().Pool, complement, 0)
		return func(dst, v []float64) error {
			rest, solved := gather(v, others.Inputs), dst[first:][:levels]
			kernel.Mul(solved, v[first:], scales)
			for l, x := range solved {
				kernel.Axpy(rest, -x, scaled.Row(l))
			}
			factor.Solve(rest, rest)
			for l := range solved {
				solved[l] = (solved[l] - kernel.Dot(rest, scaled.Row(l))) * scales[l]
			}
			for place, j := range others.Inputs {
				dst[j] = rest[place]
			}
			return nil
		}, nil
	}, nil
}

// crossLevels returns C, with D as a last column.
func (m *Model) crossLevels(first, levels int, curvature rowCurvature) (kernel.Matrix, error) {
	width := m.X.Inputs() - levels + 1
	cross := kernel.NewMatrix(levels, width)
	return cross, m.X.Mean(cross.Data, 3*m.PassCost(), func(t *design.Tile, sums []float64) {
		dense, entries := t.Dense(), t.Entries()
		for i, weight := range ownWeights(t, curvature(t)).Row(0) {
			from, to := entries.Start[i], entries.Start[i+1]
			for at := from; at < to && weight > 0; at++ {
				level, value := int(entries.Index[at])-first, entries.Value[at]
				if level < 0 || level >= levels {
					continue
				}
				row := sums[level*width:][:width]
				row[width-1] += weight * value * value
				for j := range dense.Rows {
					row[j] += weight * value * dense.Data[j*dense.Stride+i]
				}
				for other := from; other < to; other++ {
					if j := int(entries.Index[other]); j < first {
						row[j] += weight * value * entries.Value[other]
					} else if other != at {
						row[j-levels] += weight * value * entries.Value[other]
					}
				}
			}
		}
	})
}
