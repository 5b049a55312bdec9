package network

import (
	"math"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/optimizers"
)

// A shrinkage removes what only the noise in the gradients supports, as a tree does by not splitting
// on it. Like AdamW's decay it acts apart from the gradient. Adam moves a parameter by about its
// step times its gradient's ratio of signal to noise, so each threshold is such a ratio.
type shrinkage struct {
	// weights is the soft threshold on each weight of the first layer.
	weights float64
	// embeddings is that on each embedding as a whole (Yuan and Lin 2006). It fades for one whose
	// parameters outgrow the size spared, as under a log penalty (Candès, Wakin and Boyd 2008).
	embeddings, spared float64
}

// shrinkEvery so many updates, which spares passes over the weights.
const shrinkEvery = 16

// follow shrinks the parameters as the minibatches go by. step gives that of an update.
func (s shrinkage) follow(batches optimizers.Batches, parts func(theta []float64) parameters, step func(t int) float64) optimizers.Batches {
	stream := batches.Stream
	batches.Stream = func(theta []float64, epoch, batch int, update optimizers.Update) (float64, error) {
		if t := epoch*batches.PerEpoch + batch; t%shrinkEvery == shrinkEvery-1 {
			s.apply(parts(theta), shrinkEvery*step(t))
		}
		return stream(theta, epoch, batch, update)
	}
	return batches
}

func (s shrinkage) apply(p parameters, step float64) {
	if s.weights > 0 {
		softThreshold(p.inputs.Data[p.intercepts*p.inputs.Cols:], step*s.weights)
		softThreshold(p.channels.Data, step*s.weights)
	}
	for _, e := range p.embeddings {
		if size := math.Sqrt(kernel.Dot(e, e) / float64(len(e))); size > 0 {
			threshold := step * s.embeddings * s.spared / (s.spared + size)
			kernel.Scale(e, max(0, 1-threshold/size), e)
		}
	}
}

// softThreshold moves each value towards zero by so much, but not past it.
func softThreshold(x []float64, by float64) {
	for i, v := range x {
		x[i] = v + (math.Abs(v-by)-math.Abs(v+by))/2
	}
}
