package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Both matrix products keep a tile of C in registers, and read A and B where they lie.
func productKernels() {
	const shapes = "rows, cols, depth, cStride, aStride, aStep, bStride int"
	inBoth("outerProducts(c, a, b, bias, gate, factor []T, "+shapes+", add, relu bool)", func() {
		outerProducts(lane.size, startTile, finishTile)
	})
	kernel("outerProductsWidened(c []float64, a, b []float32, "+shapes+")", inSingle(func() {
		outerProducts(double.size, func([]vec, span, reg.Register) {}, addWidened)
	}))

	const parameters = "rows, cols, depth, cStride, aStride, bStride int, sign float64)"
	kernel("innerProducts(c, a, b []float64, "+parameters, innerProducts)
	kernel("innerProducts32(c []float64, a, b []float32, "+parameters, inSingle(innerProducts))
}

func accumulators(rows, vectors int) []vec {
	tile := make([]vec, rows)
	for i := range tile {
		tile[i] = zeros(vectors)
	}
	return tile
}

// outerProducts builds each tile of C, whose entries have that size, from a column of A times a row of B
// at a time. The fewer rows a tile has the wider it is, so that enough sums are in flight.
func outerProducts(size int, start, finish func(tile []vec, s span, c reg.Register)) {
	c, a, left := base("c"), base("a"), integer("rows")
	Attributes(0) // the panel needs more stack than a function may take unchecked
	panel := AllocLocal(8 * 6 * longestDepth)
	for _, shape := range []struct{ rows, vectors int }{{6, 2}, {4, 2}, {2, 4}, {1, 4}} {
		widths := []int{shape.vectors}
		if target != (avx2{}) { // the others have 32 registers
			widths = []int{2 * shape.vectors, shape.vectors}
		}
		consume(left, shape.rows, func() {
			rows, step := packPanel(panel, a, shape.rows)
			sweepBy(inBytes(integer("cols"), lane.size), widths, func(s span) {
				tile := accumulators(shape.rows, s.vectors)
				start(tile, s, c)
				multiplyTile(tile, s, rows, step)
				finish(tile, s, c)
			})
			ADDQ(inBytes(integer("cStride"), size*shape.rows), c)
			ADDQ(inBytes(integer("aStride"), lane.size*shape.rows), a)
		})
	}
}

// longestDepth is package kernel's blockDepth.
const longestDepth = 128

// packPanel returns some rows of A, and the bytes between their columns. If A is transposed and
// they will be read several times it copies them, as a long step puts them in too few cache sets.
func packPanel(panel Mem, a reg.Register, rows int) (first, step reg.Register) {
	first, step = clone(a), inBytes(integer("aStep"), lane.size)
	if rows == 1 {
		return first, step
	}
	skip, to := newLabel("skip"), GP64()
	CMPQ(argument(Param("aStride")), U8(1))
	JNE(skip)
	CMPQ(argument(Param("cols")), U32(8*target.bytes()/lane.size))
	JL(skip)
	LEAQ(panel, to)
	consume(integer("depth"), 1, func() {
		movePair := map[int]instruction{8: VMOVUPD, 4: VMOVSD}[lane.size]
		for at := 0; at < lane.size*rows; at += 2 * lane.size {
			pair := XMM()
			movePair(Mem{Base: first, Disp: at}, pair)
			movePair(pair, Mem{Base: to, Disp: at})
		}
		PREFETCHT1(Mem{Base: first, Disp: 2*lane.size*rows - 1})
		ADDQ(step, first)
		ADDQ(U8(lane.size*rows), to)
	})
	LEAQ(panel, first)
	MOVQ(U32(lane.size*rows), step)
	mark(skip)
	return first, step
}

// eachRow visits the rows of a tile with their addresses in C, whose entries have that size.
func eachRow(tile []vec, c reg.Register, size int, visit func(row vec, address reg.Register)) {
	address, stride := clone(c), integer("cStride")
	for i, row := range tile {
		if i > 0 {
			LEAQ(Mem{Base: address, Index: stride, Scale: uint8(size)}, address)
		}
		visit(row, address)
	}
}

func startTile(tile []vec, s span, c reg.Register) {
	when(Param("bias").Len(), func() {
		bias := base("bias")
		for i := range s.vectors {
			v := s.vector(i).load(bias)[0]
			for _, row := range tile {
				VMOVAPD(v, row[i])
			}
		}
	})
	when(Param("add"), func() {
		withEntries(tile, s, c, "c", func(sum, old vec) { sum.accumulate(lane.add, old) })
	})
}

// withEntries visits each of a tile's registers with those entries of a slice that is laid out like C.
func withEntries(tile []vec, s span, c reg.Register, slice string, visit func(sum, entries vec)) {
	first := base(slice)
	SUBQ(argument(Param("c").Base()), first)
	ADDQ(c, first)
	eachRow(tile, first, lane.size, func(row vec, address reg.Register) {
		for i := range row {
			visit(row[i:i+1], s.vector(i).load(address))
		}
	})
}

func multiplyTile(tile []vec, s span, a, step reg.Register) {
	// Addressing reaches three rows of A from one pointer.
	stride := inBytes(integer("aStride"), lane.size)
	pointers := []reg.Register{clone(a)}
	if len(tile) > 3 {
		pointers = append(pointers, inBytes(clone(stride), 3))
		ADDQ(a, pointers[1])
	}
	b, bStride := base("b"), inBytes(integer("bStride"), lane.size)
	consume(integer("depth"), 1, func() {
		row := s.load(b)
		for i, sums := range tile {
			entry := Mem{Base: pointers[i/3]}
			if i%3 > 0 {
				entry = entry.Idx(stride, uint8(i%3))
			}
			sums.addProduct(broadcast(entry), row)
		}
		for _, pointer := range pointers {
			ADDQ(step, pointer)
		}
		ADDQ(bStride, b)
	})
}

func finishTile(tile []vec, s span, c reg.Register) {
	when(Param("relu"), func() {
		zero := zeros(1)
		for _, row := range tile {
			row.update(lane.max, zero, row)
		}
	})
	when(Param("gate").Len(), func() {
		zero := zeros(1)
		withEntries(tile, s, c, "gate", func(sum, gate vec) { VMOVAPD(gate.is(greater, zero).keep(sum)[0], sum[0]) })
	})
	when(Param("factor").Len(), func() {
		withEntries(tile, s, c, "factor", func(sum, factor vec) { sum.accumulate(lane.mul, factor) })
	})
	eachRow(tile, c, lane.size, func(row vec, address reg.Register) { s.store(address, row) })
}

// addWidened adds a tile in float32 to a C in float64, where each register takes two.
func addWidened(tile []vec, s span, c reg.Register) {
	lane = double
	defer func() { lane = single }()
	wide := span{offset: inBytes(clone(s.offset), 2), vectors: 1}
	addHalf := func(half int) {
		eachRow(tile, c, double.size, func(row vec, address reg.Register) {
			for i, v := range row {
				to := wide.vector(2*i + half)
				to.store(address, to.load(address).add(vec{target.widen(v, half)}))
			}
		})
	}
	if s.prefix == nil {
		addHalf(0)
		addHalf(1)
		return
	}
	left, done := inBytes(clone(s.left), 2), newLabel("done")
	wide.prefix = target.prefix(left)
	addHalf(0)
	if isNEON() {
		return // its prefix is one lane
	}
	SUBQ(U32(target.bytes()), left)
	JLE(done)
	wide.prefix = target.prefix(left)
	addHalf(1)
	mark(done)
}

// innerProducts adds sign·A·Bᵀ to C, in strips of four columns. It moves its own arguments on.
func innerProducts() {
	next := newLabel("strip")
	mark(next)
	innerStrip()
	advance := func(parameter gotypes.Component, by Op) reg.Register {
		value := Load(parameter, GP64())
		ADDQ(by, value)
		MOVQ(value, argument(parameter))
		return value
	}
	advance(Param("b").Base(), inBytes(integer("bStride"), 4*lane.size))
	advance(Param("c").Base(), U32(4*double.size))
	CMPQ(advance(Param("cols"), I32(-4)), U8(0))
	JG(next)
}

// innerStrip takes a few rows at a time. Where B has fewer than four rows left its last stands in for
// the others, whose sums are dropped.
func innerStrip() {
	b := []reg.Register{base("b")}
	for j := 1; j < 4; j++ {
		next := inBytes(integer("bStride"), lane.size)
		ADDQ(b[j-1], next)
		CMPQ(argument(Param("cols")), U8(j))
		CMOVQLE(b[j-1], next)
		b = append(b, next)
	}
	c, a, left := base("c"), base("a"), integer("rows")
	heights := []int{3, 1}
	if isNEON() {
		heights[0] = 4 // four units, each with four multiply-adds in flight
	}
	for _, rows := range heights {
		consume(left, rows, func() {
			tile := accumulators(rows, 4)
			eachRow(tile, c, double.size, func(_ vec, address reg.Register) { PREFETCHT0(Mem{Base: address, Disp: 24}) })
			dotTile(tile, a, b)
			if isNEON() {
				addTotalsSingly(tile, c)
			} else {
				addTotals(tile, c)
			}
			ADDQ(inBytes(integer("cStride"), 8*rows), c)
			ADDQ(inBytes(integer("aStride"), lane.size*rows), a)
		})
	}
}

func dotTile(tile []vec, first reg.Register, b []reg.Register) {
	a := []reg.Register{first}
	for i := range tile[1:] {
		a = append(a, inBytes(integer("aStride"), lane.size))
		ADDQ(a[i], a[i+1])
	}
	sweep(inBytes(integer("depth"), lane.size), 1, func(s span) {
		var rows []vec
		for _, address := range a {
			rows = append(rows, s.load(address))
		}
		for j, address := range b {
			other := s.load(address)
			for i, row := range rows {
				tile[i][j:].update(lane.addMul, row, other)
			}
		}
	})
}

// addTotals works on 256 bits whatever the target, so it borrows AVX2's masks.
func addTotals(tile []vec, c reg.Register) {
	for _, row := range tile {
		row[0] = lane.totals(times(4, func(j int) reg.VecVirtual { return target.fold(row[j], lane.add) }))
	}
	sign := YMM()
	VBROADCASTSD(argument(Param("sign")), sign)
	narrow, done := newLabel("narrow"), newLabel("done")
	CMPQ(argument(Param("cols")), U8(4))
	JL(narrow)
	eachRow(tile, c, double.size, func(row vec, address reg.Register) {
		VFMADD213PD(Mem{Base: address}, sign, row[0])
		VMOVUPD(row[0], Mem{Base: address})
	})
	JMP(done)

	mark(narrow)
	prefix := avx2{}.prefix(inBytes(integer("cols"), 8))
	eachRow(tile, c, double.size, func(row vec, address reg.Register) {
		VFMADD213PD(avx2{}.loadPrefix(Mem{Base: address}, prefix), sign, row[0])
		avx2{}.storePrefix(Mem{Base: address}, prefix, row[0])
	})
	mark(done)
}

func addTotalsSingly(tile []vec, c reg.Register) {
	sign, done := XMM(), newLabel("done")
	VMOVSD(argument(Param("sign")), sign)
	for j := range 4 {
		CMPQ(argument(Param("cols")), U8(j))
		JLE(done)
		eachRow(tile, c, double.size, func(row vec, address reg.Register) {
			entry, total := Mem{Base: address, Disp: 8 * j}, neon{}.total(row[j], lane)
			VFMADD213SD(entry, sign, total)
			VMOVSD(total, entry)
		})
	}
	mark(done)
}
