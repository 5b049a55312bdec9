package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/hessian"
)

// entersWhole reports whether a term has several coefficients that a lasso takes or leaves together.
func entersWhole(term terms.Term) bool {
	_, isEntries := term.(terms.Entries)
	return term.Size().Total() > 1 && !isEntries && !terms.IsWords(term)
}

// groups reports whether a schema's lasso is a group lasso.
func (o *Options) groups(schema *terms.Schema) bool {
	return (o.Formula != "" || o.additive()) && o.lasso() && !o.network() && slices.ContainsFunc(schema.Terms, entersWhole)
}

// group turns the lasso of a formula's terms into a group lasso, whose first input is the given one.
// The weight √k for k standardised inputs, and 1 for k that each cover a k-th of the rows, is that
// of Yuan and Lin (2006).
func (s *setup) group(sum *penalty.Sum, first int) {
	if !s.opts.groups(s.schema) {
		return
	}
	inputs := s.schema.Inputs()
	for j, size := 0, 1; j < len(inputs); j += size {
		whole := entersWhole(s.schema.Terms[inputs[j].Term])
		for size = 1; whole && j+size < len(inputs) && inputs[j+size].Term == inputs[j].Term; size++ {
		}
		g := penalty.Group{First: first + j, Size: size}
		l1 := slices.Max(g.Of(sum.L1, 1))
		if inputs[j].Numeric {
			l1 *= math.Sqrt(float64(size))
		}
		if copy(g.Of(sum.L1, 1), slices.Repeat([]float64{l1}, size)); l1 > 0 {
			sum.Groups = append(sum.Groups, g)
		}
	}
}

// checkGroups refuses what a group lasso cannot go with.
func (s *setup) checkGroups(x *design.Matrix) error {
	_, piecewise := family.PiecewiseOf(s.loss)
	var reason string
	switch most := x.Squarable(hessian.MostFactored); {
	case piecewise || s.loss.Traits().Kinked:
		reason = "needs a loss that is smooth, which the " + s.loss.Traits().Name + " loss is not"
	case !s.opts.auto():
		reason = "needs --optimizer auto"
	case s.opts.constrained():
		reason = "takes no --constraint"
	case x.Inputs()*s.architecture.Outputs > most:
		reason = fmt.Sprintf("takes at most %d coefficients, not %d", most, x.Inputs()*s.architecture.Outputs)
	default:
		return nil
	}
	return optionError{fmt.Errorf("--l1 takes or leaves each term whole, and that %s; use --l2", reason)}
}
