package additive

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/smoothness"
)

// Reknotted returns the curves of the fit with a few knots for each degree of freedom that they used,
// if the rows would allow more than the first knots. Most curves are near straight, and need few.
func Reknotted(fit Fit) (curves []terms.Term) {
	const few, forEach = 6, 4
	curves = slices.DeleteFunc(slices.Clone(fit.Schema.Terms), func(term terms.Term) bool { return curveOf(term) == nil })
	rows := fit.X.Rows()
	most := mostKnots(rows.Total(), fit.Outputs, len(curves))
	if most <= firstKnots || len(curves) == 0 {
		return nil
	}
	most = min(most, firstKnots+fit.Room/2/len(curves))
	for j, term := range curves {
		p := term.(terms.Product)
		p.Variables = slices.Clone(p.Variables)
		spline := curve(min(few+int(forEach*fit.Freedom[p.Title]/float64(fit.Outputs)), most))
		spline.Trend = curveOf(term).Spline.Trend
		p.Variables[0].Spline, curves[j] = spline, p
	}
	return curves
}

// curveOf returns the variable of a term that [Mains] made of a number, or else nil.
func curveOf(term terms.Term) *terms.Variable {
	if p, ok := term.(terms.Product); ok && p.Shrunk && len(p.Variables) == 1 && p.Variables[0].Spline != nil && p.Variables[0].Spline.Trimmed {
		return &p.Variables[0]
	}
	return nil
}

// CarryOver returns about the fit's coefficients and strengths, for a schema with its terms, whose
// curves may have other knots, and then more.
func CarryOver(fit Fit, to *terms.Schema) (theta []float64, strengths smoothness.Strengths) {
	outputs := fit.Outputs
	first := len(fit.Theta) - fit.Schema.Width()*outputs
	byTerm := fit.Schema.ByTerm(slices.Collect(slices.Chunk(fit.Theta[first:], outputs)))
	for j, term := range to.Terms {
		if j == len(byTerm) {
			byTerm = append(byTerm, slices.Repeat([][]float64{make([]float64, outputs)}, term.Size().Total()))
			continue
		}
		now, before := curveOf(term), curveOf(fit.Schema.Terms[j])
		if now == nil {
			continue
		}
		// A coefficient is the curve's height at its knot.
		at := before.At(append(slices.Clone(now.Spline.Knots), math.NaN()))
		heights := slices.Collect(slices.Chunk(make([]float64, term.Size().Total()*outputs), outputs))
		for i, height := range heights {
			for e := at.Start[i]; e < at.Start[i+1]; e++ {
				kernel.Axpy(height, at.Value[e], byTerm[j][at.Index[e]])
			}
		}
		// The sum of the squared differences of order k shrinks as the knots' number to the 2k − 1.
		finer := float64(len(heights)) / float64(len(byTerm[j]))
		for k := range 3 {
			fit.Strengths[term.Name()][k] *= math.Pow(finer, float64(2*k-1))
		}
		byTerm[j] = heights
	}
	return slices.Concat(fit.Theta[:first], slices.Concat(to.Join(byTerm)...)), fit.Strengths
}

// MostAdded bounds how many more inputs such curves have than with their first knots.
func MostAdded(curves []terms.Term) (added int) {
	for _, term := range curves {
		added += max(0, curveOf(term).Spline.Most-firstKnots)
	}
	return added
}
