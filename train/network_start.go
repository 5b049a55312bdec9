package train

import (
	"math"
	"math/rand/v2"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

// defaultHidden is wider where there are many classes to tell apart.
func defaultHidden(outputs int) []int {
	if outputs > 4 {
		return []int{128, 128}
	}
	return []int{64, 64}
}

// defaultL2 acts as a fixed prior on the weights, which counts for less as rows are added.
// Any stronger than its limit, it would flatten the fit to a handful of rows.
func (n *network) defaultL2() float64 { return min(1/n.weight, 0.02) }

// start returns the seeded starting point. Weights are uniform, with a variance that
// carries a signal's size from layer to layer.
func (n *network) start(squares []float64) ([]float64, error) {
	rng := rand.New(rand.NewPCG(n.opts.Seed, 0))
	theta := make([]float64, 0, n.risk.Size())
	draw := func(count int, variance float64) {
		for range count {
			theta = append(theta, (2*rng.Float64()-1)*math.Sqrt(3*variance))
		}
	}
	widths, gain := n.architecture.Widths(), 1.0
	if n.architecture.Activation == string(model.Sigmoid) {
		gain = 8 // its slope is at most a quarter
	}
	// Few sparse inputs are in a row, but the weights of rare ones stay as noise.
	fanIn := math.Sqrt(n.x.Entries * float64(n.x.Inputs()))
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
	outputs := n.architecture.Outputs
	last := theta[len(theta)-(1+widths[len(widths)-2])*outputs:]
	return theta, n.nullScores(last[:outputs])
}

// nullScores sets the scores that are best without any input, where they are far from zero.
func (n *network) nullScores(scores []float64) error {
	if n.loss.Traits().Family != "poisson" {
		return nil
	}
	exposure := [1]float64{1}
	if n.rows.Offset != nil {
		err := n.x.Bare().Mean(exposure[:], 20, func(t *design.Tile, sums []float64) {
			rates := t.Scratch()
			kernel.Exp(rates, t.Offset)
			sums[0] += weighted(rates, t.Weight)
		})
		if err != nil {
			return err
		}
	}
	if score := math.Log(n.prior[0] / exposure[0]); Number(score).Known() {
		scores[0] = score
	}
	return nil
}
