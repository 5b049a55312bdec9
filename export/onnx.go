package export

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/bycolumn"
	"github.com/descent/descent/internal/match"
	"github.com/descent/descent/model"
)

// The versions are the first that have every operator needed, so that old runtimes serve.
const (
	irVersion, opset  = 7, 14
	mlDomain, mlOpset = "ai.onnx.ml", 2
)

// The names of the outputs.
const predictionName, probabilitiesName, scoresName = "prediction", "probabilities", "scores"

var activationOps = map[model.Activation]string{model.ReLU: "Relu", model.Tanh: "Tanh", model.Sigmoid: "Sigmoid"}

// An onnx builds the graph of a model.
type onnx struct {
	source
	graph
	inputs map[string]string // by column
	notes  []string
}

// ONNX returns the model as an ONNX file, and notes on inputs that had to be renamed.
func ONNX(m *model.Model) (file []byte, notes []string, err error) {
	s, err := newSource(m)
	if err != nil {
		return nil, nil, err
	}
	o := &onnx{source: s, graph: graph{names: namespace{}}, inputs: map[string]string{}}
	o.declareInputs()
	o.declareOutputs(o.scores())

	out := message{}.number(modelIRVersion, irVersion).text(modelProducer, "descent").
		text(modelDoc, fmt.Sprintf("Predicts %q.", m.Target)).
		nested(modelGraph, o.body.text(graphName, "descent")).
		nested(modelOpset, message{}.text(opsetDomain, "").number(opsetVersion, opset)).
		nested(modelOpset, message{}.text(opsetDomain, mlDomain).number(opsetVersion, mlOpset))
	if len(m.Classes) > 0 {
		classes, _ := json.Marshal(m.Classes) // strings always encode
		out = out.nested(modelMetadata, message{}.text(entryKey, "classes").text(entryValue, string(classes)))
	}
	if len(out) > math.MaxInt32 {
		return nil, nil, fmt.Errorf("the model takes %d MB, and an ONNX file holds at most 2047", len(out)>>20)
	}
	return out, o.notes, nil
}

func (o *onnx) outputNames() []string {
	switch {
	case o.traits.Probabilistic:
		return []string{predictionName, probabilitiesName}
	case o.traits.Classifies:
		return []string{predictionName, scoresName}
	}
	return []string{predictionName}
}

// declareInputs gives each column its own name, unless an output has it.
func (o *onnx) declareInputs() {
	for _, name := range slices.Concat(o.outputNames(), o.Columns()) {
		o.names[name] = 1
	}
	for j, column := range o.Columns() {
		name, kind := column, datasets.Number
		if j < len(o.Schema.Features) {
			kind = o.Schema.Features[j].Kind
		}
		if slices.Contains(o.outputNames(), column) {
			name = o.names.claim(column)
			o.notes = append(o.notes, fmt.Sprintf("The input for column %q is named %q, as an output has that name.", column, name))
		}
		o.inputs[column] = name
		switch kind {
		case datasets.Text:
			o.declare(graphInput, name, "text; empty if missing", ofString)
		case datasets.Date:
			o.declare(graphInput, name, "days since 1970-01-01 UTC; NaN if missing", ofDouble)
		default:
			o.declare(graphInput, name, "a number; NaN if missing", ofDouble)
		}
	}
}

// scores returns the last layer's units, as rows × outputs.
func (o *onnx) scores() string {
	z := o.vector(o.Layers[0].Bias)
	if len(o.first.Numbers) > 0 {
		z = o.op("Add", o.numberEffects(), z)
	}
	for i := range o.first.Texts {
		z = o.op("Add", o.textEffects(&o.first.Texts[i]), z)
	}
	if len(o.first.Indices) > 0 {
		z = o.op("Add", o.sparseEffects(), z)
	}
	for _, layer := range o.Layers[1:] {
		z = o.op("MatMul", o.op(activationOps[o.Activation], z), o.matrix(layer.Weights))
		z = o.op("Add", z, o.vector(layer.Bias))
	}
	if o.Offset != "" {
		offset := o.column(o.Offset)
		for _, marker := range match.Numbers(o.Spelling.NA) {
			offset = o.op("Where", o.op("Equal", offset, o.doubles([]float64{marker})), o.doubles([]float64{math.NaN()}), offset)
		}
		z = o.op("Add", z, offset)
	}
	return z
}

// column returns a numeric input as rows × 1.
func (o *onnx) column(name string) string { return o.op("Unsqueeze", o.inputs[name], o.axis(1)) }

func (o *onnx) numberEffects() string {
	var columns []string
	for _, n := range o.first.Numbers {
		columns = append(columns, o.column(n.Name))
	}
	x := o.node("", "Concat", columns, intAttribute("axis", 1))
	missing := o.op("IsNaN", x)
	for i := range match.Numbers(o.Spelling.NA) {
		markers := slices.Repeat([]float64{math.NaN()}, len(columns)) // dates have none
		for j, n := range o.first.Numbers {
			if n.Markers != nil {
				markers[j] = n.Markers[i]
			}
		}
		missing = o.op("Or", missing, o.op("Equal", x, o.vector(markers)))
	}
	centres, weights, gaps := o.numberTables()
	centred := o.op("Where", missing, o.doubles([]float64{0}), o.op("Sub", x, o.vector(centres)))
	return o.op("Add", o.op("MatMul", centred, o.matrix(weights)), o.op("MatMul", o.cast(missing, ofDouble), o.matrix(gaps)))
}

func (o *onnx) textEffects(t *bycolumn.Text) string {
	cells, levels := spellings(t)
	level := o.lookUp(o.inputs[t.Name], stringsAttribute("keys_strings", cells), levels, len(t.Levels))
	return o.op("Gather", o.matrix(t.Effects), level)
}

// sparseEffects reads a LIBSVM row as lists of indices and values, padded with zeros.
func (o *onnx) sparseEffects() string {
	indices, values := o.names.claim("indices"), o.names.claim("values")
	o.declare(graphInput, indices, "each row's LIBSVM indices, padded with any index", ofInt64, anySize("entries"))
	o.declare(graphInput, values, "their values, padded with zeros", ofDouble, anySize("entries"))

	positions := make([]int, len(o.first.Indices))
	for j := range positions {
		positions[j] = j
	}
	position := o.lookUp(indices, intsAttribute("keys_int64s", o.first.Indices), positions, len(positions))
	none := [][]float64{make([]float64, len(o.Layers[0].Bias))}
	weights := o.op("Gather", o.matrix(slices.Concat(o.first.Sparse, none)), position)
	products := o.op("Mul", weights, o.op("Unsqueeze", values, o.axis(2)))
	return o.node("", "ReduceSum", []string{products, o.axis(1)}, intAttribute("keepdims", 0))
}

func (o *onnx) lookUp(input string, keys message, values []int, otherwise int) string {
	return o.node(mlDomain, "LabelEncoder", []string{input}, keys, intsAttribute("values_int64s", values), intAttribute("default_int64", otherwise))
}

func (o *onnx) cast(x string, element int) string {
	return o.node("", "Cast", []string{x}, intAttribute("to", element))
}

func (o *onnx) declareOutputs(z string) {
	if !o.traits.Classifies {
		if o.exponential() {
			z = o.op("Exp", z)
		}
		o.nodeAs(predictionName, "", "Squeeze", []string{z, o.axis(1)})
		o.declare(graphOutput, predictionName, "the predicted number", ofDouble)
		return
	}
	if len(o.Classes) == 2 { // the one score speaks for the second class, and against the first
		z = o.node("", "Concat", []string{o.op("Neg", z), z}, intAttribute("axis", 1))
	}
	best := o.node("", "ArgMax", []string{z}, intAttribute("axis", 1), intAttribute("keepdims", 0))
	o.nodeAs(predictionName, "", "Gather", []string{o.strings(o.Classes), best})
	o.declare(graphOutput, predictionName, "the predicted class", ofString)

	name, op := o.outputNames()[1], "Identity"
	if o.traits.Coupled {
		op = "Softmax"
	} else if o.traits.Probabilistic {
		op = "Sigmoid"
	}
	o.nodeAs(name, "", op, []string{z})
	o.declare(graphOutput, name, "a column for each class, in the order of the metadata's classes", ofDouble, size(len(o.Classes)))
}
