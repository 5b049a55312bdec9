package train

import (
	"errors"
	"slices"

	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/additive"
	"github.com/descent/descent/train/internal/columns"
	"github.com/descent/descent/train/internal/glm"
	"github.com/descent/descent/train/internal/smoothness"
)

func (o *Options) additive() bool { return o.Model == "additive" }

func (o *Options) checkAdditive() error {
	switch {
	case !o.additive():
		return nil
	case o.Formula != "":
		return errors.New("--model additive writes its own formula; leave out one or the other")
	case o.network():
		return errors.New("--hidden and --activation shape a network; use --model mlp, not additive")
	}
	return nil
}

// usualTerms returns those of the features, when there is no formula.
func (t *task) usualTerms() []terms.Term {
	table := terms.TableOf(t.data.Rows)
	usual := terms.Usual(table, t.features)
	if !t.opts.additive() {
		return usual
	}
	time, _ := columns.Usable(table, t.opts.Time) // the split reports a bad name
	return additive.Mains(table, usual, time, t.data.Rows.Total(), feedforward.Outputs(len(t.data.Classes)))
}

// refine gives the setup and its part the knots and the pairs of variables that a rough fit of the
// part calls for. The part may have so many inputs. It returns a start for the next fit.
func (s *setup) refine(part *setup, problem glm.Problem, most int) (theta []float64, strengths smoothness.Strengths, err error) {
	fit := additive.Fit{Model: problem.Model, Schema: part.schema, Room: most - part.schema.Width(), Alone: s.opts.monotone}
	if fit.Choice, err = smoothness.Choose(problem, part.priors(), nil, smoothness.Roughly); err != nil {
		return nil, nil, err
	}
	curves := additive.Reknotted(fit)
	fit.Room -= additive.MostAdded(curves)
	pairs, err := additive.Pairs(fit)
	if err != nil {
		return nil, nil, err
	}
	added := slices.Concat(curves, pairs)
	learned, err := terms.Learn(s.rows, added)
	if err != nil {
		return nil, nil, err
	}
	s.terms, s.schema.Terms = withTerms(s.terms, added), withTerms(s.schema.Terms, learned.Terms)
	part.schema = &terms.Schema{Terms: withTerms(part.schema.Terms, learned.Terms)}
	theta, strengths = additive.CarryOver(fit, part.schema)
	return theta, strengths, nil
}

// withTerms returns a list in which each of the added terms replaces its namesake, or else comes last.
func withTerms(list, added []terms.Term) []terms.Term {
	list = slices.Clone(list)
	for _, term := range added {
		if j := slices.IndexFunc(list, func(t terms.Term) bool { return t.Name() == term.Name() }); j >= 0 {
			list[j] = term
		} else {
			list = append(list, term)
		}
	}
	return list
}
