package graph

import (
	"unsafe"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// newValue returns a Gorgonia value that shares data's memory.
func newValue(shape tensor.Shape, data []float64) G.Value {
	if shape.IsScalar() {
		return (*G.F64)(&data[0])
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

// floats returns a value's memory without allocating, which Data would do.
func floats(v G.Value) []float64 {
	if scalar, ok := v.(*G.F64); ok {
		return unsafe.Slice((*float64)(scalar), 1)
	}
	return v.(*tensor.Dense).Float64s()
}

// point has a tensor share data's memory in place of its own, and allocates nothing.
func point(t *tensor.Dense, data []float64) {
	t.Raw = unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), 8*len(data))
}

// A span is the values from one place up to another.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

func (s span) of(values []float64) []float64 { return values[s.from:s.to] }
