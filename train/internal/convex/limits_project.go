package convex

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// nearest returns the point within the limits that is closest to theta.
func (p *Problem) nearest(theta []float64) ([]float64, error) {
	if p.Limits == nil {
		return theta, nil
	}
	s, err := p.newProjector()
	if err != nil {
		return nil, err
	}
	theta = slices.Clone(theta)
	return theta, s.Project(theta)
}

// A projector is the proximal map of the L1 penalty within any mixture of limits.
type projector struct {
	*Problem
	optimizers.Penalty
	from  []float64 // the last answer, which meets the bounds and the rows
	model confined
}

// newProjector finds a first point in the file's units, where the limits are well scaled.
func (p *Problem) newProjector() (*projector, error) {
	l, s := p.Limits, &projector{Problem: p, Penalty: p.penalty(), from: make([]float64, p.size())}
	ones := slices.Repeat([]float64{1}, len(l.Units))
	if err := p.box().Project(s.from); err != nil {
		return nil, errContradiction
	}
	if l.hasRows() {
		clear(s.from)
		if err := l.polytope(ones).Project(s.from); err != nil {
			return nil, errContradiction
		}
		for j, unit := range l.Units {
			if unit > 0 {
				s.from[j] /= unit
			}
		}
		p.advance(s.from, s.from, 0, s.from)
	}
	s.model = confined{Problem: p, inputs: upTo(p.X.Inputs()), subproblem: newSubproblem(p.X.Rows(), kernel.Matrix{}, p.size())}
	return s, nil
}

var errContradiction = fmt.Errorf("%w: no coefficients meet all the constraints", optimizers.ErrInfeasible)

// Project implements optimizers.Set.
func (s *projector) Project(x []float64) error { return s.prox(x, 0) }

// Prox implements optimizers.Penalty. It cannot fail once Project has succeeded.
func (s *projector) Prox(x []float64, step float64) { _ = s.prox(x, step) }

func (s *projector) prox(x []float64, step float64) error {
	m := &s.model
	// From far away the first answer has lost digits, which the second restores.
	for far := true; far; {
		for i, from := range s.from {
			m.terms[i], m.slope[i], m.noise[i] = s.term(i/s.Outputs, from), from-x[i], 4*epsilon*(math.Abs(from)+math.Abs(x[i]))
			m.terms[i].l1 *= step
			m.setRidge(i, 1)
		}
		if err := m.solve(s.from); err != nil {
			return err
		}
		s.advance(s.from, s.from, 1, m.d)
		far = kernel.MaxAbs(m.d) > 1e3*(kernel.MaxAbs(s.from)+kernel.MaxAbs(x))
	}
	copy(x, s.from)
	return nil
}

func (p *Problem) box() optimizers.Box {
	box := optimizers.Box{Lower: make([]float64, p.size()), Upper: make([]float64, p.size())}
	for i := range box.Lower {
		box.Lower[i], box.Upper[i] = p.Limits.bounds(i / p.Outputs)
	}
	return box
}

// polytope returns the rows and bounds, for variables that are worth the given units.
func (l *Limits) polytope(units []float64) (set optimizers.Polytope) {
	rows := slices.Clone(l.Rows)
	for j, unit := range l.Units {
		if unit > 0 && (l.Lower[j] > math.Inf(-1) || l.Upper[j] < math.Inf(1)) {
			rows = append(rows, Row{make([]float64, len(units)), l.Lower[j], l.Upper[j]})
			rows[len(rows)-1].Normal[j] = 1
		}
	}
	add := func(normal []float64, sign, limit float64) {
		if !math.IsInf(limit, 0) {
			scaled := make([]float64, len(units))
			kernel.StandardizeBy(scaled, normal, 0, sign, units)
			set.A, set.B = append(set.A, scaled), append(set.B, sign*limit)
		}
	}
	for _, r := range rows {
		add(r.Normal, 1, r.Upper)
		add(r.Normal, -1, r.Lower)
	}
	return set
}

// confine gives a named method the limits as a set, the simplest that describes them.
func (p *Problem) confine(problem *optimizers.Problem) error {
	l := p.Limits
	if l == nil {
		return nil
	}
	units := make([]float64, p.size())
	p.perParameter(units, l.Units)
	linear := l.hasRows() || slices.Max(l.Lower) > math.Inf(-1) || slices.Min(l.Upper) < math.Inf(1)
	switch {
	case l.OnlyBounds():
		problem.Set = p.box()
	case !l.hasBall():
		problem.Set = l.polytope(l.Units)
	case !linear && math.IsInf(l.L1, 1):
		problem.Set = optimizers.Ball{Radius: l.L2, Weights: units}
	case !linear && math.IsInf(l.L2, 1):
		problem.Set = optimizers.L1Ball{Radius: l.L1, Weights: units}
	default:
		s, err := p.newProjector()
		if p.sparse() {
			problem.Prox = s
		} else {
			problem.Set = s
		}
		return err
	}
	return nil
}
