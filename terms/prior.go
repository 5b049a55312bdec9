package terms

import (
	"slices"

	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/indices"
)

// A Prior is the penalty Σ λ_k/2·|D_k·θ|² on a run of a term's coefficients θ. The fit chooses each λ.
type Prior struct {
	// Name is the term's, with a level if the term has a prior for each.
	Name string
	// The run has Size of the term's inputs, from First on.
	First, Size int
	// Differences has the rows of each D, whose columns count from First. The first D is the
	// identity. Each spline adds its first and its second differences.
	Differences []Sparse

	// Margins has rows that are to be near zero whatever the data: the means of a pure interaction
	// along each variable, which belong to the main effects.
	Margins Sparse

	// Curve is the variable that the run is a spline of, if that is all it is. If that is Scaled by
	// a number, its height matters as well as its shape.
	Curve  *Variable
	Scaled bool
}

// HasPriors reports whether a term brings penalties with it, whether or not it has learned.
func HasPriors(term Term) bool {
	p, ok := term.(Product)
	return ok && p.shrunk()
}

// Priors returns the penalties that a term brings with it, if any. They cover all its inputs.
func Priors(term Term) []Prior {
	if !HasPriors(term) {
		return nil
	}
	p := term.(Product)
	variables, names := p.Variables, []string{p.Title}
	if by := &variables[0]; p.ByLevel {
		variables, names = variables[1:], make([]string, by.size())
		for level := range names {
			names[level] = p.Title + ":" + by.Name + by.label(level)
		}
	}
	size := p.Size().Total() / len(names)
	prior := Prior{Size: size, Differences: []Sparse{{Start: indices.UpTo[int32](size + 1), Index: indices.UpTo[int32](size), Value: slices.Repeat([]float64{1}, size)}}}
	after := size
	prior.Margins.Emptied()
	for j := range variables {
		v := &variables[j]
		if after /= v.size(); v.Spline != nil {
			first, second := v.Spline.differences()
			for _, d := range []Sparse{first, second} {
				prior.Differences = append(prior.Differences, *along(new(Sparse).Emptied(), d, size, v.size(), after))
			}
		}
		if p.Shrunk && len(variables) > 1 {
			along(&prior.Margins, v.mean(), size, v.size(), after)
		}
	}
	if v := &variables[len(variables)-1]; v.Spline != nil && v.size() == size {
		prior.Curve, prior.Scaled = v, len(variables) > 1
	}
	priors := make([]Prior, len(names))
	for level, name := range names {
		prior.Name, prior.First = name, level*size
		priors[level] = prior
	}
	return priors
}

// mean returns one row that averages a variable's functions over the training rows.
func (v *Variable) mean() Sparse {
	weights := v.means()
	return Sparse{Start: []int32{0, int32(len(weights))}, Index: indices.UpTo[int32](len(weights)), Value: weights}
}

// along appends to all the rows d of one variable's n functions for every choice of the others',
// in a run of the given size. The variables after it have so many choices.
func along(all *Sparse, d Sparse, size, n, after int) *Sparse {
	for other := range size / n {
		first := int32(other/after*n*after + other%after)
		for row := range len(d.Start) - 1 {
			for e := d.Start[row]; e < d.Start[row+1]; e++ {
				all.Index, all.Value = append(all.Index, first+d.Index[e]*int32(after)), append(all.Value, d.Value[e])
			}
			all.Start = append(all.Start, int32(len(all.Index)))
		}
	}
	return all
}

// At returns the weight that each of a spline's coefficients has in the curve's height at each x.
func (v *Variable) At(x []float64) Sparse {
	b, pieces, s := v.basis(), make([]int32, len(x)), Sparse{}
	distribution.Locator(b.Breaks)(pieces, x)
	b.write(s.Emptied(), pieces, x)
	return s
}
