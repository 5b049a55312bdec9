package optimizers

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/internal/parallel"
)

// diagonalShift is the share of a matrix's diagonal that is added to keep it positive definite
// in spite of rounding.
const diagonalShift = 1e-13

// factored is a quadratic program's whole curvature, and its factor among the free variables.
type factored struct {
	matrix kernel.Matrix
	free   *linalg.Submatrix
}

// factor reuses the Hessian's last factor, unless the program adds to its matrix.
func (q *quadraticProgram) factor() *factored {
	h, n := q.hessian, len(q.d)
	plain := q.diagonal == nil && q.outer == nil
	if plain && h.factored != nil {
		return h.factored
	}
	matrix := kernel.Matrix{Data: h.Matrix, Rows: n, Cols: n, Stride: n}
	if !plain {
		matrix.Data = slices.Clone(h.Matrix)
	}
	for j := range n {
		row := matrix.Row(j)
		for _, o := range q.outer {
			kernel.Axpy(row, o[j], o)
		}
		row[j] = (row[j] + entryOr(q.diagonal, j, 0)) * (1 + diagonalShift)
	}
	f := &factored{matrix, linalg.NewSubmatrix(parallel.New(h.Threads), matrix, diagonalShift/2)}
	if h.outdated != nil {
		f.free.Inherit(h.outdated.free)
		h.outdated = nil
	}
	if plain {
		h.factored = f
	}
	return f
}

// solveByFactor is an active-set method. Coordinate descent finds which variables rest on their
// breakpoints, as in glmnet (Friedman, Hastie and Tibshirani 2010), and a Cholesky factor
// solves for the others. Where that has lost its digits, conjugate gradients restore them.
func (q *quadraticProgram) solveByFactor(accuracy float64) error {
	// A sweep costs as much as one update of the factor, so it pays while it saves several.
	const rounds, sweeps, fewChanges = 200, 30, 2
	f, g := q.factor(), slices.Clone(q.slope)
	for range rounds {
		for i := 0; i < sweeps && q.terms != nil && q.sweep(f.matrix) > fewChanges; i++ {
		}
		q.minimiseFree(f)
		if q.settled() || q.run.ctx.Err() != nil {
			break
		}
	}
	heldBack := q.heldBack(f.matrix, g)
	if accuracy > 0 && heldBack < q.run.tol*q.run.tol/100 { // as only a loose tolerance allows
		return q.run.ctx.Err()
	}
	if q.hessian.Times == nil || accuracy > 0 && !(heldBack > 1e-3) {
		for j, d := range q.d { // one step of refinement undoes it
			q.slope[j] -= diagonalShift * f.matrix.Row(j)[j] * d
		}
		q.minimiseFree(f)
		return q.run.ctx.Err()
	}
	if err := q.times(q.slope, q.d); err != nil {
		return err
	}
	kernel.Axpy(q.slope, 1, g)
	return q.solveByProducts(0, func(free []bool) (Operator, error) {
		f.free.Select(func(j int) bool { return (free == nil || free[j]) && f.matrix.Row(j)[j] > 0 })
		return func(dst, v []float64) error { f.free.Solve(dst, v); return nil }, nil
	})
}

// heldBack returns the share of the step that the diagonal shift has cost, given its first slope.
func (q *quadraticProgram) heldBack(matrix kernel.Matrix, g []float64) float64 {
	var shift, whole float64
	for j, d := range q.d {
		shift, whole = shift+diagonalShift*matrix.Row(j)[j]*d*d, whole+(q.slope[j]-g[j])*d
	}
	return math.Abs(shift / whole)
}

func (q *quadraticProgram) settled() bool {
	for j := range q.terms {
		if q.atBreakpoint(j) && !q.held(j) {
			return false
		}
	}
	return true
}

// moveTo sets one variable, and keeps the slope up to date.
func (q *quadraticProgram) moveTo(matrix kernel.Matrix, j int, d float64) {
	if change := d - q.d[j]; change != 0 {
		kernel.Axpy(q.slope, change, matrix.Row(j))
		q.d[j] = d
	}
}

// sweep minimises each variable in turn, and counts those that reached or left a breakpoint.
func (q *quadraticProgram) sweep(matrix kernel.Matrix) (changes int) {
	for j, from := range q.d {
		if q.held(j) {
			continue
		}
		t := &q.terms[j]
		if to := t.minimiser(from, q.slope[j], matrix.Row(j)[j]); !math.IsInf(to, 0) {
			q.moveTo(matrix, j, to)
		}
		if t.atBreakpoint(from) != t.atBreakpoint(q.d[j]) {
			changes++
		}
	}
	return changes
}

// minimiseFree takes Newton steps in the variables that are off their breakpoints. A step stops
// at the first that one meets, which then stays there.
func (q *quadraticProgram) minimiseFree(f *factored) {
	d, downhill, step := slices.Clone(q.d), make([]float64, len(q.d)), make([]float64, len(q.d))
	for j := range downhill {
		downhill[j] = -q.steepest(j)
	}
	for share := 0.0; share < 1; kernel.Scale(downhill, 1-share, downhill) {
		f.free.Select(func(j int) bool { return (q.terms == nil || !q.terms[j].atBreakpoint(d[j])) && f.matrix.Row(j)[j] > 0 })
		f.free.Solve(step, downhill)
		share = q.advance(d, step)
	}
	if q.terms == nil {
		copy(q.d, d)
		clear(q.slope)
		return
	}
	for j, to := range d {
		q.moveTo(f.matrix, j, to)
	}
}

// advance moves d along a step as far as the first breakpoint, and returns the share taken.
func (q *quadraticProgram) advance(d, step []float64) (share float64) {
	share, blocker := 1.0, -1
	for j := range q.terms {
		if room := (q.terms[j].nextBreakpoint(d[j], step[j]) - d[j]) / step[j]; step[j] != 0 && room < share {
			share, blocker = room, j
		}
	}
	for j, s := range step {
		to := d[j] + share*s
		if q.terms != nil && s != 0 {
			if next := q.terms[j].nextBreakpoint(d[j], s); j == blocker || to > next == (s > 0) {
				to = next
			}
		}
		d[j] = to
	}
	return share
}
