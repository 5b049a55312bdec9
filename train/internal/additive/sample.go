package additive

import (
	"cmp"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/distribution"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/terms"
)

const (
	// Pairs are sought among mostAxes variables, in a sample of rows that has at most sampleCells.
	mostAxes, sampleRows, sampleCells = 100, 1 << 16, 1 << 21
	// A number is cut into at most finest bins. A category with more than mostLevels is in no pair.
	finest, mostLevels = 32, 64
)

// A sample is some rows' bins, with what the fit leaves of their targets.
type sample struct {
	axes       []*axis
	residuals  []residual
	outputs    int
	dispersion float64
}

// A residual is the weighted slope and curvature of one row's loss, in one output.
type residual struct {
	row, output      int32
	slope, curvature float64
}

// An axis is a variable's bins or levels.
type axis struct {
	variable terms.Variable
	codes    []uint8
	scale
}

// A scale counts an axis's bins. Only the first of them, so many as are ordered, can be merged.
type scale struct{ size, ordered int }

// coarse returns the bin of a code, once the ordered ones are merged into at most so many.
func (s scale) coarse(code, bins int) int {
	if s.ordered <= bins {
		return code
	}
	if code < s.ordered {
		return code * bins / s.ordered
	}
	return code - s.ordered + bins
}

func (s scale) coarsen(codes []int, bins int) {
	for i, code := range codes {
		codes[i] = s.coarse(code, bins)
	}
}

func (s scale) merged(bins int) scale {
	return scale{s.coarse(s.size-1, bins) + 1, min(s.ordered, bins)}
}

func newSample(fit Fit) (*sample, error) {
	variables := candidates(fit)
	values := make([]func(*terms.Tile) []float64, len(variables))
	for j := range variables {
		var err error
		if values[j], err = variables[j].Values(fit.X.Rows()); err != nil {
			return nil, err
		}
	}
	outputs, width := fit.Outputs, len(variables)+2*fit.Outputs
	rows, err := fit.X.Gather(min(sampleRows, sampleCells/width), width, func(t *design.Tile, columns [][]float64) {
		z := fit.Scores(t, fit.Theta)
		slopes, curvatures := fit.Slopes(t, z), fit.OwnCurvatures(t, z)
		for k := range outputs {
			kernel.Mul(slopes.Row(k), slopes.Row(k), t.Weight)
			columns[k], columns[outputs+k] = slopes.Row(k), curvatures.Row(k)
		}
		for j, value := range values {
			columns[2*outputs+j] = value(t)
		}
	})
	s := &sample{make([]*axis, len(variables)), residualsOf(rows.Columns[:outputs], rows.Columns[outputs:2*outputs]), outputs, fit.Dispersion}
	fit.X.Rows().Pool.Run(len(variables), func(_, j int) { s.axes[j] = newAxis(variables[j], rows.Columns[2*outputs+j], rows.Weight) })
	s.axes = slices.DeleteFunc(s.axes, func(a *axis) bool { return a.size < 2 })
	return s, err
}

// residualsOf leaves out those that a classifier is sure and right about.
func residualsOf(slopes, curvatures [][]float64) (residuals []residual) {
	const negligible = 0.05 // beside the mean
	for k := range slopes {
		rows := float64(len(slopes[k]))
		leastCurvature, leastSquare := negligible*kernel.Sum(curvatures[k])/rows, negligible*kernel.Dot(slopes[k], slopes[k])/rows
		for i, slope := range slopes[k] {
			if curvatures[k][i] >= leastCurvature || slope*slope >= leastSquare {
				residuals = append(residuals, residual{int32(i), int32(k), slope, curvatures[k][i]})
			}
		}
	}
	return residuals
}

// candidates returns the variables that may be in a pair. Of too many, it keeps those with the largest coefficients.
func candidates(fit Fit) (variables []terms.Variable) {
	firsts, sizes := fit.Schema.Firsts(), map[string]float64{}
	weights := fit.Theta[len(fit.Theta)-fit.Schema.Width()*fit.Outputs:]
	for j, term := range fit.Schema.Terms {
		if p, ok := term.(terms.Product); ok && p.Shrunk && p.Size().Levels <= mostLevels && !fit.Alone(p.Variables[0].Name) {
			variables = append(variables, p.Variables[0])
			sizes[p.Variables[0].Name] = kernel.MaxAbs(weights[firsts[j]*fit.Outputs:][:p.Size().Total()*fit.Outputs])
		}
	}
	if len(variables) > mostAxes {
		slices.SortStableFunc(variables, func(a, b terms.Variable) int { return cmp.Compare(sizes[b.Name], sizes[a.Name]) })
	}
	return variables[:min(len(variables), mostAxes)]
}

func newAxis(v terms.Variable, values, weights []float64) *axis {
	const enough = 4096 // rows to place the bins by
	a := &axis{variable: v, codes: make([]uint8, len(values))}
	var knots []float64
	if v.Spline != nil {
		var some, theirs []float64
		for i := 0; i < len(values); i += 1 + len(values)/enough {
			some, theirs = append(some, values[i]), append(theirs, weights[i])
		}
		knots = distribution.New(some, theirs).Knots(finest)
		a.ordered, a.size = len(knots), len(knots)
	}
	pieces := make([]int32, len(values))
	if knots != nil {
		distribution.Locator(knots[:len(knots)-1])(pieces, values)
	}
	for i, x := range values {
		code := int(x)
		if knots != nil {
			code = int(pieces[i])
		}
		a.codes[i], a.size = uint8(code), max(a.size, code+1)
	}
	return a
}
