package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const cacheLine = 64

// labels counts the labels of the current function.
var labels int

func newLabel(purpose string) LabelRef {
	labels++
	return LabelRef(fmt.Sprint(purpose, labels))
}

func mark(label LabelRef) { Label(string(label)) }

// consume runs body, and takes step from left, as long as that much is left.
// It leaves the zero flag set if nothing remains.
func consume(left reg.Register, step int, body func()) {
	loop, done := newLabel("loop"), newLabel("done")
	SUBQ(U32(step), left)
	JL(done)
	mark(loop)
	body()
	SUBQ(U32(step), left)
	JGE(loop)
	mark(done)
	ADDQ(U32(step), left)
}

// when runs body if the parameter is neither false nor zero.
func when(parameter gotypes.Component, body func()) {
	skip := newLabel("skip")
	if basic, _ := parameter.Resolve(); basic.Type.Name() == "bool" {
		CMPB(argument(parameter), U8(0))
	} else {
		CMPQ(argument(parameter), U8(0))
	}
	JE(skip)
	body()
	mark(skip)
}

func argument(parameter gotypes.Component) Mem {
	basic, err := parameter.Resolve()
	check(err)
	return basic.Addr
}

func base(slice string) reg.Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) reg.Register { return Load(Param(slice).Len(), GP64()) }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }

// inBytes turns a count of elements into one of bytes.
func inBytes(count reg.Register, size int) reg.Register {
	IMUL3Q(U32(size), count, count)
	return count
}

func clone(from Op) reg.Register {
	r := GP64()
	MOVQ(from, r)
	return r
}

func atMost(n reg.Register, limit int) reg.Register {
	r := clone(U32(limit))
	CMPQ(n, r)
	CMOVQLT(n, r)
	return r
}

// A span is the stretch of a slice that one turn of a loop covers:
// some whole vectors, or the prefix of one.
type span struct {
	offset  reg.Register // in bytes; nil for none
	skip    int          // vectors beyond the offset
	vectors int
	// These are nil unless this is the slice's end, of which so many bytes are left.
	prefix, left reg.Register
}

// vector returns the span of one of s's vectors.
func (s span) vector(i int) span {
	s.skip, s.vectors = s.skip+i, 1
	return s
}

func (s span) address(slice reg.Register, vector int) Mem {
	return Mem{Base: slice, Index: s.offset, Scale: 1, Disp: (s.skip + vector) * target.bytes()}
}

func (s span) load(slice reg.Register) vec {
	if s.prefix != nil {
		return vec{target.loadPrefix(s.address(slice, 0), s.prefix)}
	}
	return compute(s.vectors, func(i int, v reg.VecVirtual) { VMOVUPD(s.address(slice, i), v) })
}

func (s span) store(slice reg.Register, v vec) {
	if s.prefix != nil {
		target.storePrefix(s.address(slice, 0), s.prefix, v[0])
		return
	}
	for i := range s.vectors {
		VMOVUPD(v.at(i), s.address(slice, i))
	}
}

// sweep runs body over size bytes: unroll vectors at a time, then the rest one masked vector at a time,
// or on NEON by single vectors and then lanes. All run the same formula, so an element's result does
// not depend on where it lies. It destroys size.
func sweep(size reg.Register, unroll int, body func(span)) { sweepBy(size, []int{unroll}, body) }

// sweepBy is sweep with each of several counts of vectors in turn.
func sweepBy(size reg.Register, unrolls []int, body func(span)) {
	offset := GP64()
	XORQ(offset, offset)
	whole := func(vectors int) {
		consume(size, vectors*target.bytes(), func() {
			body(span{offset: offset, vectors: vectors})
			ADDQ(U32(vectors*target.bytes()), offset)
		})
	}
	for _, vectors := range unrolls {
		whole(vectors)
	}
	step := target.bytes()
	if isNEON() {
		step = lane.size
	}
	if isNEON() && unrolls[len(unrolls)-1] > 1 {
		whole(1)
	}

	tail, done := newLabel("tail"), newLabel("done")
	JE(done)
	mark(tail)
	body(span{offset: offset, vectors: 1, prefix: target.prefix(size), left: size})
	ADDQ(U32(step), offset)
	SUBQ(U32(step), size)
	JG(tail)
	mark(done)
}

// each sweeps over as many elements as the named slice holds.
func each(slice string, unroll int, body func(span)) {
	sweep(inBytes(length(slice), lane.size), unroll, body)
}

// widened doubles a count of vectors for NEON, which has twice AVX2's registers at half their width.
func widened(vectors int) int {
	if isNEON() {
		return 2 * vectors
	}
	return vectors
}
