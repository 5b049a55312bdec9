package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const sliceHeader = 24

// Both kernels take four columns at a time, and prefetch from ahead onwards at a steady rate:
// pace bytes for each cache line that they read.
func columnKernels() {
	kernel("addColumns(z []float64, columns [][]float64, centre, w []float64, ahead uintptr, pace int)", addColumns)
	kernel("dotColumns(g []float64, columns [][]float64, centre, u []float64, ahead uintptr, pace int)", dotColumns)
}

// A column is its address and its broadcast centre.
type column struct {
	cells  reg.Register
	centre vec
}

// inGroups runs body on four columns at a time, then on the rest singly.
// The address perColumn moves on by a float64 for each column.
func inGroups(perColumn reg.Register, body func(group []column)) {
	headers, centres, left := base("columns"), base("centre"), length("columns")
	for _, size := range []int{4, 1} {
		consume(left, size, func() {
			group := make([]column, size)
			for j := range group {
				group[j] = column{clone(Mem{Base: headers, Disp: j * sliceHeader}), broadcast(Mem{Base: centres, Disp: 8 * j})}
			}
			body(group)
			ADDQ(U32(size*sliceHeader), headers)
			ADDQ(U32(size*8), centres)
			ADDQ(U32(size*8), perColumn)
		})
	}
}

// prefetcher returns what to call for each column that is read over a span.
func prefetcher() func(span) {
	ahead, pace := integer("ahead"), argument(Param("pace"))
	return func(s span) {
		for range s.vectors * target.bytes() / cacheLine {
			PREFETCHT0(Mem{Base: ahead})
			ADDQ(pace, ahead)
		}
	}
}

func addColumns() {
	z, w, prefetch := base("z"), base("w"), prefetcher()
	inGroups(w, func(group []column) {
		weights := make([]vec, len(group))
		for j := range weights {
			weights[j] = broadcast(Mem{Base: w, Disp: 8 * j})
		}
		each("z", 2, func(s span) {
			total := s.load(z)
			for j, c := range group {
				prefetch(s)
				total.addProduct(weights[j], s.load(c.cells).sub(c.centre))
			}
			s.store(z, total)
		})
	})
}

func dotColumns() {
	g, u, prefetch := base("g"), base("u"), prefetcher()
	inGroups(g, func(group []column) {
		totals := accumulators(len(group), 2)
		each("u", 2, func(s span) {
			factor := s.load(u)
			for j, c := range group {
				prefetch(s)
				totals[j].addProduct(factor, s.load(c.cells).sub(c.centre))
			}
		})
		for j, total := range totals {
			VMOVSD(total.reduce(VADDPD), Mem{Base: g, Disp: 8 * j})
		}
	})
}
