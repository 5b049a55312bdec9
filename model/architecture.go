package model

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
)

// A Builder adds parameters and ops to the Gorgonia graph of one tile of rows.
type Builder = graph.Builder

// Activation names the function σ between a network's layers.
type Activation string

// The activations.
const (
	ReLU    Activation = "relu"
	Tanh    Activation = "tanh"
	Sigmoid Activation = "sigmoid"
)

var activations = map[Activation]graph.Activation{
	ReLU:    {Forward: kernel.Relu, Backward: kernel.ReluBack},
	Tanh:    {Forward: kernel.Tanh, Backward: kernel.TanhBack},
	Sigmoid: {Forward: kernel.Sigmoid, Backward: kernel.SigmoidBack},
}

// An Architecture maps a row's inputs x to its scores z. Without hidden layers it is
// linear, z = W·x; with two it is z = W₃·σ(W₂·σ(W₁·x)). Every layer has a bias.
type Architecture struct {
	Hidden     []int // the width of each hidden layer
	Activation Activation
	Outputs    int
}

// Check reports whether the architecture can be built.
func (a Architecture) Check() error {
	for _, width := range a.Hidden {
		if width < 1 {
			return fmt.Errorf("a hidden layer needs at least 1 unit, not %d", width)
		}
	}
	if _, ok := activations[a.Activation]; !ok && len(a.Hidden) > 0 {
		return fmt.Errorf("unknown activation %q; use %s, %s or %s", a.Activation, ReLU, Tanh, Sigmoid)
	}
	return nil
}

// Scores adds the architecture to a graph, with one block of parameters for each layer.
func (a Architecture) Scores(b *Builder) *G.Node {
	widths := a.Widths()
	z := b.Affine(b.Parameter(b.Inputs(), widths[0]))
	for i, width := range widths[1:] {
		z = b.Layer(b.Parameter(1+widths[i], width), b.Activate(activations[a.Activation], z))
	}
	return b.Offset(z)
}

// Widths returns the number of units in each layer, the outputs last.
func (a Architecture) Widths() []int {
	return append(a.Hidden[:len(a.Hidden):len(a.Hidden)], a.Outputs)
}

// TileRows returns the most rows whose activations stay in cache together, or 0 if
// the inputs are all that matter.
func (a Architecture) TileRows() int {
	switch {
	case len(a.Hidden) > 0:
		return 128
	case a.Outputs > 1:
		return 256
	}
	return 0
}
