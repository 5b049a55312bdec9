package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is the instruction set being emitted.
var target isa

// An isa is all that differs between instruction sets: the width, and how lanes are masked.
type isa interface {
	name() string
	bytes() int
	register() reg.VecVirtual

	// prefix selects the first n bytes of a vector, where n is a positive multiple of 4.
	// Its loads give 0 in the other lanes, and never touch their memory.
	prefix(n reg.Register) reg.Register
	loadPrefix(from Mem, prefix reg.Register) reg.VecVirtual
	storePrefix(to Mem, prefix reg.Register, v reg.VecVirtual)

	compare(a reg.VecVirtual, is predicate, b reg.VecVirtual) reg.Register
	choose(condition reg.Register, yes, no reg.VecVirtual) reg.VecVirtual
	keep(condition reg.Register, v reg.VecVirtual) reg.VecVirtual // choose(condition, v, 0)

	// fold combines the halves of v until at most 256 bits are left.
	fold(v reg.VecVirtual, combine instruction) reg.VecVirtual
	// storeNarrow rounds v to float32, which takes half the bytes.
	storeNarrow(to Mem, v reg.VecVirtual)
	// widen returns in float64 the float32s of v's first half, which is 0, or of its second.
	widen(v reg.VecVirtual, half int) reg.VecVirtual
}

// avx2 holds a condition in a vector, and a prefix as an address in a table of masks,
// since the widest kernels have no vector register to spare.
type avx2 struct{}

func (avx2) name() string             { return "AVX2" }
func (avx2) bytes() int               { return 32 }
func (avx2) register() reg.VecVirtual { return YMM() }

func (avx2) prefix(n reg.Register) reg.Register {
	address := GP64()
	LEAQ(ramp.Offset(32), address)
	SUBQ(atMost(n, 32), address)
	return address
}

func (avx2) loadPrefix(from Mem, prefix reg.Register) reg.VecVirtual {
	v := YMM()
	VMOVUPS(Mem{Base: prefix}, v)
	VMASKMOVPS(from, v, v)
	return v
}

func (avx2) storePrefix(to Mem, prefix reg.Register, v reg.VecVirtual) {
	mask := YMM()
	VMOVUPS(Mem{Base: prefix}, mask)
	VMASKMOVPS(v, mask, to)
}

func (avx2) compare(a reg.VecVirtual, is predicate, b reg.VecVirtual) reg.Register {
	condition := target.register()
	lane.compare(U8(is), b, a, condition)
	return condition
}

func (avx2) choose(condition reg.Register, yes, no reg.VecVirtual) reg.VecVirtual {
	v := target.register()
	VBLENDVPD(condition, yes, no, v)
	return v
}

func (avx2) keep(condition reg.Register, v reg.VecVirtual) reg.VecVirtual {
	kept := target.register()
	VANDPD(condition, v, kept)
	return kept
}

func (avx2) fold(v reg.VecVirtual, _ instruction) reg.VecVirtual { return v }

func (avx2) storeNarrow(to Mem, v reg.VecVirtual) {
	half := XMM()
	VCVTPD2PSY(v, half)
	VMOVUPS(half, to)
}

func (avx2) widen(v reg.VecVirtual, half int) reg.VecVirtual {
	wide := YMM()
	if half == 1 {
		VEXTRACTF128(U8(1), v, wide.AsX())
		v = wide
	}
	VCVTPS2PD(v.AsX(), wide)
	return wide
}

// avx512 holds conditions and prefixes in mask registers.
type avx512 struct{}

func (avx512) name() string             { return "AVX512" }
func (avx512) bytes() int               { return 64 }
func (avx512) register() reg.VecVirtual { return ZMM() }

func (avx512) prefix(n reg.Register) reg.Register {
	words, bits, mask := atMost(n, 64), GP64(), K()
	SHRQ(U8(2), words)
	MOVQ(I32(-1), bits)
	BZHIQ(words, bits, bits)
	KMOVW(bits.As32(), mask)
	return mask
}

func (avx512) loadPrefix(from Mem, prefix reg.Register) reg.VecVirtual {
	v := ZMM()
	VMOVUPS_Z(from, prefix, v)
	return v
}

func (avx512) storePrefix(to Mem, prefix reg.Register, v reg.VecVirtual) { VMOVUPS(v, prefix, to) }

func (avx512) compare(a reg.VecVirtual, is predicate, b reg.VecVirtual) reg.Register {
	condition := K()
	lane.compare(U8(is), b, a, condition)
	return condition
}

func (avx512) choose(condition reg.Register, yes, no reg.VecVirtual) reg.VecVirtual {
	v := ZMM()
	VMOVAPD(no, v)
	VMOVAPD(yes, condition, v)
	return v
}

func (avx512) keep(condition reg.Register, v reg.VecVirtual) reg.VecVirtual {
	kept := ZMM()
	lane.moveOrZero(v, condition, kept)
	return kept
}

func (avx512) fold(v reg.VecVirtual, combine instruction) reg.VecVirtual {
	half := YMM()
	VEXTRACTF64X4(U8(1), v, half)
	combine(half, v.AsY(), half)
	return half
}

func (avx512) storeNarrow(to Mem, v reg.VecVirtual) {
	half := YMM()
	VCVTPD2PS(v, half)
	VMOVUPS(half, to)
}

func (avx512) widen(v reg.VecVirtual, half int) reg.VecVirtual {
	wide := ZMM()
	if half == 1 {
		VEXTRACTF64X4(U8(1), v, wide.AsY())
		v = wide
	}
	VCVTPS2PD(v.AsY(), wide)
	return wide
}
