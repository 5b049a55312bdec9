package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func prefetchKernel() {
	kernel("prefetch(x []float64)", func() {
		x, size := base("x"), inBytes(length("x"), 8)
		PREFETCHT0(Mem{Base: x, Index: size, Scale: 1, Disp: -1})
		ADDQ(U32(cacheLine-1), size)
		consume(size, cacheLine, func() {
			PREFETCHT0(Mem{Base: x})
			ADDQ(U32(cacheLine), x)
		})
	})
}
