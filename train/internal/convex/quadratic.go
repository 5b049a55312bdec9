package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// Up to maxFactored parameters have their whole Hessian factored. More have a rough one.
const maxFactored = 2048

// A quadratic is a factored estimate of the Hessian of the smooth part of F.
type quadratic struct {
	*Problem
	every int            // one block in every is sampled
	rows  *design.Matrix // the sample
	at    []float64      // where the Hessian was taken; nil before the first time

	head    *design.Subset // the inputs that may move
	matrix  kernel.Matrix
	factor  *linalg.Cholesky
	weak    *weak     // the columns that the factor leaves out, if there are any
	rough   *rough    // replaces those if there are too many parameters
	shifts  []float64 // for each input of the head, what pinShift added
	scratch []float64
	version int // counts the refreshes
	// Once a fit has spent so many passes, a rough Hessian gives way to the whole, if that has a head.
	patience, spent float64
}

func newQuadratic(p *Problem) *quadratic {
	q, most := &quadratic{Problem: p, every: 1}, p.X.Squarable(maxFactored)
	if p.size() > most {
		q.rough = &rough{Problem: p, mostDense: most}
		return q
	}
	q.head = p.allInputs()
	q.head.Single = p.Outputs == 1 && p.singleSuffices(p.X.Inputs())
	q.every = q.cheapestSample()
	return q
}

// economical begins with a rough Hessian if that is likely to reach tol before the whole one has
// paid for itself. Only the whole one can cope with inputs that have next to no ridge.
func (p *Problem) economical(tol float64) *quadratic {
	const small, lastResort = 512, 2 * maxFactored
	passes, hessians := 50.0, 5.0 // what a rough fit usually takes, and a whole one
	weak := func(ridge float64) bool { return ridge*p.X.Weight < 0.1 }
	q := newQuadratic(p)
	switch coarse := p.coarseSuffices(); {
	case !q.whole():
		if coarse && p.size() <= p.X.Squarable(lastResort) {
			q.head = p.allInputs()
			q.patience = hessians * q.cost(1)
		}
		return q
	case coarse && p.constant():
		passes, hessians = 10+6/math.Sqrt(slices.Min(p.ridges())), 1
	case coarse && tol >= pathTol:
		passes, hessians = 3, 1
	case coarse && p.X.Count < 2*p.size(): // such rows are fitted closely, and their curvature keeps changing
		passes = 10
	case p.constant() || p.size() <= small || slices.ContainsFunc(p.ridges(), weak):
		return q
	}
	if cost := q.cost(q.every); cost > passes {
		q.patience, q.every = hessians*cost, 1
		q.rough = &rough{Problem: p, mostDense: p.size() / 2} // a larger head would cost about what the whole does
	}
	return q
}

// followRidge carries a preconditioner over to the next penalty of a path.
func (q *quadratic) followRidge() {
	const unavoidable = 4 // passes for each penalty, which a better Hessian would not save
	if q.spent = max(0, q.spent-unavoidable); !q.whole() {
		q.rough.addPenalty()
	}
}

// singleSuffices reports whether a Gram matrix of the first inputs is large enough to gain from
// float32, and has a ridge well above that rounding. A logistic loss keeps its entries below 1.
func (p *Problem) singleSuffices(inputs int) bool {
	const many, ridge = 200, 1e-5
	standardized := p.Spread == nil && p.X.Intercept() && inputs <= p.X.DenseInputs()
	return p.Loss.Traits().Family == "logistic" && p.curvedEverywhere() && standardized && inputs >= many && slices.Min(p.ridges()) >= ridge
}

// whole reports whether the Hessian is factored, rather than rough.
func (q *quadratic) whole() bool { return q.rough == nil }

// cheapestSample weighs the cost of a Hessian against the passes that it saves.
func (q *quadratic) cheapestSample() int {
	const digits = 14 // ln of the error's fall, in a typical fit
	best, lowest := 1, math.Inf(1)
	for every := 1; every == 1 || q.samplingError(every) < 0.45 && q.X.Count/every >= 4096; every *= 2 {
		if cost := 2*q.cost(every) + digits/-math.Log(max(q.samplingError(every), 0.01)); cost < lowest {
			best, lowest = every, cost
		}
	}
	return best
}

// samplingError returns the relative error of a sampled Hessian, which is also the factor
// by which a step with it shrinks the distance to the optimum.
func (q *quadratic) samplingError(every int) float64 {
	return math.Sqrt(float64(len(q.head.Inputs)*q.Outputs*(every-1)) / float64(q.X.Count))
}

// cost returns the time of a refresh, in passes over the data.
func (q *quadratic) cost(every int) float64 {
	size, rows := float64(len(q.head.Inputs)*q.Outputs), float64(q.X.Count)
	return (q.hessianCost(q.head)*rows/float64(every) + size*size*size/2) / (q.passCost() * rows)
}

// refresh takes the Hessian at theta.
func (q *quadratic) refresh(theta []float64) error {
	if !q.whole() {
		q.at = append(q.at[:0], theta...)
		return q.rough.refresh(theta)
	}
	for ; ; q.widenSample() {
		if err := q.sample(theta); err != nil {
			return err
		}
		if err := q.factorise(theta); err != nil || q.every == 1 || q.dependent() == 0 {
			return err
		}
	}
}

// sample sets the matrix to the loss's Hessian on a sample, which it widens until that is representative.
func (q *quadratic) sample(theta []float64) (err error) {
	for ; ; q.widenSample() {
		if q.rows, err = q.X.Sample(q.every); err != nil {
			return err
		}
		if q.matrix, err = q.lossHessian(q.rows, q.head, theta, q.matrix); err != nil || q.every == 1 || q.representative() {
			return err
		}
	}
}

// factorise takes the matrix as the loss's Hessian at theta.
func (q *quadratic) factorise(theta []float64) (err error) {
	q.version++
	q.at, q.scratch = append(q.at[:0], theta...), make([]float64, q.matrix.Rows)
	q.addPenalty()
	pool := q.X.Rows().Pool
	if q.weak = nil; len(q.head.Inputs) < q.X.Inputs() {
		q.factor = linalg.Factor(pool, q.matrix, dependentPivot/weakPivot)
		return nil
	}
	diagonal := diagonalOf(q.matrix)
	if q.factor = linalg.Factor(pool, q.matrix, weakPivot); len(q.factor.Dependent()) > 0 {
		q.weak, err = q.orthogonalise(theta, diagonal)
	}
	return err
}

func (q *quadratic) widenSample() { q.every = max(1, q.every/4) }

// representative reports whether the sample has seen every input vary. A rare level or a
// heavy tail that it missed would look flat, and be stepped along without restraint.
func (q *quadratic) representative() bool {
	h, dense := q.matrix, q.X.DenseInputs()
	for i := range h.Rows {
		j, own, first := q.head.Inputs[i/q.Outputs], h.Row(i)[i], h.Row(i % q.Outputs)[i%q.Outputs]
		seen := own > 0 || q.L2[j]*float64(q.X.Count) > 0.1
		if j < dense {
			seen = own > 0.01*first
		}
		if !seen {
			return false
		}
	}
	return true
}

// addPenalty completes the head's Hessian.
func (q *quadratic) addPenalty() {
	q.shifts = q.shifts[:0]
	for place, j := range q.head.Inputs {
		q.shifts = append(q.shifts, q.pinShift(place))
		for i := place * q.Outputs; i < (place+1)*q.Outputs; i++ {
			q.matrix.Row(i)[i] += q.L2[j]
		}
	}
}

// pinShift serves softmax, which is blind to a shift of all an input's weights. The gradient
// never asks for one, so curving that direction keeps it still. It returns what it added to
// each entry of the input's block.
func (q *quadratic) pinShift(place int) (shift float64) {
	if q.Outputs == 1 {
		return 0
	}
	from, to := place*q.Outputs, (place+1)*q.Outputs
	for i := from; i < to; i++ {
		shift += q.matrix.Row(i)[i] / float64(q.Outputs*q.Outputs)
	}
	for i := from; i < to; i++ {
		row := q.matrix.Row(i)[from : i+1]
		kernel.Standardize(row, row, -shift, 1)
	}
	return shift
}

// solve sets dst to the estimate's inverse times v.
func (q *quadratic) solve(dst, v []float64) error {
	if !q.whole() {
		q.rough.solve(dst, v)
		return nil
	}
	outputs := q.Outputs
	for place, j := range q.head.Inputs {
		copy(q.scratch[place*outputs:][:outputs], v[j*outputs:])
	}
	if q.weak != nil {
		q.weak.project(q.scratch)
	}
	q.factor.Solve(q.scratch, q.scratch)
	if q.weak != nil {
		q.weak.addTo(q.scratch)
	}
	clear(dst)
	for place, j := range q.head.Inputs {
		copy(dst[j*outputs:][:outputs], q.scratch[place*outputs:])
	}
	return nil
}

// step sets dst to the Newton step.
func (q *quadratic) step(dst, theta, grad []float64) error {
	if q.at == nil {
		if err := q.refresh(theta); err != nil {
			return err
		}
	}
	kernel.Scale(dst, -1, grad)
	return q.solve(dst, dst)
}

// sharpen moves the Hessian to theta or, if it is there, takes it from more rows.
func (q *quadratic) sharpen(theta []float64) (bool, error) {
	if slices.Equal(theta, q.at) || q.constant() {
		if q.every == 1 {
			return false, nil
		}
		q.widenSample()
	}
	return true, q.refresh(theta)
}

// drift returns how far theta is from where the Hessian was taken.
func (q *quadratic) drift(theta []float64) float64 {
	if q.constant() {
		return 0
	}
	var moved []float64
	if q.whole() {
		moved = make([]float64, len(theta))
	} else {
		moved = q.rough.byOutput.Data // as scratch, for it may be huge
	}
	kernel.Sub(moved, theta, q.at)
	return q.relative(moved, theta)
}
