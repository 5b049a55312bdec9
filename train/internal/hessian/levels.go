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

// factorLevels is a structure.
func (e *Estimator) factorLevels() (func([]float64, []bool) (optimizers.Operator, error), error) {
	first, levels := e.X.LargestFactor()
	others := e.otherInputs()
	g, err := e.gram(e.X, others, e.curvature, nil)
	if err != nil {
		return nil, err
	}
	e.complete(g, others, noShift)
	cross, err := e.crossLevels(first, levels, e.curvature)
	ridge := e.Penalty.Curvature()

	return func(diagonal []float64, free []bool) (optimizers.Operator, error) {
		const shift = 1e-13 // of the diagonal, as the complement is a difference
		own := func(j int, loss float64) float64 {
			if free != nil && !free[j] {
				return 0
			}
			if diagonal != nil {
				loss += diagonal[j]
			}
			return loss * (1 + shift)
		}
		// scaled is D^(−½)·C.
		scales, scaled, complement := make([]float64, levels), kernel.NewMatrix(levels, g.Rows), kernel.NewMatrix(g.Rows, g.Rows)
		for l := range scales {
			if d := own(first+l, cross.Row(l)[g.Rows]+ridge[first+l]); d > 0 {
				scales[l] = 1 / math.Sqrt(d)
			}
			kernel.Scale(scaled.Row(l), scales[l], cross.Row(l))
		}
		kernel.AddTMul(complement, scaled, scaled)
		for place, j := range others.Inputs {
			row := complement.Row(place)
			explained := row[place]
			kernel.Sub(row, g.Row(place), row)
			row[place] = own(j, g.Row(place)[place]) - explained // which leaves out one that is not free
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
	}, err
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
