package glm

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/certify"
	"github.com/descent/descent/train/internal/hessian"
)

// A separationWatch tests whether F has no minimum, once at most: when a run has gone on for
// longer than a fit usually does, or else at its end if that leaves any doubt.
type separationWatch struct {
	*Problem
	tested bool
	inputs []int // that the direction of separation uses
}

// watchSeparation stops the run if F proves to have no minimum.
func (p *Problem) watchSeparation(run *optimizers.Options) *separationWatch {
	// The intercept alone can only fall for ever if every count is zero, which callers can see.
	free := p.Inputs(func(j int) bool { return p.isSlope(j*p.Outputs) && !p.Penalty.Covers(j) })
	w, observer := &separationWatch{Problem: p}, run.Observer
	w.tested = !p.Loss.Traits().Asymptotic || p.Constraints.hasBall() || len(free) == 0
	run.Observer = func(r optimizers.Record) error {
		if observer != nil {
			if err := observer(r); err != nil {
				return err
			}
		}
		if r.Iteration < patience && (p.Constraints.OnlyBounds() || r.Iteration == 0) {
			return nil
		}
		if err := w.test(); err != nil || w.inputs == nil {
			return err
		}
		return optimizers.ErrStop
	}
	return w
}

// finish returns the inputs that separate the rows, if any do.
func (w *separationWatch) finish(r *optimizers.Result) (_ []int, err error) {
	doubtful := r.Status != optimizers.Converged
	if !doubtful && !w.tested {
		doubtful, err = certify.HasFlatRows(&w.Model, r.X, r.Gap)
	}
	if doubtful && err == nil && r.Status != optimizers.Interrupted {
		err = w.test()
	}
	return w.inputs, err
}

var errSeparated, errAttained = errors.New("separated"), errors.New("attained")

// test follows Newton's method on a surrogate loss, without weights or offsets, among the directions
// that the penalty and the constraints leave open. It converges, or its steps settle on a
// direction of separation.
func (w *separationWatch) test() error {
	const iterations = 100
	if w.tested {
		return nil
	}
	w.tested = true
	p, err := w.recessionProblem()
	if err != nil {
		return err
	}
	s, err := newSolver(&p)
	if err != nil {
		return err
	}
	search := &separationSearch{Problem: &p, Estimator: s.estimator, box: s.box}
	direction, err := certify.OneSided(&p.Model)
	if err == nil {
		err = search.try(direction)
	}
	if err == nil {
		problem := optimizers.Problem{
			Eval: s.eval, Set: s.box, Constraints: p.Constraints.joint(p.Outputs), Curvature: search,
			Certify: search.refineIfShort,
		}
		whole := optimizers.Backtracking{Initial: 1} // a longer step would unsettle the other rows
		run := optimizers.Options{Method: optimizers.ProximalNewton{Search: whole}, MaxIter: iterations}
		if problem.Constraints != nil {
			run.Method = optimizers.AugmentedLagrangian{Search: whole}
		}
		result, failure := optimizers.Minimize(p.X.Rows().Context, problem, make([]float64, p.Size()), run)
		if result.Status == optimizers.Failed { // any other end has found no direction
			err = failure
		}
	}
	if errors.Is(err, errSeparated) {
		w.inputs = p.leading(search.direction)
	} else if err != nil && !errors.Is(err, errAttained) {
		return err
	}
	return p.X.Rows().Context.Err()
}

// recessionProblem has no penalty, and the constraints that a direction must meet to be followed for ever.
func (p *Problem) recessionProblem() (Problem, error) {
	inputs, inf := p.X.Inputs(), math.Inf(1)
	c := &Constraints{Units: slices.Repeat([]float64{1}, inputs), Lower: make([]float64, inputs), Upper: make([]float64, inputs), L1: inf, L2: inf}
	recede := func(limit float64) float64 {
		if math.IsInf(limit, 0) {
			return limit
		}
		return 0
	}
	for _, j := range p.Inputs(func(j int) bool { return !p.Penalty.Covers(j) }) {
		lower, upper := p.Constraints.bounds(j)
		c.Lower[j], c.Upper[j] = recede(lower), recede(upper)
	}
	for k := 0; p.Constraints != nil && k < len(p.Constraints.Relations); k++ {
		r, normal := p.Constraints.Relations[k], make([]float64, inputs)
		kernel.Mul(normal, r.Normal, p.Constraints.Units)
		c.Relations = append(c.Relations, Relation{normal, recede(r.Lower), recede(r.Upper)})
	}
	x, err := withoutWeights(p.X)
	m := hessian.Model{X: x, Loss: certify.Surrogate{Loss: p.Loss}, Outputs: p.Outputs, Spread: p.Spread, Penalty: penalty.New(inputs)}
	return Problem{Model: m, Constraints: c, Unit: p.Unit}, err
}

// withoutWeights returns the rows that have any weight, with a weight of 1 and no offset.
func withoutWeights(x *design.Matrix) (*design.Matrix, error) {
	rows := x.Rows()
	if rows.Weight != nil {
		rows.Mask = slices.Clone(rows.Mask)
		err := rows.EachNumber(rows.Weight, func(row int, weight float64) error {
			if !(weight > 0) {
				rows.Exclude(row)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	rows.Weight, rows.Frequency, rows.Offset, rows.Exposure, rows.Computed = nil, nil, nil, nil, nil
	return x.With(rows)
}

// A separationSearch is a curvature that first looks at the step that led to each point.
type separationSearch struct {
	*Problem
	*hessian.Estimator
	box             optimizers.Box
	last, direction []float64
	help            float64 // of the last direction, or its harm if that is more
}

func (s *separationSearch) Hessian(theta []float64, working []int, length float64) (*optimizers.Hessian, error) {
	if s.last != nil && !slices.Equal(theta, s.last) {
		step := make([]float64, len(theta))
		kernel.Sub(step, theta, s.last)
		if err := cmp.Or(s.try(slices.Clone(theta)), s.try(step)); err != nil {
			return nil, err
		}
		if s.help < 1e-4 && length == 1 {
			return nil, errAttained
		}
	}
	s.last = append(s.last[:0], theta...)
	for s.Estimator.Refine() {
	}
	h, err := s.Estimator.Hessian(theta, working, length)
	h.Cost = 0 // so that it is asked again at every point
	return h, err
}

// refineIfShort never lets the run converge. A short step ends the search, so it must be exact: a
// rough one by products may only tidy up after the last, and leave the long way to the next.
func (s *separationSearch) refineIfShort(step *optimizers.NewtonStep) (residual, gap float64, err error) {
	if step.Decrease < 1e-7 && s.Last().Matrix == nil {
		_, err = step.Refine()
	}
	return 1, math.Inf(1), err
}

// try returns errSeparated if a direction, less its parts that cannot go on for ever, helps some
// rows and harms none.
func (s *separationSearch) try(direction []float64) error {
	const negligible = 1e-11
	if s.direction != nil {
		return errSeparated
	}
	_ = s.box.Project(direction) // which holds zero
	help, harm, err := certify.Margins(&s.Problem.Model, direction)
	s.help = max(help, harm)
	for _, r := range s.Constraints.Relations {
		level, size := kernel.Dot(r.Normal, direction), kernel.MaxAbs(r.Normal)*kernel.MaxAbs(direction)
		if max(r.Lower-level, level-r.Upper) > negligible*size {
			return err
		}
	}
	if err != nil || !(help > 0.1 && harm < negligible*help) {
		return err
	}
	s.direction = direction
	return errSeparated
}

// leading returns the inputs that take part in a direction, the largest part first.
func (p *Problem) leading(direction []float64) []int {
	part := func(j int) float64 {
		return kernel.MaxAbs(direction[j*p.Outputs:][:p.Outputs]) * p.SpreadOf(j*p.Outputs)
	}
	inputs := p.Inputs(nil)
	slices.SortStableFunc(inputs, func(a, b int) int { return cmp.Compare(part(b), part(a)) })
	largest := part(inputs[0])
	return slices.DeleteFunc(inputs, func(j int) bool { return part(j) < 1e-4*largest })
}
