package train

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/constraint"
	"github.com/descent/descent/train/internal/glm"
)

// maxCoupled is the most coefficients of a model with a constraint that joins several.
const maxCoupled = 5000

// limits states the constraints for the schema's inputs. It is nil if there are none.
func (s *setup) limits() (*glm.Constraints, error) {
	comparisons, err := constraint.Parse(s.opts.Constraints)
	if err != nil || comparisons == nil {
		return nil, err
	}
	inf, names := math.Inf(1), s.inputNames()
	l := &glm.Constraints{L1: inf, L2: inf, Lower: slices.Repeat([]float64{-inf}, len(names)), Upper: slices.Repeat([]float64{inf}, len(names))}
	l.Units = perInput(s, func(input terms.Input) float64 {
		if input == intercept {
			return 0 // which leaves it free
		}
		return 1 / input.Scale
	})
	for _, c := range comparisons {
		if err := s.addLimit(l, c, names); err != nil {
			return nil, optionError{err}
		}
	}
	if radius := min(l.L1, l.L2); radius <= 0 { // a point, or less, has no price
		bound(l, indices.UpTo[int](len(names)), -radius, radius)
		l.L1, l.L2 = inf, inf
	}
	return l, s.checkLimits(l)
}

func bound(l *glm.Constraints, inputs []int, lower, upper float64) {
	for _, j := range inputs {
		if l.Units[j] > 0 {
			l.Lower[j], l.Upper[j] = max(l.Lower[j], lower), min(l.Upper[j], upper)
		}
	}
}

func (s *setup) addLimit(l *glm.Constraints, c constraint.Comparison, names []string) error {
	if c.Monotone {
		return s.holdMonotone(l, c, names)
	}
	if first := c.Terms[0]; first.Keyword && first.Name != "sum" {
		switch lower, upper := c.Over(first.Factor); first.Name {
		case "all":
			bound(l, indices.UpTo[int](len(names)), lower, upper)
		case "l1":
			l.L1 = min(l.L1, upper)
		case "l2":
			l.L2 = min(l.L2, upper)
		}
		return nil
	}
	normal, known := make([]float64, len(names)), true
	for _, term := range c.Terms {
		inputs, err := s.resolve(term, names)
		if err != nil {
			return err
		}
		known = known && inputs != nil
		for _, j := range inputs {
			normal[j] += term.Factor
		}
	}
	switch used := slices.DeleteFunc(indices.UpTo[int](len(names)), func(j int) bool { return normal[j] == 0 }); {
	case len(used) == 1:
		lower, upper := c.Over(normal[used[0]])
		bound(l, used, lower, upper)
	case len(used) > 0 || known:
		l.Relations = append(l.Relations, glm.Relation{Normal: normal, Lower: c.Lower, Upper: c.Upper})
	}
	return nil
}

// resolve returns the inputs that a term stands for. A fold may lack a level that the whole
// table has, and then there are none.
func (s *setup) resolve(term constraint.Summand, names []string) ([]int, error) {
	inputs := indices.UpTo[int](len(names))
	if !s.opts.NoIntercept {
		inputs = inputs[1:]
	}
	if term.Keyword {
		return inputs, nil
	}
	if exact := slices.IndexFunc(inputs, func(j int) bool { return names[j] == term.Name }); exact >= 0 {
		return inputs[exact:][:1], nil
	}
	inputs = slices.DeleteFunc(inputs, func(j int) bool { return !strings.EqualFold(names[j], strings.TrimSpace(term.Name)) })
	switch {
	case len(inputs) == 1:
		return inputs, nil
	case s.refit:
		return nil, nil
	case len(inputs) > 1:
		return nil, term.At.Fail(fmt.Sprintf("this could be %q or %q; match the case", names[inputs[0]], names[inputs[1]]))
	}
	return nil, s.unknownCoefficient(term, names)
}

func (s *setup) unknownCoefficient(term constraint.Summand, names []string) error {
	for _, f := range s.schema.Columns() {
		switch {
		case len(f.Levels) == 0:
		case strings.EqualFold(f.Name, term.Name):
			return term.At.Fail(fmt.Sprintf("%q has a coefficient for each level; name one, as in %q", f.Name, "`"+f.Name+"="+f.Levels[len(f.Levels)-1]+"`"))
		case strings.EqualFold(f.Name+"="+f.Levels[0], term.Name):
			return term.At.Fail(fmt.Sprintf("%q is the baseline, which has no coefficient unless there is a penalty", term.Name))
		}
	}
	if strings.EqualFold(strings.Trim(term.Name, "()"), strings.Trim(InterceptName, "()")) {
		return term.At.Fail("the intercept cannot be constrained; --no-intercept holds it at 0")
	}
	return term.At.Fail(fmt.Sprintf("there is no coefficient %q; the model has %s", term.Name, listInputs(indices.UpTo[int](len(names)), names, false)))
}

// checkLimits refuses what the model or the optimizer cannot honour.
func (s *setup) checkLimits(l *glm.Constraints) error {
	switch {
	case l.Relations != nil && s.loss.Traits().Coupled:
		return optionError{errors.New("softmax predicts the same if a column's coefficient rises equally in every class, so a --constraint on a sum of coefficients has no one meaning; bound them or their norm, or use --model svm, which holds it for each class")}
	case l.Relations != nil && len(l.Units) > maxCoupled:
		return optionError{fmt.Errorf("a --constraint that adds up coefficients works for at most %d, and the model has %d; use bounds or a norm", maxCoupled, len(l.Units))}
	case s.opts.uses("lbfgs") && !l.OnlyBounds():
		return optionError{errors.New("--optimizer lbfgs can honour no --constraint but bounds on single coefficients; use auto or nesterov")}
	}
	return nil
}

// snapToBounds undoes the rounding of the change of units, for a coefficient on a bound.
func snapToBounds(weights [][]float64, l *glm.Constraints) {
	if l == nil {
		return
	}
	first := len(l.Units) - len(weights)
	for j, row := range weights {
		for k, w := range row {
			for _, limit := range []float64{l.Lower[first+j], l.Upper[first+j]} {
				if math.Abs(w-limit) <= 1e-15*math.Abs(w) {
					row[k] = limit
				}
			}
			row[k] = min(max(row[k], l.Lower[first+j]), l.Upper[first+j])
		}
	}
}

// holdMonotone keeps each curve of a variable from turning, by ordering its B-splines' coefficients.
// For a plain number it bounds the slope.
func (s *setup) holdMonotone(l *glm.Constraints, c constraint.Comparison, names []string) error {
	of, found := c.Terms[0], false
	for _, p := range s.priors() {
		if p.Curve == nil || !strings.EqualFold(strings.Trim(p.Curve.Name, "`"), of.Name) {
			continue
		}
		if found = true; p.Curve.Spline.Period != 0 {
			return of.At.Fail(fmt.Sprintf("%s is cyclic, so it must come back to where it began", p.Name))
		}
		steps := p.Differences[1]
		for pair := range slices.Chunk(steps.Index, 2) {
			normal := make([]float64, len(names))
			normal[p.First+int(pair[0])], normal[p.First+int(pair[1])] = -1, 1
			l.Relations = append(l.Relations, glm.Relation{Normal: normal, Lower: c.Lower, Upper: c.Upper})
		}
	}
	if found {
		return nil
	}
	c.Monotone = false
	return s.addLimit(l, c, names)
}

// monotone reports whether a constraint holds a variable's curve so.
func (o *Options) monotone(variable string) bool {
	comparisons, _ := constraint.Parse(o.Constraints) // which have been checked
	return slices.ContainsFunc(comparisons, func(c constraint.Comparison) bool { return c.Monotone && strings.EqualFold(c.Terms[0].Name, variable) })
}
