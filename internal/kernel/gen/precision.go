package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A precision is what differs between arithmetic in float64 and in float32.
type precision struct {
	size                          int
	add, sub, mul, div, max, min  instruction
	addMul, subMul, mulAdd, splat instruction
	unpackLow, unpackHigh         instruction
	moveOne, compare              instruction
	moveOrZero, round             func(Op, Op, Op)
	toInteger                     func(from, to Op)
	// totals sums each of four 256-bit registers across, into one register of four float64s.
	totals func(v vec) reg.VecVirtual
}

// lane is the precision of the kernel being emitted. Choices and reductions have only float64.
var lane = double

// inSingle emits body in float32.
func inSingle(body func()) func() {
	return func() {
		lane = single
		body()
		lane = double
	}
}

// inBoth declares a kernel in each precision, and a generic function that calls the one for its type T.
func inBoth(declaration string, body func()) {
	name, rest, _ := strings.Cut(declaration, "(")
	kernel(name+"64("+strings.ReplaceAll(rest, "[]T", "[]float64"), body)
	kernel(name+"32("+strings.ReplaceAll(rest, "[]T", "[]float32"), inSingle(body))
	generics[name] = declaration
}

var (
	double = precision{
		size: 8, add: VADDPD, sub: VSUBPD, mul: VMULPD, div: VDIVPD, max: VMAXPD, min: VMINPD,
		addMul: VFMADD231PD, subMul: VFNMADD231PD, mulAdd: VFMADD213PD, splat: splatDouble,
		unpackLow: VUNPCKLPD, unpackHigh: VUNPCKHPD,
		moveOne: VMOVSD, compare: VCMPPD, moveOrZero: VMOVAPD_Z, round: VROUNDPD, toInteger: VCVTTSD2SIQ,
		totals: func(v vec) reg.VecVirtual {
			VHADDPD(v[1], v[0], v[0])
			VHADDPD(v[3], v[2], v[2])
			VPERM2F128(U8(0x21), v[2], v[0], v[1])
			VBLENDPD(U8(0b1100), v[2], v[0], v[0])
			VADDPD(v[1], v[0], v[0])
			return v[0]
		},
	}
	single = precision{
		size: 4, add: VADDPS, sub: VSUBPS, mul: VMULPS, div: VDIVPS, max: VMAXPS, min: VMINPS,
		addMul: VFMADD231PS, subMul: VFNMADD231PS, mulAdd: VFMADD213PS, splat: VBROADCASTSS,
		unpackLow: VUNPCKLPS, unpackHigh: VUNPCKHPS,
		moveOne: VMOVSS, compare: VCMPPS, moveOrZero: VMOVAPS_Z, round: VROUNDPS, toInteger: VCVTTSS2SIQ,
		totals: func(v vec) reg.VecVirtual {
			VHADDPS(v[1], v[0], v[0])
			VHADDPS(v[3], v[2], v[2])
			VHADDPS(v[2], v[0], v[0])
			half := XMM()
			VEXTRACTF128(U8(1), v[0], half)
			VADDPS(v[0].AsX(), half, half)
			VCVTPS2PD(half, v[0])
			return v[0]
		},
	}
)

// splatDouble is VBROADCASTSD, which has another name for 128 bits.
func splatDouble(operands ...Op) {
	if IsXMM(operands[1]) {
		VMOVDDUP(operands...)
	} else {
		VBROADCASTSD(operands...)
	}
}
