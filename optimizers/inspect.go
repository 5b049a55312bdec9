package optimizers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/descent/descent/internal/kernel"
)

// Gradient stores the central-difference gradient of f at x in grad. It steps to
// one side only where f is not finite on the other.
func Gradient(grad []float64, f func(x []float64) float64, x []float64) {
	numericGradient(f, typicalSizes(x), Box{})(grad, x)
}

func numericGradient(f func([]float64) float64, typical scales, box Box) func(grad, x []float64) {
	d := newDifferencer(func(x []float64) (float64, error) { return f(x), nil }, typical, box)
	return func(grad, x []float64) { _ = d.gradient(grad, nil, x, f(x)) } // f has no error to pass on
}

// DirectionalDerivative returns ∇f(x)·dir from a few values of f, however long x is.
func DirectionalDerivative(f func(x []float64) float64, x, dir []float64) float64 {
	// The step in t starts small for every coordinate, and may widen to what suits the largest.
	typical, moved := typicalSizes(x), make([]float64, len(x))
	narrow, wide := typical.relative(x, dir), 0.0
	for i, d := range dir {
		wide = max(wide, math.Abs(d)/max(math.Abs(x[i]), 1))
	}
	narrow, wide = nonzero(narrow), nonzero(wide)
	slope := []float64{0}
	numericGradient(func(t []float64) float64 {
		addScaled(moved, x, t[0]/wide, dir)
		return f(moved)
	}, scales{wide / narrow}, Box{})(slope, []float64{0})
	return slope[0] * wide
}

// A GradientCheck names the coordinate where a gradient is most in doubt.
type GradientCheck struct {
	Index          int
	Given, Numeric float64
	// Error is their difference, less rounding, relative to their size. A right
	// gradient gives about 1e-6 or less, and one that is not finite gives +Inf.
	Error float64
}

// String describes the check in one line.
func (c GradientCheck) String() string {
	return fmt.Sprintf("gradient[%d] is %.6g and differences give %.6g: relative error %.1e", c.Index, c.Given, c.Numeric, c.Error)
}

// CheckGradient compares p's gradient at x with central differences.
func CheckGradient(ctx context.Context, p Problem, x []float64) (GradientCheck, error) {
	if p.Grad == nil && p.Eval == nil {
		return GradientCheck{}, errors.New("optimizers: there is no gradient to check; set Problem.Grad or Problem.Eval")
	}
	r, at, err := inspect(ctx, p, x)
	if err != nil {
		return GradientCheck{}, err
	}
	// Differences at two steps disagree by about their own error.
	coarse, fine, gradError := r.vector(), r.vector(), r.vector()
	d := newDifferencer(r.value, r.typical, r.box())
	if err := d.gradient(coarse, nil, x, at.Smooth); err != nil {
		return GradientCheck{}, err
	}
	d.step /= 2
	if err := d.gradient(fine, gradError, x, at.Smooth); err != nil {
		return GradientCheck{}, err
	}
	var worst GradientCheck
	for i, given := range at.Grad {
		doubt := 16*gradError[i] + 2*math.Abs(coarse[i]-fine[i])
		size := nonzero(max(math.Abs(given), math.Abs(fine[i]), 1e-6*kernel.MaxAbs(fine)))
		off := max(math.Abs(given-fine[i])-doubt, 0) / size
		if !kernel.Finite(given) || !kernel.Finite(fine[i]) {
			off = math.Inf(1)
		}
		if i == 0 || off > worst.Error || math.IsNaN(worst.Error) {
			worst = GradientCheck{Index: i, Given: given, Numeric: fine[i], Error: off}
		}
	}
	return worst, nil
}

// inspect evaluates p at x, outside any run of a method.
func inspect(ctx context.Context, p Problem, x []float64) (*Run, *Point, error) {
	if err := p.check(x); err != nil {
		return nil, nil, err
	}
	r := newRun(ctx, p, x, Options{})
	at, err := r.pointAt(x)
	return r, at, err
}

// A Counterexample shows that f is not convex: f(Mid), on the segment from A to B,
// lies above the chord between f(A) and f(B) by Excess.
type Counterexample struct {
	A, B, Mid []float64
	Excess    float64
}

// CheckConvexity tries seeded random segments, long and short, within radius of
// center in every coordinate. It returns a counterexample, or nil if none of the
// samples is one, which is evidence and no proof. Segments with an end where f is
// not finite are passed over.
func CheckConvexity(f func(x []float64) float64, center []float64, radius float64, samples int) *Counterexample {
	rng := rand.New(rand.NewPCG(3, 3))
	a, b, mid := slices.Clone(center), slices.Clone(center), slices.Clone(center)
	largest := 0.0 // rounding is measured against it, as f may be a difference of large terms
	for sample := range samples {
		// Every other segment runs along one axis, where the others' curvature cannot hide a dent.
		length, axis := math.Pow(100, -rng.Float64()), rng.IntN(max(len(center), 1))
		for i, c := range center {
			a[i] = c + radius*(2*rng.Float64()-1)
			b[i] = a[i]
			if sample%2 == 0 || i == axis {
				b[i] += length * (c + radius*(2*rng.Float64()-1) - a[i])
			}
			mid[i] = (a[i] + b[i]) / 2
		}
		fa, fb := f(a), f(b)
		if !kernel.Finite(fa) || !kernel.Finite(fb) {
			continue
		}
		largest = max(largest, math.Abs(fa), math.Abs(fb))
		if excess := f(mid) - (fa/2 + fb/2); excess > flat*largest && excess > slopeRounding(fa-fb, a, b) {
			return &Counterexample{A: a, B: b, Mid: mid, Excess: excess}
		}
	}
	return nil
}

// slopeRounding is the change in f that rounding the midpoint of a and b may cause.
func slopeRounding(rise float64, a, b []float64) float64 {
	return 16 * epsilon * math.Abs(rise) * kernel.MaxAbs(a) / distanceInf(a, b)
}
