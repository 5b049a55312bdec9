package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func rowKernels() {
	kernel("transposeFour(dst []float64, stride int, a, b, c, d []float64)", transposeFour)
	kernel("addRows(dst, src []float64, width int, to, from []int32, value []float64, factor float64)", addRows)
}

// transposeFour needs a length that is a multiple of 4. It works on 256 bits whatever the target.
func transposeFour() {
	dst, stride, offset := base("dst"), inBytes(integer("stride"), 8), clone(U32(0))
	a, b, c, d := base("a"), base("b"), base("c"), base("d")
	halves := func(low, high reg.Register, from int) reg.VecVirtual {
		v := YMM()
		VMOVUPD(Mem{Base: low, Index: offset, Scale: 1, Disp: from}, v.AsX())
		VINSERTF128(U8(1), Mem{Base: high, Index: offset, Scale: 1, Disp: from}, v, v)
		return v
	}
	consume(length("a"), 4, func() {
		for _, from := range []int{0, 16} {
			ac, bd := halves(a, c, from), halves(b, d, from)
			for _, unpack := range []instruction{VUNPCKLPD, VUNPCKHPD} {
				row := YMM()
				unpack(bd, ac, row)
				VMOVUPD(row, Mem{Base: dst})
				ADDQ(stride, dst)
			}
		}
		ADDQ(U8(32), offset)
	})
}

// addRows prefetches the rows of a later entry, as they may lie anywhere.
func addRows() {
	const ahead = 8 // entries
	width, entry, left := inBytes(integer("width"), 8), clone(U32(0)), length("to")
	row := func(matrix, indices string, entry reg.Register) reg.Register {
		address := base(indices)
		MOVLQSX(Mem{Base: address, Index: entry, Scale: 4}, address)
		IMULQ(width, address)
		ADDQ(argument(Param(matrix).Base()), address)
		return address
	}
	factor := scalar("factor")
	consume(left, 1, func() {
		later := atMost(left, ahead)
		ADDQ(entry, later)
		dst, laterDst, src, laterSrc := row("dst", "to", entry), row("dst", "to", later), row("src", "from", entry), row("src", "from", later)
		a := broadcast(Mem{Base: base("value"), Index: entry, Scale: 8}).mul(factor)
		offset, size := clone(U32(0)), clone(width)
		for _, vectors := range []int{2 * cacheLine / target.bytes(), 1} {
			s := span{offset: offset, vectors: vectors}
			consume(size, vectors*target.bytes(), func() {
				for line := 0; line < vectors*target.bytes(); line += cacheLine {
					PREFETCHT0(s.address(laterDst, 0).Offset(line))
					PREFETCHT0(s.address(laterSrc, 0).Offset(line))
				}
				s.store(dst, s.load(dst).addProduct(a, s.load(src)))
				ADDQ(U32(vectors*target.bytes()), offset)
			})
		}
		consume(size, 8, func() { // a masked store costs more than a few single ones
			s, sum := span{offset: offset}, XMM()
			VMOVSD(s.address(dst, 0), sum)
			VFMADD231SD(s.address(src, 0), a[0].AsX(), sum)
			VMOVSD(sum, s.address(dst, 0))
			ADDQ(U8(8), offset)
		})
		INCQ(entry)
	})
}
