package main

import (
	"encoding/binary"
	"math"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A number is loaded so that it ends at a vector's last byte, and what comes before it is
// masked to zeros. Its point is squeezed out, and the digits are joined by multiplying and adding.

var decimalTables = NewDataAddr(NewStaticSymbol("decimalTables"), 0)

const maxDecimals = 27 // 5^27 is the last power to fit in 63 bits

// Offsets into decimalTables.
const (
	keepLast  = 0                 // 32 zeros, then 32 bytes of ones
	repeated  = keepLast + 64     // the words that digitReader repeats across its vectors
	dropPoint = repeated + 6*8    // at +16p: the shuffle that closes up byte p of 16, or none
	tens      = dropPoint + 17*16 // at +16p: ten to the number of bytes after p, and its negative
	fives     = tens + 17*16      // at +16k: 5^k shifted to the top of a word, and the exponent that undoes it
)

func writeDecimalTables() {
	const ones = math.MaxUint64
	words := []uint64{
		0, 0, 0, 0, ones, ones, ones, ones,
		0x3030303030303030, 0x7676767676767676, 0x010a010a010a010a,
		0x0001006400010064, 0x0001271000012710, math.Float64bits(1e8),
	}
	for point := range 17 {
		var shuffle [16]byte
		for i := range shuffle {
			if shuffle[i] = byte(i); i <= point && point < 16 {
				shuffle[i]-- // -1 gives a zero
			}
		}
		words = append(words, binary.LittleEndian.Uint64(shuffle[:]), binary.LittleEndian.Uint64(shuffle[8:]))
	}
	for point := range 17 {
		power := math.Pow10(max(15-point, 0))
		words = append(words, math.Float64bits(power), math.Float64bits(-power))
	}
	for k, power := 0, uint64(1); k <= maxDecimals; k, power = k+1, 5*power {
		shift := bits.LeadingZeros64(power)
		words = append(words, power<<shift, uint64(1023-62-63+shift-k))
	}
	writeTable(decimalTables, words)
}

// A digitReader holds the registers that both kernels share.
type digitReader struct {
	text, tables                                       reg.Register
	point, zeros, aboveNine, by10, by100, by1e4, by1e8 reg.VecVirtual
	width                                              int
	register                                           func() reg.VecVirtual
	stop                                               LabelRef
}

// A cell is where a number ends, one less than its length without a minus sign, and 1 if it has that sign.
type cell struct{ end, last, negative reg.GPVirtual }

// eachCell stores what parse makes of each cell that fits in width bytes, and returns the
// number of cells before the first that does not, or that parse stops at.
func eachCell(width int, register func() reg.VecVirtual, parse func(digitReader, cell) reg.VecVirtual) {
	d := digitReader{text: base("text"), tables: GP64(), width: width, register: register, stop: newLabel("stop")}
	LEAQ(decimalTables, d.tables)
	for i, v := range []*reg.VecVirtual{&d.zeros, &d.aboveNine, &d.by10, &d.by100, &d.by1e4, &d.by1e8} {
		*v = register()
		VPBROADCASTQ(Mem{Base: d.tables, Disp: repeated + 8*i}, *v)
	}
	d.point = broadcastByte("point", register())
	VPSUBB(d.zeros, d.point, d.point)

	dst, marks, rows, i, loop := base("dst"), base("marks"), base("rows"), GP64(), newLabel("loop")
	XORQ(i, i)
	mark(loop)
	CMPQ(i, argument(Param("dst").Len()))
	JGE(d.stop)
	before, c := GP64(), cell{GP64(), GP64(), GP64()}
	MOVLQSX(Mem{Base: rows, Index: i, Scale: 4}, before)
	MOVLQSX(Mem{Base: marks, Index: before, Scale: 4, Disp: 4}, c.end)
	MOVLQSX(Mem{Base: marks, Index: before, Scale: 4}, before)
	XORL(c.negative.As32(), c.negative.As32())
	CMPB(Mem{Base: d.text, Index: before, Scale: 1, Disp: 1}, U8('-'))
	SETEQ(c.negative.As8())
	LEAQ(Mem{Base: c.end, Disp: -2}, c.last)
	SUBQ(before, c.last)
	SUBQ(c.negative, c.last)
	CMPQ(c.last, U8(width-1))
	JA(d.stop)
	VMOVSD(parse(d, c), Mem{Base: dst, Index: i, Scale: 8})
	INCQ(i)
	JMP(loop)
	mark(d.stop)
	Store(i, ReturnIndex(0))
}

// load returns the values of a cell's bytes as digits, moved later by shift bytes.
func (d digitReader) load(c cell, shift int) reg.VecVirtual {
	v := d.register()
	VMOVDQU(Mem{Base: d.text, Index: c.end, Scale: 1, Disp: -d.width - shift}, v)
	VPSUBB(d.zeros, v, v)
	VPAND(Mem{Base: d.tables, Index: c.last, Scale: 1, Disp: keepLast + 33 - d.width - shift}, v, v)
	return v
}

// findPoint returns the first byte that is a point, or the width. It stops at a point alone.
func (d digitReader) findPoint(digits reg.VecVirtual, c cell) reg.GPVirtual {
	equal, at, alone := d.register(), GP64(), GP64()
	VPCMPEQB(digits, d.point, equal)
	VPMOVMSKB(equal, at.As32())
	BTSQ(U8(d.width), at)
	TZCNTQ(at, at)
	LEAQ(Mem{Base: at, Disp: 1 - d.width}, alone)
	ORQ(c.last, alone)
	JE(d.stop)
	return at
}

// join stops at anything but digits. It turns each 16 of them into two numbers of eight.
func (d digitReader) join(digits reg.VecVirtual) {
	others, found := d.register(), GP32()
	VPADDUSB(d.aboveNine, digits, others)
	VPMOVMSKB(others, found)
	TESTL(found, found)
	JNE(d.stop)
	VPMADDUBSW(d.by10, digits, digits)
	VPMADDWD(d.by100, digits, digits)
	VPACKUSDW(digits, digits, digits)
	VPMADDWD(d.by1e4, digits, digits)
}

func shortDecimals() {
	eachCell(16, XMM, func(d digitReader, c cell) reg.VecVirtual {
		digits, value := d.load(c, 0), XMM()
		at := d.findPoint(digits, c)
		SHLQ(U8(4), at)
		ADDQ(d.tables, at)
		VPSHUFB(Mem{Base: at, Disp: dropPoint}, digits, digits)
		d.join(digits)
		VCVTDQ2PD(digits, digits)
		VUNPCKHPD(digits, digits, value)
		VFMADD231SD(d.by1e8, digits, value)
		VDIVSD(Mem{Base: at, Index: c.negative, Scale: 8, Disp: tens}, value, value)
		return value
	})
}

func longDecimals() {
	eachCell(32, YMM, func(d digitReader, c cell) reg.VecVirtual {
		digits, moved, after := d.load(c, 0), d.load(c, 1), YMM()
		at, decimals := d.findPoint(digits, c), clone(U32(31))
		SUBQ(at, decimals)
		ANDQ(U8(63), decimals)       // with no point it was -1
		stay := atMost(decimals, 32) // the bytes after the point, or all of them
		VMOVDQU(Mem{Base: d.tables, Index: stay, Scale: 1, Disp: keepLast}, after)
		VPBLENDVB(after, digits, moved, digits)
		d.join(digits)
		ANDQ(U8(31), stay)
		CMPQ(stay, U8(maxDecimals))
		JA(d.stop)
		SHLQ(U8(4), stay)
		ADDQ(d.tables, stay)
		return divide(d.mantissa(digits), Mem{Base: stay, Disp: fives}, c.negative)
	})
}

// mantissa joins four numbers of eight digits, and stops if they come to more than 19.
func (d digitReader) mantissa(eights reg.VecVirtual) reg.GPVirtual {
	upper, m, part := XMM(), GP64(), GP64()
	VMOVQ(eights.AsX(), m)
	RORQ(U8(32), m) // the first eight digits, which must be zeros, go on top
	CMPQ(m, U32(999))
	JA(d.stop)
	VEXTRACTI128(U8(1), eights, upper)
	for lane := range 2 {
		IMUL3Q(U32(1e8), m, m)
		VPEXTRD(U8(lane), upper, part.As32())
		ADDQ(part, m)
	}
	return m
}

// divide returns ±m/10^k as scaleExactly works it out, given the entry of fives for k.
func divide(m reg.GPVirtual, five Mem, negative reg.Register) reg.VecVirtual {
	scale := clone(m)
	ORQ(U8(1), scale)
	BSRQ(scale, scale)
	MOVQ(scale, reg.RCX)
	NOTL(reg.ECX)
	SHLQ(reg.CL, m)
	MOVQ(m, reg.RAX)
	MOVQ(m, reg.RDX)
	SHLQ(U8(63), reg.RAX)
	SHRQ(U8(1), reg.RDX)
	DIVQ(five)
	SHRQ(U8(1), reg.RAX)
	ADCQ(U8(0), reg.RDX) // the bit shifted out joins the remainder
	SETNE(reg.DL)
	ORB(reg.DL, reg.AL)

	ADDQ(five.Offset(8), scale)
	SHLQ(U8(11), negative)
	ORQ(negative, scale)
	SHLQ(U8(52), scale)
	factor, value := XMM(), XMM()
	VMOVQ(scale, factor)
	VCVTSI2SDQ(reg.RAX, factor, value)
	VMULSD(factor, value, value)
	return value
}
