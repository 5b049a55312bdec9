package export

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/predict"
	"github.com/descent/descent/terms"
)

// The versions are the first that have every operator needed, so that old runtimes serve.
const (
	irVersion, opset  = 7, 14
	mlDomain, mlOpset = "ai.onnx.ml", 2
)

// The names of the outputs.
const predictionName, probabilitiesName, scoresName = "prediction", "probabilities", "scores"

var activationOps = map[predict.Activation]string{predict.ReLU: "Relu", predict.Tanh: "Tanh", predict.Sigmoid: "Sigmoid"}

// An onnx builds the graph of a model.
type onnx struct {
	source
	graph
	inputs map[string]string // by column
	notes  []string
	// These are the inputs of a LIBSVM row, once they are declared.
	indices, values string
}

// ONNX returns the model as an ONNX file, and notes on inputs that had to be renamed.
func ONNX(m *predict.Model) (file []byte, notes []string, err error) {
	s, err := newSource(m)
	if err != nil {
		return nil, nil, err
	}
	for _, m := range s.members {
		if texts := m.first.Texts; len(texts) > 0 {
			return nil, nil, fmt.Errorf("ONNX cannot express %s, as it has no standard way to cut text into words; export the model as Go", texts[0].Name())
		}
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
	case o.Interval != nil:
		return []string{predictionName, lowName, highName}
	}
	return []string{predictionName}
}

// declareInputs gives each column its own name, unless an output has it.
func (o *onnx) declareInputs() {
	for _, name := range slices.Concat(o.outputNames(), o.Columns()) {
		o.names[name] = 1
	}
	for _, column := range o.Columns() {
		name := column
		if slices.Contains(o.outputNames(), column) {
			name = o.names.claim(column)
			o.notes = append(o.notes, fmt.Sprintf("The input for column %q is named %q, as an output has that name.", column, name))
		}
		o.inputs[column] = name
		switch o.kinds[column] {
		case datasets.Text:
			o.declare(graphInput, name, "text; empty if missing", ofString)
		case datasets.Date:
			o.declare(graphInput, name, "days since 1970-01-01 UTC; NaN if missing", ofDouble)
		default:
			o.declare(graphInput, name, "a number; NaN if missing", ofDouble)
		}
	}
}

// scores returns the model's scores, as rows × outputs.
func (o *onnx) scores() string {
	z := o.layers(o.members[0])
	for _, m := range o.members[1:] {
		z = o.op("Add", z, o.layers(m))
	}
	if o.Offset != "" {
		z = o.op("Add", z, o.column(o.Offset))
	}
	if o.Exposure != "" {
		z = o.op("Add", z, o.op("Log", o.column(o.Exposure)))
	}
	if o.Computed.Name != "" {
		z = o.op("Add", z, o.expression(o.Computed.Of))
	}
	return z
}

// layers returns a member's scores.
func (o *onnx) layers(m member) string {
	z := o.vector(m.bias)
	if len(m.first.Slopes) > 0 {
		z = o.op("Add", o.numberEffects(m), z)
	}
	for _, lookup := range m.first.Lookups {
		z = o.op("Add", o.op("Gather", o.matrix(lookupTable(lookup)), o.level(lookup)), z)
	}
	for _, tensor := range m.first.Tensors {
		z = o.op("Add", o.tensorEffects(tensor), z)
	}
	if len(m.first.Indices) > 0 {
		z = o.op("Add", o.sparseEffects(m), z)
	}
	for _, layer := range m.Layers[1:] {
		z = o.op("MatMul", o.activate(m.Activation, z), o.matrix(layer.Weights))
		z = o.op("Add", z, o.vector(layer.Bias))
	}
	return z
}

func (o *onnx) activate(f predict.Activation, z string) string {
	if f == predict.SiLU {
		// ONNX Runtime would fuse z·Sigmoid(z) into an operator that has no doubles.
		return o.op("Div", z, o.op("Add", o.op("Exp", o.op("Neg", z)), o.scalar(1)))
	}
	return o.op(activationOps[f], z)
}

// column returns a numeric input as rows × 1, with NaN for a missing cell.
func (o *onnx) column(name string) string {
	x := o.op("Unsqueeze", o.inputs[name], o.axis(1))
	if o.kinds[name] == datasets.Number {
		for _, marker := range o.markers {
			x = o.op("Where", o.op("Equal", x, o.doubles([]float64{marker})), o.doubles([]float64{math.NaN()}), x)
		}
	}
	return x
}

func (o *onnx) numberEffects(m member) string {
	var columns []string
	for _, slope := range m.first.Slopes {
		columns = append(columns, o.expression(slope.Of))
	}
	x := o.node("", "Concat", columns, intAttribute("axis", 1))
	missing := o.op("IsNaN", x)
	centres, weights, gaps := m.numberTables()
	centred := o.op("Where", missing, o.doubles([]float64{0}), o.op("Sub", x, o.vector(centres)))
	return o.op("Add", o.op("MatMul", centred, o.matrix(weights)), o.op("MatMul", o.cast(missing, ofDouble), o.matrix(gaps)))
}

// level returns each row's position among the levels, or else their number.
func (o *onnx) level(t terms.Lookup) string {
	cells, levels := spellings(t, o.Spelling)
	return o.lookUp(o.inputs[t.Column], stringsAttribute("keys_strings", cells), levels, len(t.Levels))
}

// sparseEffects reads a LIBSVM row as lists of indices and values, padded with zeros.
func (o *onnx) sparseEffects(m member) string {
	if o.indices == "" {
		o.indices, o.values = o.names.claim("indices"), o.names.claim("values")
		o.declare(graphInput, o.indices, "each row's LIBSVM indices, padded with any index", ofInt64, anySize("entries"))
		o.declare(graphInput, o.values, "their values, padded with zeros", ofDouble, anySize("entries"))
	}
	positions := indices.UpTo[int](len(m.first.Indices))
	position := o.lookUp(o.indices, intsAttribute("keys_int64s", m.first.Indices), positions, len(positions))
	none := [][]float64{make([]float64, len(m.bias))}
	return o.weightedRows(slices.Concat(m.first.EntryRows, none), position, o.values)
}

func (o *onnx) lookUp(input string, keys message, values []int, otherwise int) string {
	return o.node(mlDomain, "LabelEncoder", []string{input}, keys, intsAttribute("values_int64s", values), intAttribute("default_int64", otherwise))
}

func (o *onnx) cast(x string, element int) string {
	return o.node("", "Cast", []string{x}, intAttribute("to", element))
}

func (o *onnx) declareOutputs(z string) {
	if !o.traits.Classifies {
		if o.traits.LogLink {
			z = o.op("Exp", z)
		} else if o.traits.LogitLink {
			z = o.op("Sigmoid", z)
		}
		z = o.untransformed(z)
		o.nodeAs(predictionName, "", "Squeeze", []string{z, o.axis(1)})
		o.declare(graphOutput, predictionName, "the predicted number", ofDouble)
		if o.Interval != nil {
			o.declareInterval(z)
		}
		return
	}
	deciding := z
	if shifts := o.DecisionShifts(); shifts != nil {
		deciding = o.op("Add", z, o.vector(shifts))
	}
	if len(o.Classes) == 2 { // the one score speaks for the second class, and against the first
		both := func(z string) string {
			return o.node("", "Concat", []string{o.op("Neg", z), z}, intAttribute("axis", 1))
		}
		z, deciding = both(z), both(deciding)
	}
	best := o.node("", "ArgMax", []string{deciding}, intAttribute("axis", 1), intAttribute("keepdims", 0))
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
