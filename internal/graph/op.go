package graph

import (
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/descent/descent/internal/kernel"
)

// An op is a fused Gorgonia operation that belongs to one node of one graph, and
// owns that node's value. It sees its operands as plain slices.
type op struct {
	name  string // unique in the graph: Gorgonia merges ops that hash alike
	shape tensor.Shape
	// single says that the value is in float32. Its slice is then only its memory, which [kernel.View] reads.
	single bool

	// Exactly one of these is set. compute overwrites out; accumulate adds to it, which
	// lets the executor add a gradient straight into its sum.
	compute, accumulate func(out []float64, in [][]float64)

	// backward returns the gradient of each operand, given the op's own node and that
	// node's gradient. It is nil for the ops of the backward pass.
	backward func(out, grad *G.Node) G.Nodes

	types []hm.Type // of the operands, then the result
	value G.Value
	in    [][]float64
}

var _ G.SDOp = (*op)(nil)

// apply adds o to the graph.
func (b *Builder) apply(o *op, operands ...*G.Node) *G.Node {
	b.ops++
	o.name = fmt.Sprintf("%s#%d", o.name, b.ops)
	o.in = make([][]float64, len(operands))
	for _, n := range operands {
		o.types = append(o.types, n.Type())
	}
	switch {
	case o.shape.IsScalar():
		o.types = append(o.types, G.Float64)
	case o.single:
		o.types = append(o.types, G.TensorType{Dims: o.shape.Dims(), Of: G.Float32})
	default:
		o.types = append(o.types, G.TensorType{Dims: o.shape.Dims(), Of: G.Float64})
	}
	return G.Must(G.ApplyOp(o, operands...))
}

// gradient adds the op that adds a parameter's gradient to its sum.
func (b *Builder) gradient(name string, parameter *G.Node, add func(sum []float64, in [][]float64), operands ...*G.Node) *G.Node {
	return b.apply(&op{name: name, shape: parameter.Shape(), accumulate: add}, operands...)
}

func (o *op) Do(operands ...G.Value) (G.Value, error) {
	out := floats(o.result())
	if o.compute == nil {
		clear(out)
		o.addTo(out, operands)
	} else {
		o.compute(out, o.slices(operands))
	}
	return o.value, nil
}

// result returns the op's value, which gets its memory when first needed.
func (o *op) result() G.Value {
	switch {
	case o.value != nil:
	case o.single:
		memory := make([]float64, o.shape.TotalSize()/2)
		o.value = tensor.New(tensor.WithShape(o.shape...), tensor.WithBacking(kernel.View[float32](memory)))
	default:
		o.value = newValue(o.shape, make([]float64, max(1, o.shape.TotalSize())))
	}
	return o.value
}

func (o *op) addTo(sum []float64, operands []G.Value) { o.accumulate(sum, o.slices(operands)) }

func (o *op) slices(operands []G.Value) [][]float64 {
	for i, v := range operands {
		o.in[i] = floats(v)
	}
	return o.in
}

func (o *op) SymDiff(_ G.Nodes, out, grad *G.Node) (G.Nodes, error) {
	return o.backward(out, grad), nil
}

func (o *op) DiffWRT(operands int) []bool {
	wrt := make([]bool, operands)
	for i := range wrt {
		wrt[i] = o.backward != nil
	}
	return wrt
}

// Type returns a new value each time, because Gorgonia recycles it.
func (o *op) Type() hm.Type { return hm.NewFnType(o.types...) }

func (o *op) InferShape(...G.DimSizer) (tensor.Shape, error) { return o.shape.Clone(), nil }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) WriteHash(h hash.Hash) { h.Write([]byte(o.name)) }
func (o *op) String() string        { return o.name }
func (o *op) Arity() int            { return len(o.in) }
func (o *op) ReturnsPtr() bool      { return false }
func (o *op) CallsExtern() bool     { return false }
func (o *op) OverwritesInput() int  { return -1 }
