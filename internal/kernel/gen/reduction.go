package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func reductionKernels() {
	kernel("dot(x, y []float64) float64", func() {
		x, y, total := base("x"), base("y"), zeros(4)
		each("x", 4, func(s span) { total.addProduct(s.load(x), s.load(y)) })
		result(0, total.reduce(VADDPD))
	})
	kernel("sum(x []float64) float64", func() {
		x, total := base("x"), zeros(4)
		each("x", 4, func(s span) { total.accumulate(VADDPD, s.load(x)) })
		result(0, total.reduce(VADDPD))
	})
	kernel("magnitudes(x []float64) (largest, total float64)", func() {
		x, largest, total := base("x"), zeros(4), zeros(4)
		each("x", 4, func(s span) {
			size := s.load(x).abs()
			largest.accumulate(VMAXPD, size)
			total.accumulate(VADDPD, size)
		})
		result(0, largest.reduce(VMAXPD))
		result(1, total.reduce(VADDPD))
	})
	kernel("moments(x, weight []float64, shift float64) (total, sum, squares, low, high float64)", moments)
}

func result(i int, v reg.Register) { VMOVSD(v, argument(ReturnIndex(i))) }

func moments() {
	x, weight, shift := base("x"), base("weight"), scalar("shift")
	total, sum, squares := zeros(1), zeros(1), zeros(1)
	low, high := constant(math.Inf(1)), constant(math.Inf(-1))
	zero, nan := zeros(1), constant(math.NaN())
	each("x", 1, func(s span) {
		PREFETCHT0(s.address(x, 0).Offset(32 * cacheLine))
		w := s.load(weight)
		v := w.is(greater, zero).choose(s.load(x), nan)
		counts := v.is(ordered, v)
		w, d := counts.keep(w), counts.keep(v.sub(shift))
		wd := w.mul(d)
		total.accumulate(VADDPD, w)
		sum.accumulate(VADDPD, wd)
		squares.addProduct(wd, d)
		low.accumulate(VMINPD, v)
		high.accumulate(VMAXPD, v)
	})
	result(0, total.reduce(VADDPD))
	result(1, sum.reduce(VADDPD))
	result(2, squares.reduce(VADDPD))
	result(3, low.reduce(VMINPD))
	result(4, high.reduce(VMAXPD))
}
