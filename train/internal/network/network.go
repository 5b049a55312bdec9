// Package network trains a model with hidden layers.
package network

import (
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
)

// A Network is the objective of one fit. Its parameters are each layer's biases and then its weights.
type Network struct {
	X    *design.Matrix // all the training rows
	Risk *graph.Risk

	architecture feedforward.Architecture
	target       Target
	l1           []float64 // for each parameter; nil without that penalty
}

// New returns a network with no penalty.
func New(x *design.Matrix, architecture feedforward.Architecture, target Target) (*Network, error) {
	risk, err := graph.NewRisk(x, model.Network(architecture, target.Loss))
	return &Network{X: x, Risk: risk, architecture: architecture, target: target}, err
}

// DefaultL2 acts as a fixed prior on the weights, which counts for less as rows are added.
// Any stronger than its limit, it would flatten the fit to a handful of rows.
func DefaultL2(rows float64) float64 { return min(1/rows, 0.02) }

// Penalise sets the strengths on each input's weights, and on those of the deeper layers. Biases have none.
func (n *Network) Penalise(inputL1, inputL2 []float64, l1, l2 float64) {
	n.eachRun(inputL2, l2, n.Risk.L2.Append)
	if l1 > 0 {
		n.l1 = make([]float64, 0, n.Risk.Size())
		n.eachRun(inputL1, l1, func(count int, l1 float64) { n.l1 = append(n.l1, slices.Repeat([]float64{l1}, count)...) })
	}
}

// Lasso returns the L1 penalty, or nil.
func (n *Network) Lasso() optimizers.Penalty {
	if n.l1 == nil {
		return nil
	}
	return optimizers.L1{Lambda: 1, Weights: n.l1}
}

// lastLayer returns the last layer's part of some layers' parameters, which begins with its biases.
func lastLayer(a feedforward.Architecture, layers []float64) []float64 {
	return layers[len(layers)-(1+a.Hidden[len(a.Hidden)-1])*a.Outputs:]
}

// toTargetUnits folds the target's centre and scale into the last layer.
func toTargetUnits(last []float64, rows design.Rows) {
	if rows.TargetScale != 0 {
		kernel.Scale(last, rows.TargetScale, last)
		last[0] += rows.TargetCentre
	}
}

// FromTargetUnits takes the target's centre and scale out of a fitted model's parameters.
func (n *Network) FromTargetUnits(theta []float64) {
	if rows, last := n.X.Rows(), lastLayer(n.architecture, theta); rows.TargetScale != 0 {
		last[0] -= rows.TargetCentre
		kernel.Scale(last, 1/rows.TargetScale, last)
	}
}

// eachRun visits the parameters in order, with a value for each input of the first layer,
// one for the other layers' weights, and zero for their biases.
func (n *Network) eachRun(perInput []float64, deeper float64, visit func(count int, value float64)) {
	widths := n.architecture.Widths()
	for _, value := range perInput {
		visit(widths[0], value)
	}
	for i, width := range widths[1:] {
		visit(width, 0)
		visit(widths[i]*width, deeper)
	}
}
