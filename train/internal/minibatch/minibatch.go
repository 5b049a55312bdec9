// Package minibatch presents a graph's risk to the stochastic methods.
package minibatch

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/optimizers"
)

// Offer returns a risk's minibatches. Unless it is nil, beforeEpoch is called as each epoch begins.
func Offer(risk *graph.Risk, batches *design.Batches, beforeEpoch func()) optimizers.Batches {
	stream := risk.Stream(batches)
	step := func(theta []float64, epoch, batch int, update optimizers.Update) (float64, error) {
		if batch == 0 && beforeEpoch != nil {
			beforeEpoch()
		}
		return stream.Step(theta, epoch, batch, update.Rate, update.Apply)
	}
	eval := func(grad, theta []float64, epoch, batch int) (float64, error) {
		return step(theta, epoch, batch, optimizers.Update{Apply: func(from int, part []float64) {
			if grad != nil {
				copy(grad[from:], part)
			}
		}})
	}
	return optimizers.Batches{PerEpoch: batches.PerEpoch, Eval: eval, Stream: step}
}
