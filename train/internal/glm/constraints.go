package glm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// Constraints hold for the coefficients Units[j]·θ_j. An infinite limit is none.
type Constraints struct {
	Units        []float64  // for each input; 0 exempts the intercept
	Lower, Upper []float64  // for each input
	Relations    []Relation // only with one output
	L1, L2       float64    // the largest norms of all the coefficients together
}

// A Relation holds Normal·coefficients from Lower to Upper.
type Relation struct {
	Normal       []float64
	Lower, Upper float64
}

func (c *Constraints) hasBall() bool { return c != nil && min(c.L1, c.L2) < math.Inf(1) }

// OnlyBounds reports whether each coefficient is constrained by itself, if at all.
func (c *Constraints) OnlyBounds() bool { return c == nil || !c.hasBall() && len(c.Relations) == 0 }

// bounds returns those of an input's parameters.
func (c *Constraints) bounds(input int) (lower, upper float64) {
	if c == nil || c.Units[input] == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return c.Lower[input] / c.Units[input], c.Upper[input] / c.Units[input]
}

func (c *Constraints) bounded(input int) bool {
	lower, upper := c.bounds(input)
	return !math.IsInf(lower, 0) || !math.IsInf(upper, 0)
}

func (c *Constraints) hasBreakpoint(input int) bool {
	return c.bounded(input) || c != nil && c.Units[input] > 0 && c.L1 < math.Inf(1)
}

// box returns the bounds, or the zero Box if there are none.
func (p *Problem) box() optimizers.Box {
	if len(p.Inputs(p.Constraints.bounded)) == 0 {
		return optimizers.Box{}
	}
	return optimizers.Box{
		Lower: p.perParameter(func(j int) float64 { lower, _ := p.Constraints.bounds(j); return lower }),
		Upper: p.perParameter(func(j int) float64 { _, upper := p.Constraints.bounds(j); return upper }),
	}
}

// sets returns the constraints other than bounds.
func (c *Constraints) sets(outputs int) (sets []optimizers.Set) {
	if c.OnlyBounds() {
		return nil
	}
	if len(c.Relations) > 0 {
		sets = append(sets, c.polytope(c.Relations))
	}
	var units []float64
	for _, unit := range c.Units {
		units = append(units, slices.Repeat([]float64{unit}, outputs)...)
	}
	if c.L1 < math.Inf(1) {
		sets = append(sets, optimizers.L1Ball{Radius: c.L1, Weights: units})
	}
	if c.L2 < math.Inf(1) {
		sets = append(sets, optimizers.Ball{Radius: c.L2, Weights: units})
	}
	return sets
}

// joint returns those as the augmented Lagrangian takes them.
func (c *Constraints) joint(outputs int) (constraints []optimizers.Constraint) {
	for _, set := range c.sets(outputs) {
		constraints = append(constraints, optimizers.Inside{Set: set})
	}
	return constraints
}

func (c *Constraints) polytope(relations []Relation) (set optimizers.Polytope) {
	for _, r := range relations {
		normal := func(sign float64) []float64 {
			scaled := make([]float64, len(c.Units))
			kernel.StandardizeBy(scaled, r.Normal, 0, sign, c.Units)
			return scaled
		}
		if r.Lower == r.Upper {
			set.AEq, set.BEq = append(set.AEq, normal(1)), append(set.BEq, r.Upper)
			continue
		}
		if r.Upper < math.Inf(1) {
			set.A, set.B = append(set.A, normal(1)), append(set.B, r.Upper)
		}
		if r.Lower > math.Inf(-1) {
			set.A, set.B = append(set.A, normal(-1)), append(set.B, -r.Lower)
		}
	}
	return set
}

var errContradiction = fmt.Errorf("%w: no coefficients meet all the constraints", optimizers.ErrInfeasible)

// checkFeasible looks for a point that meets the constraints in the file's units, where they are well scaled.
func (p Problem) checkFeasible() error {
	if p.Constraints == nil {
		return nil
	}
	if p.ByClass() { // each class meets them by itself
		p.Outputs = 1
	}
	c := *p.Constraints
	c.Units, p.Constraints = slices.Clone(c.Units), &c
	for j, unit := range c.Units {
		c.Units[j] = math.Ceil(min(unit, 1))
	}
	_, err := p.nearest(make([]float64, p.Size()))
	return err
}

// nearest returns the point within the constraints that is closest to theta.
func (p *Problem) nearest(theta []float64) ([]float64, error) {
	theta = slices.Clone(theta)
	return theta, intersection{p, nil}.Project(theta)
}

// An intersection is all the constraints as one set, and the proximal map of a penalty within it.
type intersection struct {
	*Problem
	optimizers.Penalty
}

// Project implements optimizers.Set.
func (s intersection) Project(x []float64) error { return s.prox(x, nil) }

// Prox implements optimizers.Penalty. That has no error, so a failure gives NaN, which ends the run.
func (s intersection) Prox(x []float64, step float64) {
	if s.prox(x, optimizers.L1{Lambda: step, Weights: s.Penalty.(optimizers.L1).Weights}) != nil {
		kernel.Scale(x, math.NaN(), x)
	}
}

// prox minimises the penalty plus half the squared distance from x, by the augmented Lagrangian. If
// that does not converge, as where the constraints barely meet, its last point within them will do.
func (s intersection) prox(x []float64, penalty optimizers.Penalty) error {
	const within = 1e-10 // of the size of a constraint's terms
	var feasible []float64
	box, from := s.box(), slices.Clone(x)
	if box.Project(x) != nil {
		return errContradiction
	}
	if s.Constraints.OnlyBounds() {
		return nil
	}
	problem := optimizers.Problem{
		Prox: penalty, Set: box, Constraints: s.Constraints.joint(s.Outputs), Curvature: identity{},
		Eval: func(grad, x []float64) (float64, error) {
			move := make([]float64, len(x))
			kernel.Sub(move, x, from)
			copy(grad, move)
			return kernel.Dot(move, move) / 2, nil
		},
		Certify: func(step *optimizers.NewtonStep) (float64, float64, error) {
			if step.Violation <= within {
				feasible = append(feasible[:0], step.X...)
			}
			size := max(kernel.MaxAbs(step.X), kernel.MaxAbs(from), 1e-300)
			return max(kernel.MaxAbs(step.Step)/size, step.Complementarity/size/size), math.Inf(1), nil
		},
	}
	run := optimizers.Options{Method: optimizers.AugmentedLagrangian{}, Tol: 1e-11, ConstraintTol: constraintTol}
	result, err := optimizers.Minimize(context.WithoutCancel(s.X.Rows().Context), problem, x, run)
	switch {
	case result.Status == optimizers.Failed:
		return err
	case result.Status == optimizers.Converged:
		feasible = result.X
	case feasible == nil:
		return errContradiction
	}
	copy(x, feasible)
	return nil
}

// identity is the curvature of half a squared distance.
type identity struct{}

func (identity) CheapSize() int { return math.MaxInt }

func (identity) Refine() bool { return false }

func (identity) Hessian([]float64, []int, float64) (*optimizers.Hessian, error) {
	return &optimizers.Hessian{Cost: math.Inf(1), Times: func(dst, v []float64) error { copy(dst, v); return nil }}, nil
}

// confine gives a named method the constraints as a set, the simplest that describes them.
func (p *Problem) confine(problem *optimizers.Problem) {
	c, box := p.Constraints, p.box()
	sets := c.sets(p.Outputs)
	switch {
	case c == nil:
	case sets == nil:
		problem.Set = box
	case len(sets) == 1 && box.Lower == nil:
		problem.Set = sets[0]
	case !c.hasBall():
		relations := slices.Clone(c.Relations)
		for _, j := range p.Inputs(c.bounded) {
			relations = append(relations, Relation{make([]float64, len(c.Units)), c.Lower[j], c.Upper[j]})
			relations[len(relations)-1].Normal[j] = 1
		}
		problem.Set = c.polytope(relations)
	case problem.Prox != nil:
		problem.Prox = intersection{p, problem.Prox}
	default:
		problem.Set = intersection{p, nil}
	}
}
