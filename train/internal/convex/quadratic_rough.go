package convex

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// A rough is a preconditioner for a Hessian too large to factor. The head, a few inputs
// that are cheap to correlate, has one Gram matrix that all outputs share. The other inputs
// are taken as independent about their means: levels and word counts are never negative,
// and without the means they would all seem to pull the same way. Each output has means and
// variances of its own, as the rows that curve a class's score lie near that class.
type rough struct {
	*Problem
	mostDense int // inputs in the head

	head   *design.Subset
	matrix kernel.Matrix
	factor *linalg.Cholesky

	// These have a row for each output.
	mean    kernel.Matrix // of each input, weighted by curvature
	inverse kernel.Matrix // of each input's variance
	scale   kernel.Matrix // for the head: the shared deviation over the output's own
	mass    []float64     // each output's mean curvature

	byOutput              kernel.Matrix // scratch, like those below
	total, solved, inHead []float64
}

func newRough(p *Problem, mostDense int) *rough {
	inputs := p.X.Inputs()
	return &rough{
		Problem: p, mostDense: mostDense,
		mean: kernel.NewMatrix(p.Outputs, inputs), inverse: kernel.NewMatrix(p.Outputs, inputs),
		byOutput: kernel.NewMatrix(p.Outputs, inputs), total: make([]float64, inputs), solved: make([]float64, inputs),
	}
}

// cost returns the time of a refresh, in passes over the data.
func (r *rough) cost() float64 {
	return 2 + r.X.GramCost(r.head)/r.passCost()/float64(r.every())
}

func (r *rough) every() int { return max(1, r.X.Count/max(8192, 12*len(r.head.Inputs))) }

func (r *rough) refresh(theta []float64) error {
	size := r.size()
	sums := make([]float64, 2*size+r.Outputs)
	err := r.X.Mean(sums, 2*r.passCost(), func(t *design.Tile, sums []float64) {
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
	r.mass = slices.Clone(sums[2*size:])
	if r.head == nil {
		r.chooseHead(sums[size:])
	}
	r.setMoments(sums, sums[size:])
	err = r.factorHead(theta)
	r.temper(sums[size : 2*size])
	return err
}

// temper evens out the tail of a wide table. Its rows curve F in few directions, each by about
// inputs/rows times a typical square, and uneven steps would stray into the flat ones.
func (r *rough) temper(squares []float64) {
	if r.Spread != nil {
		return // no size is typical
	}
	logs, count := 0.0, 0.0
	for _, square := range squares {
		if square > 0 {
			logs, count = logs+math.Log(square), count+1
		}
	}
	level := math.Exp(logs/max(count, 1)) * count / float64(r.Outputs*r.X.Count)
	for i, inverse := range r.inverse.Data {
		r.inverse.Data[i] = inverse / (1 + level*inverse)
	}
}

// chooseHead takes the dense inputs and, if rows have few others, the commonest of those.
// Of more dense inputs than can be factored, a part would be no use.
func (r *rough) chooseHead(squares []float64) {
	const commonest, fewEntries = 400, 24
	order, size := upTo(r.X.Inputs()), r.X.DenseInputs()
	switch {
	case size > r.mostDense && r.X.Intercept():
		size = 1
	case size > r.mostDense:
		size = 0
	case r.X.Intercept() && r.X.Entries-float64(size) <= fewEntries:
		for j := range r.total {
			r.total[j] = kernel.Sum(squares[j*r.Outputs:][:r.Outputs])
		}
		slices.SortStableFunc(order[size:], func(a, b int) int { return cmp.Compare(r.total[b], r.total[a]) })
		size = min(size+commonest, len(order))
	}
	slices.Sort(order[:size])
	r.head, r.matrix, r.inHead = r.X.Subset(order[:size]), kernel.NewMatrix(size, size), make([]float64, size)
	r.scale = kernel.NewMatrix(r.Outputs, size)
}

// setMoments takes the sums of curvature times each input, and times its square.
func (r *rough) setMoments(totals, squares []float64) {
	for k, mass := range r.mass {
		mean, inverse := r.mean.Row(k), r.inverse.Row(k)
		for j := range mean {
			total, square := totals[j*r.Outputs+k], squares[j*r.Outputs+k]
			mean[j], inverse[j] = total/max(mass, 1e-300), 0
			if variance := max(square-mean[j]*total, 1e-3*square) + r.L2[j]; variance > 0 {
				inverse[j] = 1 / variance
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
		d := r.ownCurvature(t, theta)
		for k := 1; k < d.Rows; k++ {
			kernel.Axpy(d.Row(0), 1, d.Row(k))
		}
		kernel.Scale(d.Row(0), 1/float64(d.Rows), d.Row(0))
		return d.Row(0)
	})
	// Scales that differ by output tilt the directions in which the matrix is all but
	// singular, so it must not be trusted along them.
	damping := 0.0
	if r.Outputs > 1 {
		damping = 0.003
	}
	for place, j := range r.head.Inputs {
		diagonal, variance := &r.matrix.Row(place)[place], r.shareVariance(place, j)
		*diagonal = max(*diagonal*(1+weakPivot)+r.L2[j], variance/2) + damping*variance
	}
	r.factor = linalg.Factor(r.X.Rows().Pool, r.matrix, 0)
	return err
}

// shareVariance moves input j to its place in the head, and returns its mean variance.
func (r *rough) shareVariance(place, j int) (variance float64) {
	for k := range r.Outputs {
		if inverse := r.inverse.Row(k)[j]; inverse > 0 {
			variance += 1 / inverse / float64(r.Outputs)
		}
	}
	for k := range r.Outputs {
		r.scale.Row(k)[place], r.inverse.Row(k)[j] = math.Sqrt(variance*r.inverse.Row(k)[j]), 0
		if !r.X.Intercept() {
			r.mean.Row(k)[j] = 0
		}
	}
	return variance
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
	for place, j := range r.head.Inputs {
		r.inHead[place] = v[j]
	}
	kernel.Mul(r.inHead, r.inHead, r.scale.Row(k))
	r.factor.Solve(r.inHead, r.inHead)
	kernel.Mul(r.inHead, r.inHead, r.scale.Row(k))
	for place, j := range r.head.Inputs {
		dst[j] = r.inHead[place]
	}
	if r.X.Intercept() && mass > 0 {
		dst[0] = pull/mass - kernel.Dot(dst[1:], mean[1:])
	}
}
