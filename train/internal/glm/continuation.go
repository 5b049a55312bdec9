package glm

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
)

// A Continuation solves one problem roughly at one multiple of its penalties after another. Each
// fit starts from the last, with its Hessian and its multipliers.
type Continuation struct {
	solver *solver
	unit   penalty.Sum
	ridge  float64   // the last multiple of L2
	theta  []float64 // the last point evaluated
}

// NewContinuation begins at p.Start, or else at the null model. p must not be ByClass.
func NewContinuation(p Problem) (*Continuation, error) {
	if err := p.checkFeasible(); err != nil {
		return nil, err
	}
	start, err := p.Start, error(nil)
	if start == nil {
		start, _, err = p.NullModel()
	}
	if err == nil {
		start, err = p.withinBounds(start, p.box())
	}
	if err == nil {
		p.unsmoothed, err = p.amplyCurved(start)
	}
	if err != nil {
		return nil, err
	}
	s, err := newSolver(&p)
	if err != nil {
		return nil, err
	}
	if s.smoothing != nil {
		s.smoothing.exact = false
	}
	if p.Constant() && p.worthWholeGram() {
		err = s.expandAt(start)
	}
	return s.continuation(start), err
}

// worthWholeGram reports whether one Gram matrix should serve a path. A lasso only updates its factor.
// Any other takes a new one at each penalty, and products with a sparse table then cost far less.
func (p *Problem) worthWholeGram() bool {
	size, rows := p.Size(), p.X.Count
	if size > min(rows, p.X.Squarable(hessian.MostFactored)) {
		return false
	}
	return p.Penalty.HasL1() && p.Constraints.OnlyBounds() || float64(size*size) <= float64(rows)*p.X.Entries
}

// amplyCurved reports whether a Huber loss or a squared hinge curves in so many rows that a rough fit
// needs no smoothing. Its Hessians can then be sampled and kept, as for any smooth loss.
func (p *Problem) amplyCurved(theta []float64) (bool, error) {
	const ample = 0.1 // of the rows' weight
	form, _ := family.PiecewiseOf(p.Loss)
	if form.Softness == 0 {
		return false, nil
	}
	var mean [1]float64
	err := p.X.Mean(mean[:], p.PassCost(), func(t *design.Tile, sums []float64) {
		sums[0] += kernel.Sum(p.OwnCurvatures(t, p.Scores(t, theta)).Row(0))
	})
	return mean[0]*form.Softness >= ample, err
}

func (s *solver) continuation(start []float64) *Continuation {
	s.test.rough, s.estimator.ForPath = true, true
	return &Continuation{solver: s, unit: s.Penalty, ridge: math.NaN(), theta: start}
}

// expandAt replaces a quadratic loss by its expansion about the graph's value and gradient at a
// point, which is exact, so that one Gram matrix serves the whole path.
func (s *solver) expandAt(centre []float64) error {
	s.estimator.Whole = true
	gram, err := s.estimator.WholeGram()
	if err != nil {
		return err
	}
	slope := make([]float64, len(centre))
	value, err := s.loss(slope, centre)
	s.loss = func(grad, theta []float64) (float64, error) {
		move := make([]float64, len(theta))
		kernel.Sub(move, theta, centre)
		copy(grad, slope)
		for j, d := range move {
			if d != 0 {
				kernel.Axpy(grad, d, gram.Row(j))
			}
		}
		return value + (kernel.Dot(move, slope)+kernel.Dot(move, grad))/2, nil
	}
	return err
}

// Solve returns the solution at the given multiples of the problem's L1 and L2.
func (c *Continuation) Solve(l1, l2 float64) ([]float64, error) {
	s, run := c.solver, optimizers.Options{Tol: pathTol, MaxIter: 100}
	s.Penalty = c.unit.Scaled(l1, l2)
	if s.grouped() {
		result, err := s.minimizeGroups(c.theta, run)
		if result.Status == optimizers.Failed || result.Status == optimizers.Interrupted {
			return nil, err
		}
		c.theta = result.X
		return slices.Clone(c.theta), nil
	}
	algorithm := s.newtonAlgorithm()
	if l2 == c.ridge {
		run.Method = optimizers.ProximalNewton{Hessian: s.estimator.Last()}
	}
	result, err := s.minimize(algorithm, c.theta, run)
	if result.Status == optimizers.Failed || result.Status == optimizers.Interrupted {
		return nil, err
	}
	c.theta, c.ridge = result.X, l2
	ahead := slices.Clone(result.X)
	if result.Status == optimizers.Converged && algorithm == ProximalNewton { // the last step is free
		kernel.Axpy(ahead, 1, s.test.step.Step)
	}
	return ahead, nil
}

// ZeroingL1 returns the smallest multiple of p's L1 that keeps every input under it at zero.
func ZeroingL1(p Problem) (largest float64, err error) {
	for one, err := range p.Classes() {
		if err != nil {
			return 0, err
		}
		o, err := newObjective(&one, one.Loss)
		if err != nil {
			return 0, err
		}
		multiple, err := o.zeroingL1()
		if err != nil {
			return 0, err
		}
		largest = max(largest, multiple)
	}
	return largest, nil
}

// zeroingL1 looks at the gradient of the best model of only the inputs that have no L1 penalty.
func (o *objective) zeroingL1() (multiple float64, err error) {
	const tol, forbidding = 1e-8, 1e100
	theta, _, err := o.NullModel()
	free := o.Inputs(func(j int) bool { return o.Penalty.L1[j] == 0 })
	traits := o.Loss.Traits()
	isBest := len(free) == 0 || len(free) == 1 && o.X.Intercept() && !o.X.Rows().HasOffset() && (o.Constant() || traits.Probabilistic)
	if err == nil && !isBest {
		p := *o.Problem
		p.Penalty, p.Constraints, p.Algorithm = p.Penalty.Scaled(forbidding, 1), nil, ""
		p.Penalty.Groups = nil
		s, failure := o.on(&p).newSolver()
		if failure != nil {
			return 0, failure
		}
		result, _ := s.minimize(s.choose(), theta, optimizers.Options{Tol: tol, MaxIter: 30})
		theta = result.X
	}
	grad := make([]float64, o.Size())
	if err == nil {
		_, err = o.eval(grad, theta)
	}
	for _, g := range o.Penalty.Groups { // whose length is at least that of any one slope
		multiple = max(multiple, g.Length(grad, o.Outputs)/o.Penalty.L1[g.First])
	}
	for i, slope := range grad {
		if l1 := o.Penalty.L1[i/o.Outputs]; l1 > 0 {
			multiple = max(multiple, math.Abs(slope)/l1)
		}
	}
	return multiple, err
}
