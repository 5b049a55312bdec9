package parquet

import (
	"encoding/binary"
	"iter"
)

// A stream is the bytes that are yet to be decoded.
type stream []byte

func (s *stream) take(n int) []byte {
	check(uint(n) <= uint(len(*s)))
	taken := (*s)[:n]
	*s = (*s)[n:]
	return taken
}

func (s *stream) byte() byte { return s.take(1)[0] }

// sized takes bytes that have their number in the four before them.
func (s *stream) sized() []byte { return s.take(int(binary.LittleEndian.Uint32(s.take(4)))) }

func (s *stream) uvarint() uint64 {
	v, n := binary.Uvarint(*s)
	check(n > 0)
	*s = (*s)[n:]
	return v
}

func (s *stream) varint() int64 {
	v := s.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// The types of Thrift's compact protocol, in which a file describes itself.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

// A thrift reads nested values in the order that they come. It passes over those that are not
// asked for, such as the statistics that make up most of a wide file's metadata.
type thrift struct {
	stream
	next  byte // the type of the value that comes next, or zero once it is read
	depth int
}

func newThrift(data []byte) *thrift { return &thrift{stream: data, next: thriftStruct} }

// begin takes the next value, which must be of a type from first to last.
func (t *thrift) begin(first, last byte) {
	check(first <= t.next && t.next <= last)
	t.next = 0
}

func (t *thrift) bool() bool {
	value := t.next == thriftTrue
	t.begin(thriftTrue, thriftFalse)
	return value
}

func (t *thrift) int64() int64 {
	t.begin(thriftInt16, thriftInt64)
	return t.varint()
}

// count reads a number that is not negative.
func (t *thrift) count() int {
	n := t.int64()
	check(n >= 0 && int64(int(n)) == n)
	return int(n)
}

func (t *thrift) binary() []byte {
	t.begin(thriftBinary, thriftBinary)
	return t.take(int(t.uvarint()))
}

// fields yields the number of each field of a struct, whose value may then be read.
func (t *thrift) fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		t.begin(thriftStruct, thriftStruct)
		for id := 0; ; t.skip() {
			header := t.byte()
			if header == 0 {
				return
			}
			if id += int(header >> 4); header>>4 == 0 {
				id = int(t.varint())
			}
			if t.next = header & 15; !yield(id) {
				return
			}
		}
	}
}

// elements yields once for each element of a list, which may then be read.
func (t *thrift) elements() func(yield func() bool) {
	return func(yield func() bool) {
		t.begin(thriftList, thriftSet)
		header := t.byte()
		n := uint64(header >> 4)
		if n == 15 {
			n = t.uvarint()
		}
		for ; n > 0; n-- {
			if t.expect(header & 15); !yield() {
				return
			}
			t.skip()
		}
	}
}

// expect sets the type of the next element of a list or map, where a boolean takes a byte.
func (t *thrift) expect(element byte) { t.next = max(element, thriftByte) }

// skip passes over the next value, unless it has been read.
func (t *thrift) skip() {
	switch t.next {
	case 0, thriftTrue, thriftFalse:
	case thriftByte:
		t.take(1)
	case thriftInt16, thriftInt32, thriftInt64:
		t.uvarint()
	case thriftDouble:
		t.take(8)
	case thriftBinary:
		t.binary()
	default:
		t.skipNested()
	}
	t.next = 0
}

func (t *thrift) skipNested() {
	const deepest = 32
	t.depth++
	check(t.depth < deepest)
	switch t.next {
	case thriftList, thriftSet:
		for range t.elements() {
		}
	default: // Parquet has no use for maps, so anything but a struct is damage
		for range t.fields() {
		}
	}
	t.depth--
}
