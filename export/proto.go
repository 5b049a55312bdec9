package export

import (
	"encoding/binary"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) number(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) nested(field protowire.Number, v message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) numbers(field protowire.Number, values []int) message {
	for _, v := range values {
		m = m.number(field, v)
	}
	return m
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, v := range values {
		m = m.nested(field, message(v))
	}
	return m
}

// The field numbers of onnx.proto, by message.
const (
	modelIRVersion, modelProducer, modelDoc, modelGraph, modelOpset, modelMetadata = 1, 2, 6, 7, 8, 14

	opsetDomain, opsetVersion = 1, 2
	entryKey, entryValue      = 1, 2

	graphNode, graphName, graphInitializer, graphInput, graphOutput = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOp, nodeAttribute, nodeDomain        = 1, 2, 4, 5, 7

	attributeName, attributeInt, attributeInts, attributeStrings, attributeType = 1, 3, 8, 9, 20

	tensorDims, tensorType, tensorStrings, tensorInt64s, tensorName, tensorRaw = 1, 2, 6, 7, 8, 9

	valueName, valueType, valueDoc = 1, 2, 3
	typeTensor                     = 1
	typeElement, typeShape         = 1, 2
	shapeDim                       = 1
	dimValue, dimParam             = 1, 2
)

// Its enumerations of element types and of attribute types.
const (
	ofInt64, ofString, ofDouble = 7, 8, 11
	isInt, isInts, isStrings    = 2, 7, 8
)

func intAttribute(name string, v int) message {
	return message{}.text(attributeName, name).number(attributeInt, v).number(attributeType, isInt)
}

func intsAttribute(name string, v []int) message {
	return message{}.text(attributeName, name).numbers(attributeInts, v).number(attributeType, isInts)
}

func stringsAttribute(name string, v []string) message {
	return message{}.text(attributeName, name).text(attributeStrings, v...).number(attributeType, isStrings)
}

// A graph collects the nodes and values of an ONNX graph. Values go by their names.
type graph struct {
	body  message
	names namespace
}

// op adds a standard operator that has no attributes, and returns its result.
func (g *graph) op(op string, inputs ...string) string { return g.node("", op, inputs) }

func (g *graph) node(domain, op string, inputs []string, attributes ...message) string {
	result := g.names.claim(op)
	g.nodeAs(result, domain, op, inputs, attributes...)
	return result
}

func (g *graph) nodeAs(result, domain, op string, inputs []string, attributes ...message) {
	node := message{}.text(nodeInput, inputs...).text(nodeOutput, result).text(nodeOp, op).text(nodeDomain, domain)
	for _, attribute := range attributes {
		node = node.nested(nodeAttribute, attribute)
	}
	g.body = g.body.nested(graphNode, node)
}

func (g *graph) constant(data message, element int, dims ...int) string {
	name := g.names.claim("constant")
	g.body = g.body.nested(graphInitializer, data.text(tensorName, name).number(tensorType, element).numbers(tensorDims, dims))
	return name
}

func (g *graph) doubles(values []float64, dims ...int) string {
	raw := make(message, 0, 8*len(values))
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v))
	}
	return g.constant(message{}.nested(tensorRaw, raw), ofDouble, dims...)
}

func (g *graph) vector(values []float64) string { return g.doubles(values, len(values)) }

func (g *graph) matrix(rows [][]float64) string {
	return g.doubles(slices.Concat(rows...), len(rows), len(rows[0]))
}

func (g *graph) ints(values []int, dims ...int) string {
	return g.constant(message{}.numbers(tensorInt64s, values), ofInt64, dims...)
}

func (g *graph) axis(axis int) string { return g.ints([]int{axis}, 1) }

func (g *graph) strings(values []string) string {
	return g.constant(message{}.text(tensorStrings, values...), ofString, len(values))
}

// declare adds an input or output, whose first dimension is the rows.
func (g *graph) declare(field protowire.Number, name, doc string, element int, moreDims ...message) {
	shape := message{}.nested(shapeDim, anySize("rows"))
	for _, dim := range moreDims {
		shape = shape.nested(shapeDim, dim)
	}
	tensor := message{}.number(typeElement, element).nested(typeShape, shape)
	g.body = g.body.nested(field, message{}.text(valueName, name).nested(valueType, message{}.nested(typeTensor, tensor)).text(valueDoc, doc))
}

func anySize(name string) message { return message{}.text(dimParam, name) }

func size(n int) message { return message{}.number(dimValue, n) }
