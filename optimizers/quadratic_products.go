package optimizers

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// mostProducts bounds the work of one step, so that a better Hessian gets its turn.
const mostProducts = 250

// A preconditioner returns about the inverse curvature among the free variables, or all if nil.
type preconditioner func(free []bool) (Operator, error)

// solveByProducts alternates conjugate gradients among the variables that are not held with a
// projected search along their answer (Moré and Toraldo 1991). An accuracy of 0 asks for all
// that rounding allows.
func (q *quadraticProgram) solveByProducts(accuracy float64, precondition preconditioner) (err error) {
	if accuracy == 0 && q.hessian.Noise != nil {
		q.noise, err = q.hessian.Noise()
		q.dampNoise()
	}
	step, goal, budget := make([]float64, len(q.d)), math.NaN(), mostProducts
	for budget > 0 && err == nil {
		var cg *linalg.CG
		if cg, err = q.startFree(step, q.held, precondition); err != nil {
			return err
		}
		if math.IsNaN(goal) {
			goal = cg.Size * max(accuracy*accuracy, epsilon*epsilon)
		}
		if !(cg.Size > goal) || q.withinNoise(cg.Residual) {
			return nil
		}
		if err := q.iterate(cg, goal, &budget); err != nil {
			return err
		}
		if q.terms == nil {
			kernel.Axpy(q.d, 1, step)
			return nil
		}
		var taken bool
		if taken, err = q.tryWhole(step, goal, &budget, precondition); !taken && err == nil {
			err = q.projectedSearch(step, &budget)
		}
	}
	return err
}

// dampNoise adds as much curvature as keeps rounding in the gradient from moving the point by
// more than a small part of itself, along directions in which the Hessian is singular.
func (q *quadraticProgram) dampNoise() {
	size := 0.0
	for j, x := range q.x {
		size = max(size, (math.Abs(x)+math.Abs(q.d[j]))*math.Sqrt(q.ownCurvature(j)))
	}
	q.damping = make([]float64, len(q.noise))
	for j, noise := range q.noise {
		q.damping[j] = noise * math.Sqrt(q.ownCurvature(j)) / nonzero(size)
	}
}

// startFree starts conjugate gradients on the variables that are not held.
func (q *quadraticProgram) startFree(step []float64, held func(j int) bool, precondition preconditioner) (*linalg.CG, error) {
	var free []bool
	downhill := make([]float64, len(q.d))
	for j := range downhill {
		if q.terms != nil {
			free = append(free, !held(j))
		}
		if q.terms == nil || free[j] {
			downhill[j] = -q.steepest(j)
		}
	}
	inverse, err := precondition(free)
	if err != nil {
		return nil, err
	}
	return linalg.NewCG(step, downhill, func(dst, v []float64) error {
		err := q.times(dst, v)
		for j, isFree := range free {
			if !isFree {
				dst[j] = 0
			}
		}
		return err
	}, inverse)
}

// iterate goes on until the residual is down to the goal and the quadratic has stopped falling,
// as on an ill-conditioned problem the residual dips long before that. It stops sooner once
// the variables that have passed their breakpoints make further steps vain.
func (q *quadraticProgram) iterate(cg *linalg.CG, goal float64, budget *int) error {
	fallen := []float64{0}
	for i := 1; *budget > 0; i++ {
		size := cg.Size
		*budget--
		moved, err := cg.Step()
		if !moved || err != nil {
			return err
		}
		fallen = append(fallen, fallen[i-1]+cg.Length*size)
		recent := fallen[i] - fallen[i-i/3]
		if cg.Size <= goal && recent <= 0.1*fallen[i] || q.withinNoise(cg.Residual) || q.overshoot(cg.X) > fallen[i]/4 {
			break
		}
	}
	return nil
}

func (q *quadraticProgram) withinNoise(residual []float64) bool {
	for j, noise := range q.noise {
		if math.Abs(residual[j]) > noise {
			return false
		}
	}
	return q.noise != nil
}

// limit returns where variable j stops on its way along a step. From a breakpoint it may only go downhill.
func (q *quadraticProgram) limit(j int, step float64) float64 {
	if q.atBreakpoint(j) && !(step*q.steepest(j) < 0) {
		return q.d[j]
	}
	return q.terms[j].nextBreakpoint(q.d[j], step)
}

// overshoot returns about what the quadratic would rise by if a step were cut off at the breakpoints.
func (q *quadraticProgram) overshoot(step []float64) (rise float64) {
	for j := range q.terms {
		if s := step[j]; s != 0 {
			if beyond := q.d[j] + s - q.limit(j, s); beyond > 0 == (s > 0) {
				rise += beyond * beyond * q.ownCurvature(j)
			}
		}
	}
	return rise
}

func (q *quadraticProgram) ownCurvature(j int) float64 {
	own := entryOr(q.hessian.Diagonal, j, 1)
	if q.hessian.Matrix != nil {
		own = q.hessian.Matrix[j*len(q.d)+j]
	}
	return own + entryOr(q.diagonal, j, 0)
}

// project sets the point that a share of a step reaches if it is cut off at the breakpoints, and the
// move there. It returns the slope along that.
func (q *quadraticProgram) project(to, move, step []float64, length float64) (slope float64) {
	for j, s := range step {
		if to[j], move[j] = q.d[j], 0; s == 0 {
			continue
		}
		limit := q.limit(j, s)
		if to[j] += length * s; to[j] > limit == (s > 0) {
			to[j] = limit
		}
		move[j] = to[j] - q.d[j]
		slope += move[j] * q.steepest(j)
	}
	return slope
}

// tryWhole takes all of a step, cut off at the breakpoints. That may raise the objective, as other
// variables have moved to offset those that were stopped. They are then corrected with the stopped
// ones held (Keskar, Nocedal, Öztoprak and Wächter 2016). If that fails too, all is undone.
func (q *quadraticProgram) tryWhole(step []float64, goal float64, budget *int, precondition preconditioner) (taken bool, err error) {
	const corrections = 4
	d, slope, step := slices.Clone(q.d), slices.Clone(q.slope), slices.Clone(step)
	to, move, product, change := make([]float64, len(d)), make([]float64, len(d)), make([]float64, len(d)), 0.0
	for i := 0; ; i++ {
		change += q.project(to, move, step, 1)
		*budget--
		if err := q.times(product, move); err != nil {
			return false, err
		}
		copy(q.d, to)
		kernel.Axpy(q.slope, 1, product)
		if change += kernel.Dot(move, product) / 2; change < 0 {
			return true, nil
		}
		if i == corrections || *budget <= 0 {
			break
		}
		cg, err := q.startFree(step, q.atBreakpoint, precondition)
		if err == nil {
			err = q.iterate(cg, goal, budget)
		}
		if err != nil {
			return false, err
		}
	}
	copy(q.d, d)
	copy(q.slope, slope)
	return false, nil
}

// projectedSearch shortens a step, cut off at the breakpoints, until it lowers the objective.
// If none does, it ends the budget.
func (q *quadraticProgram) projectedSearch(step []float64, budget *int) error {
	const tries = 20
	to, move, product := slices.Clone(q.d), make([]float64, len(step)), make([]float64, len(step))
	for try, length := 0, 0.3; try < tries; try++ {
		slope := q.project(to, move, step, length)
		if !(slope < 0) {
			length /= 10
			continue
		}
		*budget--
		if err := q.times(product, move); err != nil {
			return err
		}
		lowest := -slope / kernel.Dot(move, product)
		if lowest > 0.55 { // a whole step gains if the lowest point is past half way
			copy(q.d, to)
			kernel.Axpy(q.slope, 1, product)
			return nil
		}
		length *= max(lowest, 0.1)
	}
	*budget = 0
	return nil
}

// precondition returns the Hessian's own preconditioner, or else the inverse of its diagonal.
// The Sherman-Morrison formula adds each of the outer products.
func (q *quadraticProgram) precondition(free []bool) (inverse Operator, err error) {
	inverse = func(dst, v []float64) error {
		for j := range dst {
			dst[j] = 0
			if free == nil || free[j] {
				dst[j] = v[j] / nonzero(q.ownCurvature(j))
			}
		}
		return nil
	}
	if q.hessian.Precondition != nil {
		inverse, err = q.hessian.Precondition(q.diagonal, free)
	}
	for k := 0; k < len(q.outer) && err == nil; k++ {
		o, before, solved := q.outer[k], inverse, make([]float64, len(q.d))
		err = before(solved, o)
		denominator := 1 + kernel.Dot(o, solved)
		inverse = func(dst, v []float64) error {
			err := before(dst, v)
			kernel.Axpy(dst, -kernel.Dot(solved, v)/denominator, solved)
			return err
		}
	}
	return inverse, err
}
