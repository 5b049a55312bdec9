package additive

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/hessian"
	"github.com/descent/descent/train/internal/smoothness"
)

// mostPairs limits the terms that a reader has to look at.
const mostPairs = 30

// A Fit is a model of main effects near its optimum.
type Fit struct {
	hessian.Model
	*smoothness.Choice
	Schema *terms.Schema
	// Room is how many more inputs the model may have.
	Room int
	// Alone reports whether a variable must be in no pair.
	Alone func(variable string) bool
}

// A pair is two axes, and what a table of their cells would add to the log-likelihood.
type pair struct {
	a, b *axis
	table
	fresh bool // it was judged on the residuals as they are now
}

// Pairs returns terms for the pairs of variables that explain most of what the fit leaves. It takes
// the best, takes that one's table out of the residuals, and judges the next best again.
func Pairs(fit Fit) (chosen []terms.Term, err error) {
	s, err := newSample(fit)
	if err != nil {
		return nil, err
	}
	var pairs []pair
	for i, a := range s.axes {
		for _, b := range s.axes[i+1:] {
			pairs = append(pairs, pair{a: a, b: b, fresh: true})
		}
	}
	pool := fit.X.Rows().Pool
	tallies := make([]tally, pool.Workers())
	pool.Run(len(pairs), func(worker, i int) { pairs[i].table = tallies[worker].best(s, pairs[i].a, pairs[i].b) })

	// The bar is low, as the fit shrinks a pair that chance let in. It rises with the number of chances.
	least := 0.3 + math.Log(float64(len(pairs)))/10
	room := min(fit.Room, int(pairBudget(fit.X.Weight, float64(fit.Outputs))))
	for len(chosen) < mostPairs && fit.X.Rows().Context.Err() == nil {
		if pairs = slices.DeleteFunc(pairs, func(p pair) bool { return !(p.gain > least) }); len(pairs) == 0 {
			break
		}
		slices.SortStableFunc(pairs, func(p, q pair) int { return cmp.Compare(q.gain, p.gain) })
		p := &pairs[0]
		if !p.fresh {
			p.table, p.fresh = tallies[0].best(s, p.a, p.b), true
			continue
		}
		if term, size := p.term(room); size <= room {
			chosen, room = append(chosen, term), room-size
			tallies[0].subtract(s, p.a, p.b, p.table)
			for i := range pairs {
				pairs[i].fresh = false
			}
		}
		p.gain = 0
	}
	return chosen, fit.X.Rows().Context.Err()
}

// term returns the pair's, and its number of inputs. It has a few more knots than its table has
// bins, or fewer if those would take over a quarter of the room, or be too many for so small a gain.
func (p *pair) term(room int) (term terms.Product, size int) {
	const fewestKnots, fewInputs, inputsPerGain = 4, 20, 8
	most := int(min(float64(room/4), fewInputs+inputsPerGain*p.gain))
	sizeWith := func(knots int) int { return p.a.merged(knots).size * p.b.merged(knots).size }
	knots := min(p.bins*3/2+2, finest)
	for knots > fewestKnots && sizeWith(knots) > most {
		knots--
	}
	a, b := p.a.variable, p.b.variable
	term = terms.Product{Title: a.Name + ":" + b.Name, Variables: []terms.Variable{a, b}, Shrunk: true}
	for j, v := range term.Variables {
		if v.Spline != nil {
			term.Title, term.Variables[j].Spline = "s("+a.Name+","+b.Name+")", curve(knots)
		}
	}
	return term, sizeWith(knots)
}
