package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
)

const (
	ln2High = 0x1.62e42feep-1 // short enough that its multiples by an exponent are exact
	ln2Low  = math.Ln2 - ln2High

	// Adding rounder leaves the nearest integer, plus the exponent's bias, in the low bits.
	rounder = 0x1.8p52 + 1023

	lowestExp  = -708.3964185322641 // below it eˣ is subnormal
	highestExp = 709.782712893384   // above it eˣ overflows

	signBit      = 1 << 63
	fractionBits = 52
)

// Both series were fitted at Chebyshev nodes, in 50-digit arithmetic.
var (
	// (eʳ − 1)/r for |r| ≤ ½·log 2.
	expSeries = []float64{
		1, 0.5000000000000001, 0.16666666666666669, 0.041666666666623824, 0.008333333333330039,
		0.0013888888917367081, 0.00019841269863171557, 2.4801521057868204e-05, 2.7557268276905696e-06,
		2.7620201591031547e-07, 2.5100472505694996e-08,
	}
	// 2·atanh(s/2)/s in powers of s², for |s| ≤ ⅔.
	logSeries = []float64{
		1, 0.08333333333333333, 0.012500000000004558, 0.0022321428568053718, 0.00043402778744976297,
		8.877826873111747e-05, 1.8781213458201444e-05, 4.063154360856609e-06, 9.156091926262446e-07,
		1.6786076519288395e-07, 7.707617574664846e-08,
	}
)

// An input loads its vec afresh at each call, which frees its registers in between.
type input func() vec

func functionKernels() {
	function("exp", 4, exp)
	function("log", 2, logarithm)
	kernel("softplus(value, slope, x []float64)", softplus)
}

// function declares a kernel that sets dst[i] to formula(x[i]).
func function(name string, unroll int, formula func(x input) vec) {
	kernel(name+"(dst, x []float64)", func() {
		dst, x := base("dst"), base("x")
		each("dst", unroll, func(s span) { s.store(dst, formula(func() vec { return s.load(x) })) })
	})
}

// splitExp writes eˣ as 2ⁿ·(1 + r·p), and returns 2ⁿ as power, which is 0 for n = −1023. It overwrites x.
func splitExp(x vec) (power, r, p vec) {
	rounded := constant(rounder).copies(len(x)).addProduct(x, constant(math.Log2E))
	n := rounded.sub(constant(rounder))
	r = x.subProduct(n, constant(ln2High)).subProduct(n, constant(ln2Low))
	return rounded.shift(VPSLLQ, fractionBits), r, r.polynomial(expSeries)
}

// exp adds n to the exponent's bits, since 2ⁿ alone may overflow where the result does not.
func exp(x input) vec {
	power, r, p := splitExp(x())
	e := p.timesPlus(r, constant(1)).addBits(power).addBits(pattern(1<<64 - 1023<<fractionBits))
	v := x()
	e = v.is(notLess, constant(lowestExp)).keep(e)
	inRange := v.is(notAbove, constant(highestExp))
	return inRange.choose(e, v.add(constant(math.Inf(1))))
}

// decay returns e^−|x|, or 0 where that is subnormal.
func decay(x vec) vec {
	x = x.or(pattern(signBit))
	power, r, p := splitExp(x.is(less, constant(lowestExp)).choose(constant(-1023*math.Ln2), x))
	return p.timesPlus(r, constant(1)).mul(power)
}

// sigmoid returns 1/(1 + e⁻ˣ), given e = decay(x).
func sigmoid(x input, e vec) vec {
	return x().is(less, zeros(1)).choose(e, constant(1)).div(e.add(constant(1)))
}

// softplus uses log(1 + eˣ) = max(x, 0) + log(1 + e^−|x|).
func softplus() {
	value, slope, from := base("value"), base("slope"), base("x")
	each("x", 4, func(s span) {
		x := func() vec { return s.load(from) }
		e := decay(x())
		derivative, positive := sigmoid(x, e), x().atLeast(zeros(1))
		s.store(slope, derivative)
		s.store(value, positive) // waits there, for want of registers
		s.store(value, log1p(e).add(s.load(value)))
	})
}

// tanh uses tanh |x| = m/(m + 2), where m = e^2|x| − 1 is found without cancellation.
func tanh(x input) vec {
	const saturated = 20 // tanh rounds to 1 from here on
	size := x().abs().atMost(constant(saturated))
	power, r, p := splitExp(size.add(size))
	m := p.mul(r)
	m.timesPlus(power, power.sub(constant(1)))
	return m.div(m.add(constant(2))).or(x().and(pattern(signBit)))
}

// log1p returns log(1 + f) for −½ ≤ f ≤ 1, as 2·atanh(s/2) with s = f/(1 + f/2).
func log1p(f vec) vec {
	s := f.div(constant(1).copies(len(f)).addProduct(f, constant(0.5)))
	square := constant(1e-100).copies(len(s)).addProduct(s, s) // never subnormal
	return square.polynomial(logSeries).mul(s)
}

// logarithm writes x as 2ⁿ·m with √½ ≤ m < √2.
func logarithm(x input) vec {
	one, root := math.Float64bits(1), math.Float64bits(math.Sqrt2/2)
	v := x()
	subnormal := v.is(less, constant(0x1p-1022))
	v = subnormal.choose(v.or(constant(1)).sub(constant(1)), v) // times 2¹⁰²², exactly
	bias := subnormal.choose(constant(0x1p52+1023+1022), constant(0x1p52+1023))

	bits := v.addBits(pattern(one - root))
	n := bits.shift(VPSRLQ, fractionBits).or(constant(0x1p52)).sub(bias)
	m := bits.and(pattern(1<<fractionBits - 1)).addBits(pattern(root))
	y := log1p(m.sub(constant(1))).addProduct(n, constant(ln2Low)).addProduct(n, constant(ln2High))

	v = x()
	y = v.is(less, constant(math.Inf(1))).choose(y, v)
	y = v.is(equal, zeros(1)).choose(constant(math.Inf(-1)), y)
	return v.is(less, zeros(1)).choose(constant(math.NaN()), y)
}
