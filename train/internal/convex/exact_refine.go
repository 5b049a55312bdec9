package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
)

// worthRefining reports whether a least-squares answer is short of digits, or so quick to
// polish that it does not matter.
func (q *quadratic) worthRefining() bool {
	const quick, wellConditioned = 1e6, 1e-6
	return float64(q.X.Count)*q.X.Entries <= quick || q.weak != nil || q.factor.SmallestPivot() < wellConditioned
}

// refine returns a least-squares answer in the file's units, right to nearly its last digit.
// Undoing the centring would cost the intercept many, so the iteration is on the final
// coefficients, with residuals from the raw table in twice the working precision.
func (q *quadratic) refine(theta []float64) ([]float64, error) {
	const rounds = 8
	beta, step := make([]float64, len(theta)), make([]float64, len(theta))
	q.addInFileUnits(beta, theta)
	last := math.Inf(1)
	for range rounds {
		if err := q.preciseDescent(step, beta); err != nil {
			return nil, err
		}
		if err := q.solve(step, step); err != nil {
			return nil, err
		}
		size := kernel.MaxAbs(step)
		if !(size < last) {
			break
		}
		q.addInFileUnits(beta, step)
		// What a step leaves undone is about its size times the Hessian's error.
		if size > last/4 || size*epsilon < 1e-24*q.factor.SmallestPivot()*kernel.MaxAbs(theta) && q.weak == nil {
			break
		}
		last = size
	}
	q.clearNoise(beta)
	return beta, nil
}

// clearNoise zeroes the coefficients whose part in a score even the long residuals cannot tell
// from nothing. Refining only squares such a one, so it would be shown as 1e-32 or less.
func (q *quadratic) clearNoise(beta []float64) {
	const unseen = 1e-24
	parts := make([]float64, len(beta))
	for j, v := range beta {
		centre, factor := q.X.Transform(j)
		parts[j] = math.Abs(v) * (math.Abs(centre) + q.spread(j)/factor)
	}
	for j, largest := 0, kernel.MaxAbs(parts); j < len(beta); j++ {
		if parts[j]*(1+q.L2[j]) <= unseen*largest { // a huge ridge makes any coefficient small
			beta[j] = 0
		}
	}
}

func (q *quadratic) addInFileUnits(beta, theta []float64) {
	for j, v := range theta {
		centre, factor := q.X.Transform(j)
		beta[j] += v * factor
		beta[0] -= v * factor * centre
	}
}

// preciseDescent sets dst to minus the gradient, in the optimizer's coordinates, at the
// file-unit coefficients beta.
func (q *quadratic) preciseDescent(dst, beta []float64) error {
	size := len(beta)
	// Each tile's sums are split at a fixed binary place, so that the upper parts add exactly.
	grids := make([]float64, size)
	for j := range grids {
		centre, factor := q.X.Transform(j)
		_, exponent := math.Frexp(q.X.Weight * q.Unit * (math.Abs(centre) + q.spread(j)/factor))
		grids[j] = math.Ldexp(1, exponent+8)
	}
	sums := make([]float64, 2*size)
	err := q.X.Sum(sums, 60*q.X.Entries, func(t *design.Tile, sums []float64) {
		add := func(j int, v double) {
			upper := (v.high + grids[j]) - grids[j]
			sums[j] += upper
			sums[size+j] += (v.high - upper) + v.low
		}
		residuals, entries := preciseResiduals(t, beta), t.Entries()
		for j, column := range t.Raw() {
			var total double
			for i, x := range column {
				total = total.plusProduct(residuals[i], x)
			}
			add(j, total)
		}
		for i, r := range residuals {
			for e := entries.Start[i]; e < entries.Start[i+1]; e++ {
				add(int(entries.Index[e]), double{}.plusProduct(r, entries.Value[e]))
			}
		}
	})
	for j := range dst {
		centre, factor := q.X.Transform(j)
		centred := double{sums[j], sums[size+j]}.plusProduct(double{sums[0], sums[size]}, -centre)
		dst[j] = (centred.high+centred.low)*factor/q.X.Weight - q.L2[j]*beta[j]/factor
	}
	return err
}

// preciseResiduals returns weight × (y − score) for each row.
func preciseResiduals(t *design.Tile, beta []float64) []double {
	residuals, entries := make([]double, t.Rows), t.Entries()
	for j, column := range t.Raw() {
		for i, x := range column {
			residuals[i] = residuals[i].plusProduct(double{high: -beta[j]}, x)
		}
	}
	for i, r := range residuals {
		for e := entries.Start[i]; e < entries.Start[i+1]; e++ {
			r = r.plusProduct(double{high: -beta[entries.Index[e]]}, entries.Value[e])
		}
		if r = r.plus(t.Target[i]); t.Offset != nil {
			r = r.plus(-t.Offset[i])
		}
		residuals[i] = double{}.plusProduct(double{high: r.high}.plus(r.low), t.Weight[i])
	}
	return residuals
}

// A double is the unevaluated sum of two floats, which holds about 32 digits.
type double struct{ high, low float64 }

// plus adds x, keeping the rounding error (Knuth's two-sum).
func (d double) plus(x float64) double {
	sum := d.high + x
	part := sum - d.high
	return double{sum, d.low + ((d.high - (sum - part)) + (x - part))}
}

// plusProduct adds a·x. The conversion keeps the compiler from fusing the product into the sum.
func (d double) plusProduct(a double, x float64) double {
	product := float64(a.high * x)
	d.low += math.FMA(a.high, x, -product) + a.low*x
	return d.plus(product)
}
