package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func activationKernels() {
	activation("relu", func(z input) (value vec, slope input) {
		value = z().atLeast(zeros(1))
		return value, func() vec { return value.is(greater, zeros(1)).keep(constant(1)) }
	})
	activation("sigmoid", func(z input) (value vec, slope input) {
		p := logistic(z)
		return p, func() vec { return p.copies(len(p)).subProduct(p, p) }
	})
	activation("tanh", func(z input) (value vec, slope input) {
		if lane.size == double.size {
			value = tanh(z)
		} else {
			value = logistic(func() vec { return z().mul(constant(2)) }).mul(constant(2)).sub(constant(1))
		}
		return value, func() vec { return constant(1).copies(len(value)).subProduct(value, value) }
	})
	activation("silu", func(z input) (value vec, slope input) {
		p := logistic(z)
		value = z().mul(p)
		return value, func() vec { return p.add(value).subProduct(value, p) }
	})
}

// activation declares the kernels that set a to keep·f(z), and slope to keep·f′(z). Either slope or
// keep may be empty.
func activation(name string, f func(z input) (value vec, slope input)) {
	inBoth(name+"(a, slope, z, keep []T)", func() {
		a, slope, z, keep := base("a"), base("slope"), base("z"), base("keep")
		each("a", 4, func(s span) {
			value, derivative := f(func() vec { return s.load(z) })
			store := func(to reg.Register, v vec) {
				when(Param("keep").Len(), func() { v.accumulate(lane.mul, s.load(keep)) })
				s.store(to, v)
			}
			when(Param("slope").Len(), func() { store(slope, derivative()) })
			store(a, value)
		})
	})
}

// logistic returns 1/(1 + e⁻ᶻ). In float32 it writes e⁻ᶻ as 2ⁿ·2ʳ with |r| ≤ ½, and takes the Taylor series of 2ʳ.
func logistic(z input) vec {
	if lane.size == double.size {
		return sigmoid(z, decay(z()))
	}
	const rounder, saturated = 0x1.8p23 + 127, 30
	x := z().atLeast(constant(-saturated)).atMost(constant(saturated)).mul(constant(-math.Log2E))
	rounded := x.add(constant(rounder))
	series := []float64{1}
	for k := 1.0; k <= 6; k++ {
		series = append(series, series[len(series)-1]*math.Ln2/k)
	}
	p := x.sub(rounded.sub(constant(rounder))).polynomial(series)
	return constant(1).div(p.timesPlus(rounded.shift(VPSLLD, 23), constant(1)))
}
