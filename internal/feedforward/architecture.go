// Package feedforward has the shape of a linear model or a network, and its forward pass. It is
// what training and predicting share, and so needs no Gorgonia.
package feedforward

import (
	"fmt"

	"github.com/descent/descent/internal/kernel"
)

// Activations holds each activation by its name.
var Activations = map[string]kernel.Activation{"relu": kernel.ReLU, "silu": kernel.SiLU, "tanh": kernel.Tanh, "sigmoid": kernel.Logistic}

// An Architecture maps a row's inputs x to its scores z. Without hidden layers it is
// linear, z = W·x; with two it is z = W₃·σ(W₂·σ(W₁·x)). Every layer has a bias.
type Architecture struct {
	Hidden     []int  // the width of each hidden layer
	Activation string // σ, one of Activations
	Outputs    int
}

// Check reports whether the architecture can be built.
func (a Architecture) Check() error {
	for _, width := range a.Hidden {
		if width < 1 {
			return fmt.Errorf("a hidden layer needs at least 1 unit, not %d", width)
		}
	}
	if _, ok := Activations[a.Activation]; !ok && len(a.Hidden) > 0 {
		return fmt.Errorf("unknown activation %q; use silu, relu, tanh or sigmoid", a.Activation)
	}
	return nil
}

// Widths returns the number of units in each layer, the outputs last.
func (a Architecture) Widths() []int {
	return append(a.Hidden[:len(a.Hidden):len(a.Hidden)], a.Outputs)
}

// Parameters counts the weights and biases, given the number of inputs.
func (a Architecture) Parameters(inputs int) (count int) {
	for _, width := range a.Widths() {
		count, inputs = count+(1+inputs)*width, width
	}
	return count
}

// TileRows returns the most rows whose activations stay in cache together, or 0 if
// the inputs are all that matter.
func (a Architecture) TileRows() int {
	switch {
	case len(a.Hidden) > 0:
		return 128
	case a.Outputs > 256:
		return 64
	case a.Outputs > 1:
		return 256
	}
	return 0
}

// layer is the form of predict.Layer, whose package imports this one.
type layer = struct {
	Bias    []float64
	Weights [][]float64
}

// ArchitectureOf returns the shape of a fitted model's layers.
func ArchitectureOf[L ~layer, A ~string](layers []L, activation A) Architecture {
	a := Architecture{Activation: string(activation)}
	for i, l := range layers {
		if a.Outputs = len(layer(l).Bias); i < len(layers)-1 {
			a.Hidden = append(a.Hidden, a.Outputs)
		}
	}
	return a
}

// Layers cuts the flat vector of an architecture's graph into layers that share its
// memory. The first layer has the given number of inputs, besides its bias.
func Layers[L ~layer](a Architecture, inputs int, theta []float64) []L {
	var layers []L
	for _, width := range a.Widths() {
		rows := make([][]float64, 1+inputs)
		for j := range rows {
			rows[j], theta = theta[:width:width], theta[width:]
		}
		layers, inputs = append(layers, L{Bias: rows[0], Weights: rows[1:]}), width
	}
	return layers
}
