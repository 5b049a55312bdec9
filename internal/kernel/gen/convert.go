package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// These need a length that is a multiple of 8, since one side is half as wide as the other.
func conversionKernels() {
	kernel("narrow(dst []float32, x []float64)", func() {
		x, tiny := base("x"), constant(1e-18)
		eachNarrowed(func(s span) vec {
			v := s.load(x)
			return v.abs().is(notLess, tiny).keep(v)
		})
	})
	kernel("standardizeBy32(dst []float32, x []float64, centre, scale float64, r []float64)", func() {
		x, centre, scale, r := base("x"), scalar("centre"), scalar("scale"), base("r")
		eachNarrowed(func(s span) vec { return s.load(x).sub(centre).mul(scale).mul(s.load(r)) })
	})
	kernel("widen(dst []float64, x []float32)", func() {
		x, dst := base("x"), base("dst")
		consume(length("dst"), 8, func() {
			for at := 0; at < 32; at += target.bytes() / 2 {
				v := target.register()
				VCVTPS2PD(Mem{Base: x, Disp: at}, v)
				VMOVUPD(v, Mem{Base: dst, Disp: 2 * at})
			}
			ADDQ(U8(32), x)
			ADDQ(U8(64), dst)
		})
	})
}

// eachNarrowed fills dst, which is in float32, from a formula in float64.
func eachNarrowed(formula func(s span) vec) {
	dst, s := base("dst"), span{offset: clone(U32(0)), vectors: 64 / target.bytes()}
	consume(length("dst"), 8, func() {
		for i, v := range formula(s) {
			target.storeNarrow(Mem{Base: dst, Disp: i * target.bytes() / 2}, v)
		}
		ADDQ(U8(64), s.offset)
		ADDQ(U8(32), dst)
	})
}
