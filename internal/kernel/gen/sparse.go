package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The sparse kernels are scalar: a gather is no faster than its loads, and on many CPUs much slower.
func sparseKernels() {
	kernel("addSparse(z []float64, start, index []int32, value, w []float64)", addSparse)
	kernel("scatterSparse(g []float64, start, index []int32, value, u []float64)", scatterSparse)
	kernel("reflectSparse(g, z []float64, start, index []int32, value, w, d []float64)", reflectSparse)
}

const sparseUnroll = 4

// An entryVisitor is given an entry's place in the unrolled loop, its column, and its value in a spare register.
type entryVisitor func(place int, column, value reg.Register)

// eachSparseRow runs body for each element of the named slice, with that element's address
// and a function that visits the entries of its row.
func eachSparseRow(perRow string, body func(element Mem, entries func(entryVisitor))) {
	element, start, index, value := base(perRow), base("start"), base("index"), base("value")
	consume(length(perRow), 1, func() {
		body(Mem{Base: element}, func(visit entryVisitor) {
			k, left := GP64(), GP64()
			MOVLQSX(Mem{Base: start}, k)
			MOVLQSX(Mem{Base: start, Disp: 4}, left)
			SUBQ(k, left)
			indices, values := Mem{Base: index, Index: k, Scale: 4}, Mem{Base: value, Index: k, Scale: 8}
			for _, unroll := range []int{sparseUnroll, 1} {
				consume(left, unroll, func() {
					if unroll > 1 {
						PREFETCHT0(indices.Offset(16 * cacheLine))
						PREFETCHT0(values.Offset(32 * cacheLine))
					}
					for place := range unroll {
						column, v := GP64(), XMM()
						MOVLQSX(indices.Offset(4*place), column)
						VMOVSD(values.Offset(8*place), v)
						visit(place, column, v)
					}
					ADDQ(U8(unroll), k)
				})
			}
		})
		ADDQ(U8(4), start)
		ADDQ(U8(8), element)
	})
}

// gatherRow returns z plus the row's product with w.
func gatherRow(z Mem, w reg.Register, entries func(entryVisitor)) reg.Register {
	totals := vec(times(sparseUnroll, func(int) reg.VecVirtual {
		total := XMM()
		VXORPD(total, total, total)
		return total
	}))
	entries(func(place int, column, value reg.Register) {
		VFMADD231SD(Mem{Base: w, Index: column, Scale: 8}, value, totals[place])
	})
	total := totals.merge(VADDPD)
	VADDSD(z, total, total)
	return total
}

// scatterRow adds a multiple of the row to g.
func scatterRow(g, factor reg.Register, entries func(entryVisitor)) {
	entries(func(_ int, column, value reg.Register) {
		sum := Mem{Base: g, Index: column, Scale: 8}
		VFMADD213SD(sum, factor, value)
		VMOVSD(value, sum)
	})
}

// unlessZero runs body with the number at an address, unless that is zero of either sign.
func unlessZero(address Mem, body func(number reg.Register)) {
	skip, bits, number := newLabel("skip"), clone(address), XMM()
	ADDQ(bits, bits)
	JE(skip)
	VMOVSD(address, number)
	body(number)
	mark(skip)
}

func addSparse() {
	w := base("w")
	eachSparseRow("z", func(z Mem, entries func(entryVisitor)) { VMOVSD(gatherRow(z, w, entries), z) })
}

func scatterSparse() {
	g := base("g")
	eachSparseRow("u", func(u Mem, entries func(entryVisitor)) {
		unlessZero(u, func(factor reg.Register) { scatterRow(g, factor, entries) })
	})
}

func reflectSparse() {
	g, w, d := base("g"), base("w"), base("d")
	eachSparseRow("z", func(z Mem, entries func(entryVisitor)) {
		unlessZero(Mem{Base: d}, func(factor reg.Register) {
			total := gatherRow(z, w, entries)
			VMOVSD(total, z)
			VMULSD(total, factor, factor)
			scatterRow(g, factor, entries)
		})
		ADDQ(U8(8), d)
	})
}
