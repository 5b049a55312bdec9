package network

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/feedforward"
	"github.com/descent/descent/train/internal/minibatch"
)

// Default returns the usual layers of an ensemble's members, or of a plain network. They are wider
// where there are many classes to tell apart. A member's first is narrower where there are very many
// inputs, as from text: it would take nearly all the time and memory, and learn no more.
func Default(inputs, outputs int, ensemble bool) feedforward.Architecture {
	width, activation := 64, "relu"
	if ensemble {
		width, activation = 96, "silu"
	}
	if outputs > 4 {
		width = 128
	}
	first := width
	if ensemble {
		const mostWeights, fewest = 1 << 20, 16
		first = min(width, max(fewest, 2*outputs, mostWeights/max(1, inputs)/fewest*fewest))
	}
	return feedforward.Architecture{Hidden: []int{first, width}, Activation: activation, Outputs: outputs}
}

// Start returns the seeded starting point. Weights are uniform, with a variance that
// carries a signal's size from layer to layer.
func (n *Network) Start(seed uint64) ([]float64, error) {
	squares, err := minibatch.MeanSquares(n.X)
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	theta := make([]float64, 0, n.Risk.Size())
	draw := func(count int, variance float64) { theta = appendUniform(theta, rng, count, variance) }
	widths, gain := n.architecture.Widths(), varianceGain(n.architecture)
	// Few sparse inputs are in a row, but the weights of rare ones stay as noise.
	fanIn := math.Sqrt(n.X.Entries * float64(n.X.Inputs()))
	for _, square := range squares {
		draw(widths[0], gain/(fanIn*max(1, square)))
	}
	for i, width := range widths[1:] {
		if i == len(widths)-2 {
			gain = 0.25 // the first scores stay near the biases
		}
		draw(width, 0)
		draw(widths[i]*width, gain/float64(widths[i]))
	}
	return theta, n.setBias(lastLayer(n.architecture, theta))
}

// setBias starts a log or logit link at the best constant, which may be far from zero.
func (n *Network) setBias(last []float64) error {
	if n.target.Loss.Traits().Classifies {
		return nil
	}
	constant, err := n.target.constant(n.X, 1)
	copy(last, constant)
	return err
}

// appendUniform appends so many uniform draws, with a mean of zero and that variance.
func appendUniform(theta []float64, rng *rand.Rand, count int, variance float64) []float64 {
	for range count {
		theta = append(theta, (2*rng.Float64()-1)*math.Sqrt(3*variance))
	}
	return theta
}

// varianceGain multiplies the first weights' variance, to make up for what the activation loses.
func varianceGain(a feedforward.Architecture) float64 {
	if a.Activation == "sigmoid" {
		return 8 // its slope is at most a quarter
	}
	return 1
}
