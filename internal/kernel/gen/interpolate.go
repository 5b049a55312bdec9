package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// channels is package kernel's Channels.
const channels = 4

func interpolationKernels() {
	const shapes = "inputs, firsts []int32, rows, width int)"
	inBoth("runningSums(table []T, first, step int)", on128Bits(func() {
		table, step := base("table"), inBytes(integer("step"), lane.size)
		knot := span{offset: inBytes(integer("first"), lane.size), vectors: channels * lane.size / 16}
		sums := zeros(knot.vectors)
		consume(length("table"), channels, func() {
			sums.accumulate(lane.add, knot.load(table))
			knot.store(table, sums)
			ADDQ(step, knot.offset)
		})
	}))
	inBoth("interpolate(values, positions, table, scored, scores []T, "+shapes, on128Bits(func() {
		scores, distance := base("scores"), base("scored")
		SUBQ(argument(Param("positions").Base()), distance)
		eachPosition(func(p position) {
			low, high := p.knots()
			p.channels.store(p.values, low.addProduct(p.share, high.sub(low)))

			score := func(next int) vec {
				return compute(1, func(_ int, v reg.VecVirtual) {
					lane.moveOne(Mem{Base: scores, Index: p.knot, Scale: uint8(lane.size), Disp: next * lane.size}, v)
				})
			}
			low = score(0)
			lane.moveOne(low.addProduct(p.share, score(1).sub(low))[0], Mem{Base: p.cell, Index: distance, Scale: 1})
		})
	}))
	inBoth("spread(values, positions, table []T, "+shapes, on128Bits(func() {
		eachPosition(func(p position) {
			low, high := p.knots()
			whole := p.channels.load(p.values)
			upper := whole.mul(p.share)
			p.channels.store(p.low, low.add(whole.sub(upper)))
			p.next().store(p.low, high.add(upper))
		})
	}))
}

// A position is one row's place among the knots of one curve.
type position struct {
	cell, values, low reg.Register // the addresses of the position, of its values, and of the knot below
	knot              reg.Register // the number of that knot
	share             vec          // of the way to the next
	channels          span
}

func (p position) next() span { return span{skip: p.channels.vectors, vectors: p.channels.vectors} }

func (p position) knots() (low, high vec) { return p.channels.load(p.low), p.next().load(p.low) }

// eachPosition goes row by row, so that stores to one knot lie far apart.
func eachPosition(visit func(p position)) {
	row, values, table, inputs, firsts := base("positions"), base("values"), base("table"), base("inputs"), base("firsts")
	consume(integer("rows"), 1, func() {
		curve := clone(U32(0))
		consume(length("inputs"), 1, func() {
			p := position{cell: GP64(), values: values, knot: GP64(), channels: span{vectors: channels * lane.size / 16}}
			MOVLQSX(Mem{Base: inputs, Index: curve, Scale: 4}, p.cell)
			LEAQ(Mem{Base: row, Index: p.cell, Scale: uint8(lane.size)}, p.cell)
			at, first := broadcast(Mem{Base: p.cell}), GP64()
			p.share = at.sub(compute(1, func(_ int, whole reg.VecVirtual) { lane.round(U8(towardsZero), at[0], whole) }))
			lane.toInteger(at[0], p.knot)
			MOVLQSX(Mem{Base: firsts, Index: curve, Scale: 4}, first)
			ADDQ(first, p.knot)
			p.low = inBytes(clone(p.knot), channels*lane.size)
			ADDQ(table, p.low)
			visit(p)
			ADDQ(U32(channels*lane.size), values)
			INCQ(curve)
		})
		ADDQ(inBytes(integer("width"), lane.size), row)
	})
}

// towardsZero is VROUNDPD's code for truncating, with no exception.
const towardsZero = 0b1011
