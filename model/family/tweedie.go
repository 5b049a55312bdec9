package family

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Tweedie is the loss y·μ⁻ᵃ/a + μᵇ/b, with μ = exp(z), a = Power−1 and b = 2−Power. It suits an
// amount that is often exactly zero, with a variance in proportion to μ to the Power. At a
// Power of 1 it is [Poisson], and at 2 [Gamma].
type Tweedie struct {
	logLink
	Power float64
}

func init() { register(Tweedie{Power: 1.5}) }

func newTweedie(power float64) (Loss, error) {
	if !(power >= 1 && power <= 2) {
		return nil, fmt.Errorf("the Tweedie power must be from 1 to 2, not %g", power)
	}
	return Tweedie{Power: power}, nil
}

// Traits implements [Loss].
func (t Tweedie) Traits() Traits {
	return Traits{Name: "tweedie", Parameter: t.Power, Model: "tweedie", Asymptotic: t.Power < 2, LogLink: true, MaxCurvature: math.Inf(1)}
}

// Describe implements [Family].
func (t Tweedie) Describe() Description {
	d := Gamma{}.Describe()
	d.Title = fmt.Sprintf("Tweedie regression (power %g)", t.Power)
	d.Parameter = &Parameter{Flag: "power", Placeholder: "P", Help: "Power of the mean in the tweedie variance, from 1 to 2 (default: 1.5).", New: newTweedie}
	if t.Power < 2 {
		d.CheckTarget = checkAmount
		d.Likelihood = &Likelihood{
			FreeDispersion: true,
			Information:    func(d, z Scores) { expTimes(d.Row(0), 2-t.Power, z) },
			Log:            func(Totals) float64 { return math.NaN() },
		}
	}
	return d
}

// limit returns the family that this one is at either end of its range, or nil.
func (t Tweedie) limit() Loss {
	switch t.Power {
	case 1:
		return Poisson{}
	case 2:
		return Gamma{}
	}
	return nil
}

// expTimes sets dst to exp(rate·z).
func expTimes(dst []float64, rate float64, z Scores) {
	kernel.Scale(dst, rate, z.Row(0))
	kernel.Exp(dst, dst)
}

// parts sets falling to y·μ⁻ᵃ and rising to μᵇ. The slope is their difference.
func (t Tweedie) parts(falling, rising []float64, z Scores, y []float64) (a, b float64) {
	a, b = t.Power-1, 2-t.Power
	expTimes(falling, -a, z)
	kernel.Mul(falling, falling, y)
	expTimes(rising, b, z)
	return a, b
}

// Evaluate implements [Loss].
func (t Tweedie) Evaluate(value []float64, slope, z Scores, y []float64) {
	if limit := t.limit(); limit != nil {
		limit.Evaluate(value, slope, z, y)
		return
	}
	slopes := slope.Row(0)
	a, b := t.parts(value, slopes, z, y)
	overA, overB := 1/a, 1/b
	for i, falling := range value {
		value[i], slopes[i] = falling*overA+slopes[i]*overB, slopes[i]-falling
	}
}

// Curvature implements [Loss].
func (t Tweedie) Curvature(d, z Scores, y []float64) {
	falling := make([]float64, len(y))
	a, b := t.parts(falling, d.Row(0), z, y)
	kernel.Scale(d.Row(0), b, d.Row(0))
	kernel.Axpy(d.Row(0), a, falling)
}

// FenchelYoung serves [FenchelYoung]. ℓ* has no closed form. But the loss is a sum of two
// exponentials, so any way to share u between them bounds the gap by the sum of theirs. The best
// way is that of the score whose slope is u.
func (t Tweedie) FenchelYoung(value []float64, u, z Scores, y []float64) {
	if limit := t.limit(); limit != nil {
		FenchelYoung(limit, value, u, z, y)
		return
	}
	const near = 1e-6 // in the score, where one Newton step finds that way to rounding
	risings := make([]float64, len(y))
	a, b := t.parts(value, risings, z, y)
	for i, falling := range value {
		dual, rising, fall := u.Data[i], risings[i], 0.0
		miss := dual - (rising - falling)
		switch step := miss / (a*falling + b*rising); {
		case y[i] == 0:
		case math.Abs(step) < near:
			fall = a * falling * step
		case dual >= 0:
			fall = falling - otherPart(rising, b, falling, a, dual)
		default:
			fall = falling - (otherPart(falling, a, rising, b, -dual) - dual)
		}
		value[i] = divergence(falling-fall+dual, rising, miss-fall, b*z.Data[i]) / b
		if y[i] > 0 {
			value[i] += divergence(falling-fall, falling, -fall, math.Log(underflow)) / a
		}
	}
}

// otherPart returns q·exp(−fall·s) at the s for which p·exp(rise·s) is that plus excess. In
// logarithms the equation is concave and nearly straight, so Newton's method solves it from anywhere.
func otherPart(p, rise, q, fall, excess float64) float64 {
	s, part := 0.0, q
	for range 30 {
		step := (math.Log((part+excess)/p) - rise*s) / (rise + fall*part/(part+excess))
		s += step
		if part = q * math.Exp(-fall*s); !(math.Abs(step) > 1e-7*math.Abs(s)) {
			break
		}
	}
	return part
}

// Asymptote serves [Asymptote]: a zero is fitted ever better as the score falls.
func (Tweedie) Asymptote(y float64) int { return Poisson{}.Asymptote(y) }
