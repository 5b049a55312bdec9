package train

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train/internal/convex"
)

// report puts a convex fit's findings into the result, whose model is complete.
func (s *setup) report(r *Result, f *convex.Findings) error {
	if f.Refined != nil {
		r.Model.Layers = s.layers(f.Refined)
	}
	if s.countsNothing() {
		r.Status, r.GapBound = NoOptimum, Number(math.NaN())
		r.Reason = "no optimum: every count is zero, so the intercept falls without end whatever the penalty; check --target"
		return nil
	}
	r.Notes = append(r.Notes, s.suspicions(r)...)
	if f.Runaway == nil && f.Dependences == nil {
		return s.infer(r, f)
	}
	names := s.inputNames()
	if f.Runaway != nil {
		r.Status, r.GapBound = NoOptimum, Number(math.NaN())
		cause := "the classes can be told apart without error, in some rows or all, by"
		if !s.loss.Traits().Classifies {
			cause = "every count is zero in the rows picked out by"
		}
		r.Reason = fmt.Sprintf("no optimum: %s %s, so coefficients grow without end; add a penalty, such as --l2 %.1g",
			cause, listInputs(f.Runaway, names, false), 1/s.weight)
		return nil
	}
	const mostNamed = 5
	for _, d := range f.Dependences[:min(len(f.Dependences), mostNamed)] {
		note := fmt.Sprintf("%s are linearly dependent, so only their joint effect is known", listInputs(d.Inputs, names, true))
		if len(d.Inputs) == 1 {
			note = fmt.Sprintf("%q does not vary in the training rows", names[d.Redundant])
		}
		if s.opts.auto() {
			note += fmt.Sprintf("; %q is left at 0", names[d.Redundant])
		}
		r.Notes = append(r.Notes, note+".")
	}
	if more := len(f.Dependences) - mostNamed; more > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The same holds for %s of inputs.", words.Count(more, "more set")))
	}
	return s.infer(r, f)
}

// countsNothing reports whether a Poisson fit's intercept, which is never penalised, has no best value.
func (s *setup) countsNothing() bool {
	return s.loss == model.Poisson{} && s.prior[0] == 0 && !s.opts.NoIntercept
}

// suspicions remarks on a regression too good to be true: of a constant, or with its answer among its inputs.
func (s *setup) suspicions(r *Result) []string {
	const roundingOnly, negligible = 1e-10, 1e-6 // of the target's deviation
	amplyDetermined := min(float64(s.rows.Total()), s.weight) >= float64(2*s.schema.Width()+2)
	switch {
	case s.loss.Traits().Classifies:
		return nil
	case s.deviation == 0 && s.rows.Offset == nil:
		return []string{fmt.Sprintf("The target is %g in every training row; --target names another column.", s.prior[0])}
	case !s.leastSquares() || !amplyDetermined || !(math.Sqrt(float64(r.Objective)) < roundingOnly*s.deviation):
		return nil
	}
	var used []int
	var names []string
	for j, input := range s.schema.Inputs() {
		effect := math.Abs(r.Model.Layers[0].Weights[j][0])
		if input.Numeric {
			effect *= s.schema.Features[input.Feature].Deviation
		}
		if names = append(names, input.Name); effect > negligible*s.deviation {
			used = append(used, j)
		}
	}
	if used == nil {
		return nil
	}
	return []string{fmt.Sprintf("The target follows exactly from %s; --ignore leaves out a column that gives the answer away.", listInputs(used, names, true))}
}

// inputNames lists the optimizer's inputs.
func (s *setup) inputNames() []string {
	var names []string
	if !s.opts.NoIntercept {
		names = append(names, InterceptName)
	}
	for _, input := range s.schema.Inputs() {
		names = append(names, input.Name)
	}
	return names
}

// listInputs words a few of the inputs, and the intercept only if asked or alone.
func listInputs(inputs []int, names []string, withIntercept bool) string {
	const most = 6
	var quoted []string
	for _, j := range inputs {
		if withIntercept || names[j] != InterceptName || len(inputs) == 1 {
			quoted = append(quoted, strconv.Quote(names[j]))
		}
	}
	if len(quoted) > most {
		quoted = append(quoted[:most-1], fmt.Sprintf("%d more", len(quoted)-most+1))
	}
	last := len(quoted) - 1
	if last == 0 {
		return quoted[0]
	}
	return strings.Join(quoted[:last], ", ") + " and " + quoted[last]
}
