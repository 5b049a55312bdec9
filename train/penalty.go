package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/terms"
)

// lambdas are the strengths in the penalty l1·|w|₁ + l2/2·|w|².
type lambdas struct{ l1, l2 float64 }

// choosePenalty settles a linear model's penalty, and records why. Tuning may leave a
// starting point for the fit.
func (t *task) choosePenalty(s *setup, summary *Summary, stage string) (_ lambdas, start []float64, err error) {
	l1, l2 := s.opts.L1, s.opts.L2
	if !t.refitting {
		t.wide, t.erratic, t.refitting = s.wide(math.Round(s.weight)), s.erratic(), true
	}
	switch ridge := s.defaultRidge(); {
	case l1.given || l2.given || s.opts.wantsErrors():
	case slices.ContainsFunc(s.schema.Terms, terms.IsWords):
		summary.Choices = append(summary.Choices, "The penalty is --l2 cv, as there is free text.")
		l2 = Tuned()
	case !slices.ContainsFunc(s.schema.Terms, func(term terms.Term) bool { return !terms.HasPriors(term) }):
	case t.erratic:
		summary.Choices = append(summary.Choices, "The penalty is --l2 cv, as a few large amounts outweigh the other rows; --l2 0 turns it off.")
		l2 = Tuned()
	case ridge > 0:
		summary.Choices = append(summary.Choices, fmt.Sprintf("The penalty is l2 = %.3g/rows, which keeps coefficients finite; --l2 cv tunes it.", ridge))
		l2 = Fixed(ridge / s.weight)
	case t.wide:
		summary.Choices = append(summary.Choices, fmt.Sprintf(
			"The penalty is --l2 cv, as %s for %s would overfit without one; --l2 0 turns it off.",
			words.Count(s.coefficients(), "coefficient"), words.Count(int(math.Round(s.weight)), "row")))
		l2 = Tuned()
	}
	if l1.tuned || l2.tuned || l1.value > 0 {
		_, err = s.chooseSmoothness(cmp.Or(l2.value, 1/s.weight))
	} else {
		start, err = s.chooseSmoothness(l2.value)
	}
	if (l1.tuned || l2.tuned) && err == nil {
		return t.tune(s, l1, l2, summary, stage)
	}
	return lambdas{l1.value, l2.value}, start, err
}

// defaultRidge returns the default l2, times the rows.
func (s *setup) defaultRidge() float64 { return family.Describe(s.loss).Ridge * s.information() }

// information returns how much a row tells about a score that has a link, as a share of
// what a count of 1 does, and no more than that. Small rates tell little, so that a default
// penalty must shrink with them.
func (s *setup) information() float64 {
	if traits := s.loss.Traits(); traits.InTargetUnits() || traits.Classifies || family.Asymptote(s.loss, s.prior[0]) != 0 {
		return 1
	}
	curvature := family.Row([]float64{0})
	s.loss.Curvature(curvature, family.Row([]float64{family.Link(s.loss, s.prior[0])}), s.prior)
	// It has the digits that the summary states.
	if rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", curvature.Data[0]), 64); rounded > 0 {
		return min(1, rounded)
	}
	return 1
}

// coefficients counts those of a fit without a penalty, with the intercept. Terms that bring their
// own count as one each.
func (s *setup) coefficients() (count int) {
	s.schema.SetBaselines(!s.opts.NoIntercept, false)
	for _, term := range s.schema.Terms {
		if count++; !terms.HasPriors(term) {
			count += term.Size().Total() - 1
		}
	}
	if s.opts.NoIntercept {
		return count
	}
	return count + 1
}

// unevenness returns the squared coefficient of variation of amounts under a log link, or 1 if that is more.
// So many of them tell about as much about their mean as one ordinary row does.
func (s *setup) unevenness() float64 {
	if !s.loss.Traits().LogLink || !(s.prior[0] > 0) {
		return 1
	}
	return max(1, math.Pow(s.deviation/s.prior[0], 2))
}

// erratic reports whether amounts of unknown dispersion are so uneven that they count as too few rows.
func (s *setup) erratic() bool {
	likelihood, uneven := family.Describe(s.loss).Likelihood, s.unevenness()
	return likelihood != nil && likelihood.FreeDispersion && uneven > 1 && s.wide(s.weight/uneven)
}

// wide reports whether so many rows are too few to do without a penalty.
func (s *setup) wide(rows float64) bool {
	const few, rowsForEach = 20, 10
	coefficients := float64(s.coefficients())
	return coefficients > few && rows < rowsForEach*coefficients || rows <= coefficients
}

// strengths returns the penalty on each input in the schema's coordinates, the intercept's first
// if there is one.
func (s *setup) strengths(p lambdas) (penalty.Sum, error) {
	factors, err := s.penaltyFactors()
	if err != nil {
		return penalty.Sum{}, err
	}
	first := 1
	if s.opts.NoIntercept {
		first = 0
	}
	l1, l2 := make(penalty.Lasso, first+len(factors)), make(penalty.Ridge, first+len(factors))
	kernel.Scale(l1[first:], p.l1, factors)
	kernel.Scale(l2[first:], p.l2, factors)
	if s.opts.NoStandardize {
		for j, input := range s.schema.DenseInputs() {
			seen := 1 / input.Scale // the weight that the penalty sees, for a parameter of 1
			l1[first+j], l2[first+j] = l1[first+j]*seen, l2[first+j]*seen*seen
		}
	}
	sum := penalty.New(len(l1), l1, l2)
	s.group(&sum, first)
	s.strengthsOfPriors().AddTo(&sum, s.priors(), s.weight)
	return sum, nil
}

// penaltyFactors looks for each input under its own name, and then its term's.
func (s *setup) penaltyFactors() ([]float64, error) {
	given, factors := s.opts.PenaltyFactors, slices.Repeat([]float64{1}, s.schema.Width())
	if len(given) == 0 {
		return factors, nil
	}
	known := map[string]bool{}
	for j, input := range s.schema.Inputs() {
		for _, name := range []string{s.schema.Terms[input.Term].Name(), input.Name} {
			if factor, ok := given[name]; ok {
				factors[j], known[name] = factor, true
			}
		}
	}
	for name := range given {
		// A fold may lack a level that the whole table has.
		if !known[name] && !s.refit {
			return nil, optionError{fmt.Errorf("there is a penalty factor for %q, but no such feature or coefficient", name)}
		}
	}
	return factors, nil
}
