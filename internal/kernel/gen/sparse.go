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
}

const sparseUnroll = 4

// An entryVisitor is given an entry's place in the unrolled loop, its column, and its value in a spare register.
type entryVisitor func(place int, column, value reg.Register)

// eachSparseRow runs body for each element of the named slice, with that element's address
// and a function that visits the entries of its row.
func eachSparseRow(perRow string, body func(element Mem, entries func(entryVisitor))) {
	element, start, index, value := base(perRow), base("start"), base("index"), base("value")
	consume(length(perRow), 1, func() {
		k, left := GP64(), GP64()
		MOVLQSX(Mem{Base: start}, k)
		MOVLQSX(Mem{Base: start, Disp: 4}, left)
		SUBQ(k, left)
		indices, values := Mem{Base: index, Index: k, Scale: 4}, Mem{Base: value, Index: k, Scale: 8}
		body(Mem{Base: element}, func(visit entryVisitor) {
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

func addSparse() {
	w := base("w")
	eachSparseRow("z", func(z Mem, entries func(entryVisitor)) {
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
		VMOVSD(total, z)
	})
}

func scatterSparse() {
	g := base("g")
	eachSparseRow("u", func(u Mem, entries func(entryVisitor)) {
		factor := XMM()
		VMOVSD(u, factor)
		entries(func(_ int, column, value reg.Register) {
			sum := Mem{Base: g, Index: column, Scale: 8}
			VFMADD213SD(sum, factor, value)
			VMOVSD(value, sum)
		})
	})
}
