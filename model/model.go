// Package model defines architectures and losses as Gorgonia graphs, and the fitted
// model with its file. Package train fits one.
package model

import (
	"encoding/json"

	"github.com/descent/descent/datasets"
)

// A Model is a fitted model with its preprocessing. Its methods are safe for concurrent use.
type Model struct {
	// Schema turns a table's columns into inputs. A linear model's is neither centred nor
	// scaled, so that its weights are in the file's units.
	Schema datasets.Schema
	// Spelling is how the training file wrote its numbers and gaps.
	Spelling datasets.Spelling

	// Target names the predicted column, and TargetKind says how it was read.
	Target     string
	TargetKind datasets.Kind
	// Classes lists a classifier's labels. Of two, the second is the positive one.
	Classes []string
	// Offset names a column that is added to the scores, if there is one.
	Offset string

	Loss       Loss
	Activation Activation // applied after every layer but the last
	Layers     []Layer    // a linear model has one

	// Training is the record of the fit that package train keeps.
	Training json.RawMessage
}

// A Layer maps inputs x to the scores Bias[k] + Σ x[j]·Weights[j][k].
type Layer struct {
	Bias    []float64
	Weights [][]float64
}

// Architecture returns the shape of the model's layers.
func (m *Model) Architecture() Architecture {
	a := Architecture{Activation: m.Activation}
	for i, layer := range m.Layers {
		if i < len(m.Layers)-1 {
			a.Hidden = append(a.Hidden, len(layer.Bias))
		}
		a.Outputs = len(layer.Bias)
	}
	return a
}

// Parameters returns the layers as the flat vector of the architecture's graph.
func (m *Model) Parameters() []float64 {
	var theta []float64
	for _, layer := range m.Layers {
		theta = append(theta, layer.Bias...)
		for _, row := range layer.Weights {
			theta = append(theta, row...)
		}
	}
	return theta
}

// Layers cuts the flat vector of the architecture's graph into layers that share its
// memory. The first layer has the given number of inputs, besides its bias.
func (a Architecture) Layers(inputs int, theta []float64) []Layer {
	var layers []Layer
	for _, width := range a.Widths() {
		rows := make([][]float64, 1+inputs)
		for j := range rows {
			rows[j], theta = theta[:width:width], theta[width:]
		}
		layers, inputs = append(layers, Layer{Bias: rows[0], Weights: rows[1:]}), width
	}
	return layers
}

// Outputs returns the number of scores that a loss needs for so many classes.
func Outputs(classes int) int {
	if classes <= 2 {
		return 1
	}
	return classes
}
