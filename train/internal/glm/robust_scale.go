package glm

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/model/penalty"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
)

// RobustScale estimates the deviation of the noise in a numeric target, unmoved by outliers,
// from the residuals of a median regression on x. If x has too many inputs for that, it uses
// the target's own median, and linear is false. unit is the target's natural size.
func RobustScale(x *design.Matrix, unit float64) (scale float64, linear bool, err error) {
	const (
		enoughRows = 50_000
		median     = 0.6744897501960817 // size of normal noise, in deviations
	)
	if linear = x.Inputs() <= 512 && 2*float64(x.Inputs()) <= x.Weight; !linear {
		x = x.Bare()
	}
	if sample, err := x.SteadySample(x.Count / max(enoughRows, 100*x.Inputs())); err != nil {
		return 0, false, err
	} else if 2*sample.Count >= enoughRows {
		x = sample
	}
	p := Problem{Model: hessian.Model{X: x, Loss: family.Quantile{Q: 0.5}, Outputs: 1, Penalty: penalty.New(x.Inputs())}, Unit: unit}
	for j := x.DenseInputs(); j < x.Inputs(); j++ { // a spline's input may all but vanish in every row
		p.Penalty.L2[j] = 1e-9 / unit
	}
	fit, err := Solve(p, optimizers.Options{Tol: 1e-6})
	if err != nil {
		return 0, false, err
	}
	// The fit passes through a row for each input, and those say nothing of the noise.
	signal, share := p.largest(fit.X), 0.5+0.5*min(0.5, float64(x.Inputs())/x.Weight)
	exact := 1e-8*signal + 1e3*p.scoreRounding(fit.X) + epsilon*unit
	size, err := p.residualQuantile(fit.X, share)
	if size > exact || err != nil {
		return size / median, linear, err
	}
	// Most rows fit exactly. No mean of the rest will do, as one outlier could make it anything.
	if signal > 2*p.largest(slices.Concat(fit.X[:1], make([]float64, len(fit.X)-1))) {
		return signal / 100, linear, nil
	}
	for size <= exact && err == nil && (1-share)*x.Weight >= 2 {
		share = (1 + share) / 2
		size, err = p.residualQuantile(fit.X, share)
	}
	if size <= exact {
		return unit, linear, err
	}
	return size / median, linear, err
}

// residualQuantile returns the size of residual that the given share of the weight is within.
// Sizes sort as their bits do, so each pass finds a few more bits from a histogram.
func (p *Problem) residualQuantile(theta []float64, share float64) (float64, error) {
	const digit, lowest = 10, 13 // bits in a pass, and the last bit found
	share *= 1 + 1e-9            // so that rounding does not decide between two rows
	found, shares := uint64(0), make([]float64, 1<<digit)
	for shift := 63 - digit; shift >= lowest; shift -= digit {
		err := p.X.Mean(shares, p.PassCost(), func(t *design.Tile, sums []float64) {
			for i, z := range p.Scores(t, theta).Row(0) {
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
