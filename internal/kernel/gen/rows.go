package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func rowKernels() {
	inBoth("transposeFour(dst []T, stride int, a, b, c, d []T)", on128Bits(transposeFour))
	kernel("addRows(dst, src []float64, width int, to, from []int32, value []float64, factor float64)", addRows)
}

// transposeFour needs a length that is a multiple of 4.
func transposeFour() {
	dst, stride, offset := base("dst"), inBytes(integer("stride"), lane.size), clone(U32(0))
	sources := []reg.Register{base("a"), base("b"), base("c"), base("d")}
	consume(length("a"), 16/lane.size, func() {
		var v vec
		for _, source := range sources {
			v = append(v, span{offset: offset, vectors: 1}.load(source)...)
		}
		if lane.size == single.size { // interleaving leaves pairs, which then move as float64s do
			even, odd := vec{v[0], v[2]}, vec{v[1], v[3]}
			v = append(even.binary(VUNPCKLPS, odd), even.binary(VUNPCKHPS, odd)...)
		}
		for group := range slices.Chunk(v, lane.size/2) { // that fills two rows
			for _, half := range []instruction{VUNPCKLPD, VUNPCKHPD} {
				for j := 0; j < len(group); j += 2 {
					VMOVUPD(group[j:j+1].binary(half, group[j+1:j+2])[0], Mem{Base: dst, Disp: 8 * j})
				}
				ADDQ(stride, dst)
			}
		}
		ADDQ(U8(16), offset)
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
