package optimizers

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
)

// fewVariables is the most for which a whole Hessian is cheap beside a run.
const fewVariables = 50

// A lookout asks the Hessian whether a level point is a minimum. The gradient alone
// cannot tell: it is as small on a saddle, on a plateau, and along a narrow valley.
type lookout struct {
	run    *Run
	solver *denseSolver
	slope  []float64 // of F, and zero where a bound or a kink holds x
	least  float64   // a Newton step below this relative move is not worth taking

	below *Point  // the lower point last found
	bar   float64 // halfway down to it, or +Inf: no F above this is a minimum
	idle  int     // a coordinate that F did not depend on at the last look, or -1
}

// newLookout returns nil if the Hessian would cost too much, or say too little.
func newLookout(r *Run) *lookout {
	if p := &r.problem; r.dim > fewVariables || len(p.Constraints) > 0 || p.composite() && r.separable == nil {
		return nil
	}
	return &lookout{
		run: r, solver: newDenseSolver(r), slope: r.vector(), least: settledMove,
		below: r.NewPoint(), bar: math.Inf(1), idle: -1,
	}
}

// knowsLower reports whether an earlier look has found a point that is lower than at.
func (l *lookout) knowsLower(at *Point) bool { return l != nil && at.F() > l.bar }

// findsLower looks for a point that is clearly lower than at, which proves it no minimum.
func (l *lookout) findsLower(at *Point) (bool, error) {
	if l == nil {
		return false, nil
	}
	if l.knowsLower(at) {
		return true, nil
	}
	l.bar = math.Inf(1)
	factor, shift, err := l.curvature(at)
	if err == nil && factor != nil {
		err = l.followValley(at, factor)
	}
	if err == nil {
		err = l.leavePlateau(at)
	}
	if err == nil && factor != nil && shift > 0 {
		err = l.leaveSaddle(at, factor)
	}
	return l.knowsLower(at), err
}

// moveDown replaces at by the lower point that was found.
func (l *lookout) moveDown(at *Point) {
	at.set(l.below)
	l.bar = math.Inf(1)
}

// curvature factors the Hessian of F, shifted if it is not positive definite. From
// then on the problem counts as hard enough for precise differences.
func (l *lookout) curvature(at *Point) (factor *linalg.Cholesky, shift float64, err error) {
	if d := l.run.differencer; d != nil && !d.precise {
		d.precise = true
		err = l.run.addGradient(at)
	}
	if err := cmp.Or(err, l.run.hessian(l.solver.hess, at, central)); err != nil {
		return nil, 0, err
	}
	copy(l.slope, at.Grad)
	if terms := l.run.separable; terms != nil {
		terms.steepest(l.slope, at)
		terms.reduce(l.solver.hess, at, l.slope)
	}
	factor, shift = l.solver.positiveFactor()
	return factor, shift, nil
}

// followValley tries Newton's step, and parts of it in case the valley bends.
func (l *lookout) followValley(at *Point, factor *linalg.Cholesky) error {
	dir := l.run.vector()
	factor.Solve(dir, l.slope)
	if l.run.typical.relative(at.X, dir) <= l.least {
		return nil
	}
	return l.seek(at, dir, -1, -0.1, -0.01, -0.001)
}

// leavePlateau shrinks each coordinate that F has stopped depending on. A rate that has run
// far out, as in exp(−rate·t), leaves F level to rounding although a way down lies behind it.
func (l *lookout) leavePlateau(at *Point) error {
	dir, size := l.run.vector(), math.Abs(at.F())
	l.idle = -1
	for i, x := range at.X {
		bend := math.Abs(l.solver.hess.Row(i)[i]) * x * x
		if x == 0 || bend > 1e-8*size {
			continue
		}
		if bend+math.Abs(at.Grad[i]*x) <= epsilon*size {
			l.idle = i
		}
		clear(dir)
		dir[i] = x
		if err := l.seek(at, dir, -0.5, -0.9, -0.99, -0.999); err != nil {
			return err
		}
	}
	return nil
}

// leaveSaddle tries both ways along the direction of least curvature.
func (l *lookout) leaveSaddle(at *Point, factor *linalg.Cholesky) error {
	dir := l.run.vector()
	l.solver.leastCurved(dir, factor)
	kernel.Scale(dir, 1/l.run.typical.relative(at.X, dir), dir)
	return l.seek(at, dir, 0.1, -0.1, 0.01, -0.01, 0.001, -0.001)
}

// seek tries steps until a point is known that is clearly lower.
func (l *lookout) seek(at *Point, dir []float64, steps ...float64) error {
	noise := l.noise(at)
	for _, step := range steps {
		if l.knowsLower(at) {
			break
		}
		addScaled(l.below.X, at.X, step, dir)
		if !kernel.AllFinite(l.below.X) {
			continue
		}
		if err := cmp.Or(l.run.project(l.below.X), l.run.EvaluateValue(l.below)); err != nil {
			return err
		}
		if fall := at.F() - l.below.F(); fall > noise {
			if err := l.run.addGradient(l.below); err != nil {
				return err
			}
			if l.below.finite() {
				l.bar = at.F() - fall/2
			}
		}
	}
	return nil
}

// noise is the fall that does not count: the rounding of F or, where F is all but zero,
// what a relative move of 1e-13 is worth. The starting F stands in where that is less.
func (l *lookout) noise(at *Point) float64 {
	bend := 0.0
	for i, x := range at.X {
		size := l.run.typical.of(i, x)
		bend += math.Abs(l.solver.hess.Row(i)[i]) * size * size
	}
	return max(flat*math.Abs(at.F()), 1e-26*min(bend, math.Abs(l.run.startF)))
}

func (l *lookout) state(s *State) {
	s.point(l.below)
	s.Floats(&l.bar)
	s.Ints(&l.idle)
}
