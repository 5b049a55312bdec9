package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
)

// RobustScale estimates the deviation of the noise in a numeric target, unmoved by outliers,
// from the residuals of a median regression on x. If x has too many inputs for that, it uses
// the target's own median, and linear is false. unit is the target's natural size.
func RobustScale(x *design.Matrix, unit float64) (scale float64, linear bool, err error) {
	const (
		enoughRows = 50_000
		// For normal noise, these are the median and the mean size, in deviations.
		median, mean = 0.6744897501960817, 0.7978845608028654
	)
	if linear = x.Inputs() <= maxFactored/4 && 2*float64(x.Inputs()) <= x.Weight; !linear {
		x = x.Bare()
	}
	if sample, err := x.SteadySample(x.Count / max(enoughRows, 100*x.Inputs())); err != nil {
		return 0, false, err
	} else if 2*sample.Count >= enoughRows {
		x = sample
	}
	none := make([]float64, x.Inputs())
	p := Problem{X: x, Loss: model.Quantile{Q: 0.5}, Outputs: 1, L1: none, L2: none, Unit: unit}
	fit, err := Solve(p, optimizers.Options{Tol: 1e-6})
	if err != nil {
		return 0, false, err
	}
	// The fit passes through a row for each input, and those say nothing of the noise.
	size, err := p.residualQuantile(fit.X, 0.5+0.5*min(0.5, float64(x.Inputs())/x.Weight))
	switch {
	case size > 1e-6*fit.F && size > 1e-12*unit:
		return size / median, linear, err
	case fit.F > 1e-12*unit: // most rows fit exactly
		return 2 * fit.F / mean, linear, err
	}
	return unit, linear, err
}

// residualQuantile returns the size of residual that the given share of the weight is within.
// Sizes sort as their bits do, so each pass finds a few more bits from a histogram.
func (p *Problem) residualQuantile(theta []float64, share float64) (float64, error) {
	const digit, lowest = 10, 13 // bits in a pass, and the last bit found
	share *= 1 + 1e-9            // so that rounding does not decide between two rows
	found, shares := uint64(0), make([]float64, 1<<digit)
	for shift := 63 - digit; shift >= lowest; shift -= digit {
		err := p.X.Mean(shares, p.passCost(), func(t *design.Tile, sums []float64) {
			for i, z := range p.scores(t, theta).Row(0) {
				if bits := math.Float64bits(math.Abs(z-t.Target[i])) >> shift; bits>>digit == found {
					sums[bits%(1<<digit)] += t.Weight[i]
				}
			}
		})
		if err != nil {
			return 0, err
		}
		bin := 0
		for ; bin < len(shares)-1 && share > shares[bin]; bin++ {
			share -= shares[bin]
		}
		found = found<<digit | uint64(bin)
	}
	return math.Float64frombits(found << lowest), nil
}
