package convex

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// A rough is a preconditioner for a Hessian too large to factor. The head, a few inputs
// that are cheap to correlate, has one Gram matrix that all outputs share. The other inputs
// are taken as independent about their means: levels and word counts are never negative,
// and without the means they would all seem to pull the same way.
type rough struct {
	*Problem
	head   *design.Subset
	matrix kernel.Matrix
	factor *linalg.Cholesky

	mean    []float64   // of each input outside the head, weighted by curvature
	inverse [][]float64 // for each output, 1/variance of each such input
	mass    []float64   // each output's mean curvature
	average float64     // of the masses, which the Gram matrix has

	column, solved, inHead []float64 // scratch
}

func newRough(p *Problem) *rough {
	inputs := p.X.Inputs()
	r := &rough{Problem: p, mean: make([]float64, inputs), column: make([]float64, inputs), solved: make([]float64, inputs)}
	for range p.Outputs {
		r.inverse = append(r.inverse, make([]float64, inputs))
	}
	return r
}

// cost returns the time of a refresh, in passes over the data.
func (r *rough) cost() float64 {
	return 2 + r.X.GramCost(r.head)/r.passCost()/float64(r.every())
}

func (r *rough) every() int { return max(1, r.X.Count/max(8192, 12*len(r.head.Inputs))) }

func (r *rough) refresh(theta []float64) error {
	inputs, outputs := r.X.Inputs(), r.Outputs
	sums := make([]float64, (outputs+1)*inputs+outputs)
	err := r.X.Mean(sums, 2*r.passCost(), func(t *design.Tile, sums []float64) {
		d, weight := r.curvature(t, theta), t.Scratch()
		for k := range outputs {
			pairWeight(weight, t, d, k, k)
			t.AddSquares(sums[k*inputs:][:inputs], weight)
			sums[(outputs+1)*inputs+k] += kernel.Sum(weight)
		}
		t.AddMulT(sums[outputs*inputs:], sharedWeight(t, d))
	})
	if err != nil {
		return err
	}
	squares := kernel.Matrix{Data: sums, Rows: outputs, Cols: inputs, Stride: inputs}
	r.mass = sums[(outputs+1)*inputs:]
	r.average = max(kernel.Sum(r.mass)/float64(outputs), 1e-300)
	kernel.Scale(r.mean, 1/r.average, sums[outputs*inputs:][:inputs])
	if r.head == nil {
		r.chooseHead(squares.Row(0))
	}
	r.setTail(squares)
	return r.factorHead(theta)
}

// sharedWeight returns each row's weight times its mean curvature over the outputs.
func sharedWeight(t *design.Tile, d kernel.Matrix) kernel.Matrix {
	shared, one := t.ScratchScores(1), t.Scratch()
	clear(shared.Row(0))
	for k := range d.Rows {
		pairWeight(one, t, d, k, k)
		kernel.Axpy(shared.Row(0), 1/float64(d.Rows), one)
	}
	return shared
}

// chooseHead takes the dense inputs and, if rows have few others, the commonest of those.
// Of more dense inputs than can be factored, a part would be no use.
func (r *rough) chooseHead(squares []float64) {
	const commonest, fewEntries = 400, 24
	order, size := upTo(r.X.Inputs()), r.X.DenseInputs()
	switch {
	case size > r.X.Squarable(maxFactored) && r.X.Intercept():
		size = 1
	case size > r.X.Squarable(maxFactored):
		size = 0
	case r.X.Intercept() && r.X.Entries-float64(size) <= fewEntries:
		slices.SortStableFunc(order[size:], func(a, b int) int { return cmp.Compare(squares[b], squares[a]) })
		size = min(size+commonest, len(order))
	}
	slices.Sort(order[:size])
	r.head, r.matrix, r.inHead = r.X.Subset(order[:size]), kernel.NewMatrix(size, size), make([]float64, size)
}

func (r *rough) setTail(squares kernel.Matrix) {
	for j, mean := range r.mean {
		total := 0.0
		for k := range r.Outputs {
			total += squares.Row(k)[j]
		}
		unexplained := 1.0
		if total > 0 {
			unexplained = max(1e-3, 1-mean*mean*r.average*float64(r.Outputs)/total)
		}
		for k, inverse := range r.inverse {
			if variance := squares.Row(k)[j]*unexplained + r.L2[j]; variance > 0 {
				inverse[j] = 1 / variance
			} else {
				inverse[j] = 0
			}
		}
	}
}

// factorHead raises the sample's diagonal to half the true one, in case it missed a rare level.
func (r *rough) factorHead(theta []float64) error {
	if len(r.inHead) == 0 {
		r.factor = linalg.Factor(nil, r.matrix, 0)
		return nil
	}
	rows, err := r.X.Sample(r.every())
	if err != nil {
		return err
	}
	if rows.Count == 0 {
		rows = r.X
	}
	err = rows.MeanGram(r.matrix.Data, r.head, func(t *design.Tile, _ []float64) []float64 {
		return sharedWeight(t, r.curvature(t, theta)).Row(0)
	})
	for place, j := range r.head.Inputs {
		diagonal, variance := &r.matrix.Row(place)[place], 0.0
		for _, inverse := range r.inverse {
			if inverse[j] > 0 {
				variance += 1 / inverse[j] / float64(r.Outputs)
			}
			inverse[j] = 0
		}
		*diagonal, r.mean[j] = max(*diagonal*(1+weakPivot)+r.L2[j], variance/2), 0
	}
	r.factor = linalg.Factor(r.X.Rows().Pool, r.matrix, 0)
	return err
}

// solve sets dst to the inverse times v. Several outputs keep a sum of zero for each input.
func (r *rough) solve(dst, v []float64) {
	if r.Outputs == 1 {
		r.solveOutput(0, r.solved, v)
		copy(dst, r.solved)
		return
	}
	copy(dst, v)
	centreOutputs(dst, r.Outputs)
	for k := range r.Outputs {
		for j := range r.column {
			r.column[j] = dst[j*r.Outputs+k]
		}
		r.solveOutput(k, r.solved, r.column)
		for j, x := range r.solved {
			dst[j*r.Outputs+k] = x
		}
	}
	centreOutputs(dst, r.Outputs)
}

func (r *rough) solveOutput(k int, dst, v []float64) {
	for place, j := range r.head.Inputs {
		r.inHead[place] = v[j]
	}
	r.factor.Solve(r.inHead, r.inHead)

	// The tail is solved in centred coordinates. An intercept takes up their means; without
	// one, the means add a matrix of rank one, which Sherman and Morrison's formula inverts.
	inverse, pull := r.inverse[k], 0.0
	if r.X.Intercept() {
		pull = v[0]
	} else {
		kernel.Mul(dst, inverse, r.mean)
		pull = r.mass[k] * kernel.Dot(dst, v) / (1 + r.mass[k]*kernel.Dot(dst, r.mean))
	}
	copy(dst, v)
	kernel.Axpy(dst, -pull, r.mean)
	kernel.Mul(dst, dst, inverse)

	scale := r.average / max(r.mass[k], r.average/20)
	for place, j := range r.head.Inputs {
		dst[j] = scale * r.inHead[place]
	}
	if r.X.Intercept() {
		dst[0] -= kernel.Dot(dst, r.mean)
	}
}

func centreOutputs(v []float64, outputs int) {
	for ; len(v) > 0; v = v[outputs:] {
		mean := 0.0
		for _, x := range v[:outputs] {
			mean += x / float64(outputs)
		}
		for k := range outputs {
			v[k] -= mean
		}
	}
}
