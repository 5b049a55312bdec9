package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/glm"
	"github.com/descent/descent/train/internal/hessian"
)

// interpret puts a convex fit's findings into the result, whose model is complete.
func (s *setup) interpret(r *Result, f *glm.Solution) {
	if s.countsNothing() {
		r.Status, r.GapBound = NoOptimum, unknown
		r.Reason = "no optimum: every count is zero, so the intercept falls without end whatever the penalty; check --target"
		return
	}
	r.Notes = append(r.Notes, s.suspicions(r)...)
	if f.Separating != nil {
		r.Status, r.GapBound, r.Reason = NoOptimum, unknown, s.explainSeparation(f.Separating)
		return
	}
	r.Notes = append(r.Notes, s.explainDependences(f.Dependences)...)
}

func (s *setup) explainSeparation(inputs []int) string {
	cause := "the classes can be told apart without error, in some rows or all, by"
	if traits := s.loss.Traits(); traits.LogitLink {
		cause = "every proportion is 0 or 1 in the rows picked out by"
	} else if !traits.Classifies {
		cause = "every count is zero in the rows picked out by"
	}
	remedy := "add a penalty"
	if s.opts.wantsErrors() {
		remedy = "use a penalty in place of --errors and --cluster"
		if column := s.soleColumn(inputs); column != "" && s.opts.Formula == "" {
			remedy = fmt.Sprintf("add --ignore %q, or %s", column, remedy)
		} else if column != "" {
			remedy = fmt.Sprintf("leave %q out, or %s", column, remedy)
		}
	}
	return fmt.Sprintf("no optimum: %s %s, so coefficients grow without end; %s, such as --l2 %.1g",
		cause, listInputs(inputs, s.inputNames(), false), remedy, 1/s.weight)
}

// soleColumn returns the column that some inputs come from, if there is just one and the model has others.
func (s *setup) soleColumn(inputs []int) string {
	all, names := s.inputs(), []string(nil)
	for _, j := range inputs {
		if term := all[j].Term; term >= 0 {
			for _, c := range s.schema.Terms[term].Columns() {
				names = append(names, c.Name)
			}
		}
	}
	if names = slices.Compact(names); len(names) != 1 || len(s.schema.Terms) == 1 {
		return ""
	}
	return names[0]
}

func (s *setup) explainDependences(dependences []hessian.Dependence) (notes []string) {
	const mostNamed = 5
	for _, d := range dependences[:min(len(dependences), mostNamed)] {
		names := s.inputNames()
		note := fmt.Sprintf("%s are linearly dependent, so only their joint effect is known", listInputs(d.Inputs, names, true))
		if len(d.Inputs) == 1 {
			note = fmt.Sprintf("%q does not vary in the training rows", names[d.Redundant])
		}
		if s.opts.structured() {
			note += fmt.Sprintf("; %q is left at 0", names[d.Redundant])
		}
		notes = append(notes, note+".")
	}
	if more := len(dependences) - mostNamed; more > 0 {
		notes = append(notes, fmt.Sprintf("The same holds for %s of inputs.", words.Count(more, "more set")))
	}
	return notes
}

// countsNothing reports whether the intercept of a fit to counts, which is never penalised, has no best value.
func (s *setup) countsNothing() bool {
	return s.classes == nil && family.Asymptote(s.loss, 0) < 0 && s.prior[0] == 0 && !s.opts.NoIntercept
}

// suspicions remarks on a regression too good to be true: of a constant, or with its answer among its inputs.
func (s *setup) suspicions(r *Result) []string {
	const roundingOnly, negligible = 1e-10, 1e-6 // of the target's deviation
	amplyDetermined := min(float64(s.rows.Total()), s.weight) >= float64(2*s.schema.Width()+2)
	switch {
	case s.loss.Traits().Classifies:
		return nil
	case s.deviation == 0 && !s.rows.HasOffset():
		return []string{fmt.Sprintf("The target is %g in every training row; --target names another column.", s.prior[0])}
	case !s.leastSquares() || !amplyDetermined || !(math.Sqrt(float64(r.Objective)) < roundingOnly*s.deviation):
		return nil
	}
	var used []int
	var names []string
	for j, input := range s.schema.Inputs() {
		effect := math.Abs(r.Model.Layers[0].Weights[j][0]) * spreadOf(input)
		if names = append(names, input.Name); effect > negligible*s.deviation {
			used = append(used, j)
		}
	}
	if used == nil {
		return nil
	}
	return []string{fmt.Sprintf("The target follows exactly from %s; --ignore leaves out a column that gives the answer away.", listInputs(used, names, true))}
}
