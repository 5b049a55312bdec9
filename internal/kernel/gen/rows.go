package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func rowKernels() {
	inBoth("transposeBlocks(dst, src []T, rows, cols, dstStride, srcStride int)", transposeBlocks)
	kernel("gatherRows(dst, records []float64, width int, rows []int32)", gatherRows)
	kernel("addRows(dst, src []float64, width int, to, from []int32, value []float64, factor float64)", addRows)
}

// transposeBlocks needs rows and columns that are multiples of 4. A shuffle stays within 128 bits, so
// it transposes the squares that fit those, and a wider vector holds squares from further rows.
func transposeBlocks() {
	dst, src, left := base("dst"), base("src"), integer("rows")
	dstStride, srcStride := inBytes(integer("dstStride"), lane.size), inBytes(integer("srcStride"), lane.size)
	side := 16 / lane.size
	band := func() {
		rows := target.bytes() / lane.size
		consume(left, rows, func() {
			to, from := clone(dst), clone(src)
			consume(integer("cols"), side, func() {
				for _, v := range transposeSquares(loadSquares(from, srcStride, side)) {
					VMOVUPD(v, Mem{Base: to})
					ADDQ(dstStride, to)
				}
				ADDQ(U8(16), from)
			})
			ADDQ(U32(target.bytes()), dst)
			ADDQ(inBytes(clone(srcStride), rows), src)
		})
	}
	band()
	if !isNEON() {
		on128Bits(band)()
	}
}

// loadSquares fills so many vectors with 128 bits from each of the next rows.
func loadSquares(first, stride reg.Register, side int) vec {
	v, row := times(side, func(int) reg.VecVirtual { return target.register() }), clone(first)
	for part := range target.bytes() / 16 {
		for _, r := range v {
			switch {
			case part == 0:
				VMOVUPD(Mem{Base: row}, r.AsX())
			case target == avx2{}:
				VINSERTF128(U8(part), Mem{Base: row}, r, r)
			default:
				VINSERTF32X4(U8(part), Mem{Base: row}, r, r)
			}
			ADDQ(stride, row)
		}
	}
	return v
}

// transposeSquares interleaves the first half of the rows with the second, until they are the columns.
func transposeSquares(v vec) vec {
	for range len(v) / 2 {
		first, second := v[:len(v)/2], v[len(v)/2:]
		low, high := first.binary(lane.unpackLow, second), first.binary(lane.unpackHigh, second)
		v = nil
		for i := range low {
			v = append(v, low[i], high[i])
		}
	}
	return v
}

// gatherRows prefetches a later record, as they may lie anywhere.
func gatherRows() {
	const ahead = 32 // records
	dst, rows, width, left := base("dst"), base("rows"), inBytes(integer("width"), 8), length("rows")
	record := func(index Mem) reg.Register {
		address := GP64()
		MOVLQSX(index, address)
		IMULQ(width, address)
		ADDQ(argument(Param("records").Base()), address)
		return address
	}
	consume(left, 1, func() {
		src, later := record(Mem{Base: rows}), record(Mem{Base: rows, Index: atMost(left, ahead), Scale: 4})
		sweep(clone(width), cacheLine/target.bytes(), func(s span) {
			PREFETCHT0(s.address(later, 0))
			s.store(dst, s.load(src))
		})
		PREFETCHT0(Mem{Base: later, Index: width, Scale: 1, Disp: -1})
		ADDQ(width, dst)
		ADDQ(U8(4), rows)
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
