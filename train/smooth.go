package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/glm"
	"github.com/descent/descent/train/internal/hessian"
	"github.com/descent/descent/train/internal/smoothness"
)

// A structure is the terms of one fit and the strengths of their priors, which the folds that tune
// its penalty share.
type structure struct {
	terms  []terms.Term // yet to learn
	smooth *smoothness.Choice
}

// like returns the task of fits that keep a structure.
func (t task) like(s structure) *task {
	t.structure = s
	return &t
}

func (s *setup) priors() []smoothness.Prior { return smoothness.Priors(s.schema, !s.opts.NoIntercept) }

// checkSmooths refuses what cannot take a term's own penalty.
func (t *task) checkSmooths() error { return t.checkSmoothsUnder(t.opts) }

func (t *task) checkSmoothsUnder(o Options) error {
	at := slices.IndexFunc(t.terms, terms.HasPriors)
	switch {
	case at < 0:
		return nil
	case o.network():
		return optionError{fmt.Errorf("a network bends its own curves, and cannot choose the smoothness of %s; give it the plain column", t.terms[at].Name())}
	case o.wantsErrors():
		return optionError{fmt.Errorf("--errors and --cluster need a fit without a penalty, and %s brings its own; use poly() or cut()", t.terms[at].Name())}
	case o.noisy():
		return optionError{errors.New("a minibatch cannot take the penalty that keeps curves smooth; use --optimizer auto, or another that sees all the rows")}
	}
	return nil
}

// chooseSmoothness settles the strengths of the terms' priors, beside a ridge on the other inputs.
// It may return a starting point for the fit with that ridge.
func (s *setup) chooseSmoothness(l2 float64) ([]float64, error) {
	if s.smooth != nil || !slices.ContainsFunc(s.schema.Terms, terms.HasPriors) {
		return nil, nil
	}
	part, most, err := s.factorable()
	if err != nil {
		return nil, err
	}
	if part.loss, err = s.standIn(); err != nil {
		return nil, err
	}
	problem, err := part.smoothProblem(l2)
	if err != nil {
		return nil, err
	}
	known, tolerance := smoothness.Strengths{}, smoothness.Closely
	if s.opts.additive() {
		var start []float64
		if start, known, err = s.refine(part, problem, most); err == nil {
			problem, err = part.smoothProblem(l2)
		}
		if err != nil {
			return nil, err
		}
		problem.Start, tolerance = start, smoothness.Fairly
	}
	if s.smooth, err = smoothness.Choose(problem, part.priors(), known, tolerance); err != nil {
		return nil, err
	}
	inverse := s.smooth.Inverse
	s.smooth.Inverse = nil // as the result keeps the rest
	if _, robust := part.loss.(reweighted); robust || part.loss.Traits() != s.loss.Traits() {
		s.adaptSmoothness()
		return nil, nil
	}
	if len(part.schema.Terms) < len(s.schema.Terms) || !s.opts.standardizes() {
		return nil, nil
	}
	s.bound, s.inverse = problem.X, inverse
	return s.smooth.Theta, nil
}

// smoothProblem is the one whose smoothness is chosen.
func (s *setup) smoothProblem(l2 float64) (problem glm.Problem, err error) {
	if problem, err = s.problemIn(true, lambdas{0, l2}); err == nil {
		problem.X, err = s.materialised(problem.X)
	}
	problem.Constraints = nil
	return problem, err
}

// materialised spares many passes the work of computing splines and interactions. The rows' weights must not change.
func (s *setup) materialised(x *design.Matrix) (*design.Matrix, error) {
	computed := func(term terms.Term) bool {
		_, is := term.(terms.Product)
		return is && term.Size().Sparse > 0
	}
	if !slices.ContainsFunc(s.schema.Terms, computed) {
		return x, nil
	}
	return x.Materialised()
}

func (s *setup) strengthsOfPriors() smoothness.Strengths {
	if s.smooth == nil {
		return nil
	}
	return s.smooth.Strengths
}

// factorable returns the setup of as many of the terms as have a Hessian that can be factored. Words
// and the largest categories make way. It also returns how many inputs that may be.
func (s *setup) factorable() (_ *setup, most int, _ error) {
	bare, err := new(terms.Schema).Matrix(s.rows, design.Shape{})
	if err != nil {
		return nil, 0, err
	}
	part, most := *s, bare.Squarable(hessian.MostFactored)-1
	part.schema, part.refit = &terms.Schema{Terms: slices.DeleteFunc(slices.Clone(s.schema.Terms), terms.IsWords)}, true
	for part.schema.Width() > most {
		kept := part.schema.Terms
		largest := slices.MaxFunc(kept, func(a, b terms.Term) int { return cmp.Compare(spareInputs(a), spareInputs(b)) })
		if spareInputs(largest) <= 1 {
			return nil, 0, fmt.Errorf("%s: the model has %d coefficients, and smoothness can be chosen for %d; use fewer terms, a smaller k= or more --memory",
				s.rows.Table.Name(), part.schema.Width(), most)
		}
		part.schema.Terms = slices.DeleteFunc(kept, func(term terms.Term) bool { return term.Name() == largest.Name() })
	}
	return &part, most, nil
}

// spareInputs counts a term's inputs, unless it is a smooth.
func spareInputs(term terms.Term) int {
	if isBasis(term) {
		return 0
	}
	return term.Size().Total()
}
