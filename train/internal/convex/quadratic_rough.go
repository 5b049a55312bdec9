package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// A rough is a preconditioner for a Hessian too large to factor. The head, a few inputs
// that are cheap to correlate, has a Gram matrix. The other inputs
// are taken as independent about their means: levels and word counts are never negative,
// and without the means they would all seem to pull the same way. Each output has means and
// variances of its own, as the rows that curve a class's score lie near that class.
type rough struct {
	*Problem
	mostDense int     // inputs in the head
	damping   float64 // added to the ridge
	temper    float64 // added to the variances outside the head

	totals, squares []float64 // of curvature times each input, and times its square
	head            *design.Subset
	blocks          []block // one, or one for each output

	// These have a row for each output.
	mean    kernel.Matrix // of each input, weighted by curvature
	inverse kernel.Matrix // of each input's variance
	scale   kernel.Matrix // for the head: the shared deviation over the output's own
	mass    []float64     // each output's mean curvature

	byOutput              kernel.Matrix // scratch, like those below
	total, solved, inHead []float64
}

func (r *rough) allocate() {
	inputs, size := r.X.Inputs(), r.size()
	sums := make([]float64, 2*size+r.Outputs)
	r.totals, r.squares, r.mass = sums[:size], sums[size:2*size], sums[2*size:]
	r.mean, r.inverse, r.byOutput = kernel.NewMatrix(r.Outputs, inputs), kernel.NewMatrix(r.Outputs, inputs), kernel.NewMatrix(r.Outputs, inputs)
	r.total, r.solved = make([]float64, inputs), make([]float64, inputs)
}

// cost returns the time of a refresh, in passes over the data.
func (r *rough) cost() float64 { return 2 + r.headCost(len(r.blocks)) }

func (r *rough) refresh(theta []float64) error {
	size := r.size()
	if r.totals == nil {
		r.allocate()
	}
	err := r.X.Mean(r.totals[:cap(r.totals)], 2*r.passCost(), func(t *design.Tile, sums []float64) {
		d := r.ownCurvature(t, theta)
		t.AddMulT(sums, d)
		t.AddSquaresByScore(sums[size:], d)
		for k := range d.Rows {
			sums[2*size+k] += kernel.Sum(d.Row(k))
		}
	})
	if err != nil {
		return err
	}
	if r.temper = r.findTemper(); r.head == nil {
		r.chooseHead()
	}
	if err := r.measureHead(theta); err != nil {
		return err
	}
	r.addPenalty()
	return nil
}

// addPenalty makes the preconditioner from what refresh measured, and the present ridge.
func (r *rough) addPenalty() {
	r.setMoments()
	r.factorHead()
	for i, inverse := range r.inverse.Data {
		r.inverse.Data[i] = inverse / (1 + r.temper*inverse)
	}
}

// damp follows a change in the Hessian's damping, if it is large enough to matter.
func (r *rough) damp(damping float64) {
	const matters = 4
	ridge := slices.Min(r.ridges())
	if ratio := (ridge + damping) / (ridge + r.damping); max(ratio, 1/ratio) > matters {
		r.damping = damping
		r.addPenalty()
	}
}

// findTemper evens out the tail of a wide table. Its rows curve F in few directions, each by about
// inputs/rows times a typical square, and uneven steps would stray into the flat ones.
func (r *rough) findTemper() float64 {
	if r.Spread != nil {
		return 0 // no size is typical
	}
	logs, count := 0.0, 0.0
	for _, square := range r.squares {
		if square > 0 {
			logs, count = logs+math.Log(square), count+1
		}
	}
	return math.Exp(logs/max(count, 1)) * count / float64(r.Outputs*r.X.Count)
}

func (r *rough) setMoments() {
	for k, mass := range r.mass {
		mean, inverse := r.mean.Row(k), r.inverse.Row(k)
		for j := range mean {
			total, square := r.totals[j*r.Outputs+k], r.squares[j*r.Outputs+k]
			mean[j], inverse[j] = total/max(mass, 1e-300), 0
			if variance := max(square-mean[j]*total, 1e-3*square) + r.L2[j] + r.damping; variance > 0 {
				inverse[j] = 1 / variance
			}
		}
	}
}

// solve sets dst to the inverse times v. Several outputs keep a sum of zero for each input.
func (r *rough) solve(dst, v []float64) {
	outputs, split := r.Outputs, r.byOutput
	if outputs == 1 {
		copy(split.Data, v)
		r.solveOutput(0, dst, split.Data)
		return
	}
	for j := range split.Cols {
		values := v[j*outputs:][:outputs]
		mean := kernel.Sum(values) / float64(outputs)
		for k, x := range values {
			split.Data[k*split.Stride+j] = x - mean
		}
	}
	clear(r.total)
	for k := range outputs {
		r.solveOutput(k, r.solved, split.Row(k))
		copy(split.Row(k), r.solved)
		kernel.Axpy(r.total, 1, r.solved)
	}
	for j, total := range r.total {
		values, mean := dst[j*outputs:][:outputs], total/float64(outputs)
		for k := range values {
			values[k] = split.Data[k*split.Stride+j] - mean
		}
	}
}

// solveOutput works in centred coordinates, and overwrites v. An intercept takes up the
// means. Without one they add a matrix of rank one, which Sherman and Morrison's formula inverts.
func (r *rough) solveOutput(k int, dst, v []float64) {
	mean, inverse, mass := r.mean.Row(k), r.inverse.Row(k), r.mass[k]
	pull := v[0]
	if !r.X.Intercept() {
		kernel.Mul(dst, inverse, mean)
		pull = mass * kernel.Dot(dst, v) / (1 + mass*kernel.Dot(dst, mean))
	}
	kernel.Axpy(v, -pull, mean)
	kernel.Mul(dst, v, inverse)
	r.solveHead(k, dst, v)
	if r.X.Intercept() && mass > 0 {
		dst[0] = pull/mass - kernel.Dot(dst[1:], mean[1:])
	}
}
