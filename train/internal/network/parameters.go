package network

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// parameters are a member's, cut into their parts in the order of [model.MinibatchNetwork].
type parameters struct {
	inputs     kernel.Matrix // the first layer's weights, with a row for each input
	intercepts int           // 1 if the first of those rows is its biases
	later      []float64     // the other layers
	channels   kernel.Matrix // the first layer's weights for the embeddings' values
	scales     []float64     // of the dense inputs
	embeddings [][]float64
}

func (e *Ensemble) parts(theta []float64) (p parameters) {
	take := func(count int) (part []float64) {
		part, theta = theta[:count], theta[count:]
		return part
	}
	units, channels := e.Architecture.Hidden[0], graph.Channels*len(e.embeddings)
	if e.Intercept {
		p.intercepts = 1
	}
	p.inputs = kernel.Packed(take(e.x.Inputs()*units), e.x.Inputs(), units)
	p.later = take(e.laterLayers().Parameters(units))
	p.channels = kernel.Packed(take(channels*units), channels, units)
	if channels > 0 {
		p.scales = take(e.x.DenseInputs())
	}
	for _, embedding := range e.embeddings {
		p.embeddings = append(p.embeddings, take(embedding.Size()))
	}
	return p
}

func (e *Ensemble) laterLayers() feedforward.Architecture {
	return feedforward.Architecture{Hidden: e.Architecture.Hidden[1:], Outputs: e.Architecture.Outputs}
}

func (e *Ensemble) lastLayer(theta []float64) []float64 {
	return lastLayer(e.Architecture, theta[:e.Architecture.Parameters(e.x.Inputs()-1)]) // the first biases are among the inputs' weights
}

// start returns a member's first parameters, in the order of [model.MinibatchNetwork].
func (e *Ensemble) start(seed uint64, squares []float64) (theta []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	theta = make([]float64, 0, e.stations[0].risk.Size())
	draw := func(count int, variance float64) { theta = appendUniform(theta, rng, count, variance) }
	widths, gain := e.Architecture.Widths(), varianceGain(e.Architecture)
	fanIn := math.Sqrt(e.x.Entries*float64(e.x.Inputs())) + float64(len(e.embeddings))
	for j, square := range squares {
		switch {
		case square == 0: // no row would train these weights
			draw(widths[0], 0)
		case j < e.x.DenseInputs():
			draw(widths[0], gain/fanIn)
		default:
			draw(widths[0], gain/(fanIn*max(1, square)))
		}
	}
	for i, width := range widths[1:] {
		if draw(width, 0); i == len(widths)-2 {
			copy(theta[len(theta)-width:], e.constant)
			draw(widths[i]*width, 0.25/float64(widths[i])) // the first scores stay near the biases
		} else {
			draw(widths[i]*width, gain/float64(widths[i]))
		}
	}
	if len(e.embeddings) == 0 {
		return theta
	}
	draw(graph.Channels*len(e.embeddings)*widths[0], gain/fanIn)
	for range e.x.DenseInputs() {
		theta = append(theta, 1.0/graph.ScaleGain)
	}
	for _, embedding := range e.embeddings {
		draw(embedding.Size(), 0)
	}
	return theta
}

// fitted returns a member as terms and plain layers, whose scores are a share of its own in the target's units.
func (e *Ensemble) fitted(theta []float64, share float64) model.Member {
	p, last := e.parts(theta), e.lastLayer(theta)
	toTargetUnits(last, e.x.Rows())
	kernel.Scale(last, share, last)
	schema, first := e.fold(p)
	later := feedforward.Layers[model.Layer](e.laterLayers(), p.inputs.Cols, p.later)
	return model.Member{Schema: schema, Activation: model.Activation(e.Architecture.Activation), Layers: append([]model.Layer{first}, later...)}
}
