package network

import "math"

// What all the members of an ensemble share.
const (
	beta2, weightDecay = 0.95, 0.05
	// These are shares of the budget: for the step to rise and to fall, and to wait for a lower validation loss.
	rise, fall, patience = 0.02, 0.5, 0.25
	patientEpochs        = 10 // at the least
	labelSmoothing       = 0.01
)

// dropout is less for a numeric target, which can be fitted more finely.
func dropout(classifies bool) float64 {
	if classifies {
		return 0.1
	}
	return 0.03
}

// A recipe is what sets a member apart. No one recipe suits every table, and the mean of several is
// seldom much worse than the best of them.
type recipe struct {
	step float64
	shrinkage
}

// recipeOf returns that of the k-th member. Its minibatches each have the given share of the rows.
func recipeOf(k int, classifies bool, share float64) recipe {
	smooth := shrinkage{embeddings: 0.2, spared: 0.1}                // for many columns, each with a plain effect
	sharp := shrinkage{weights: 0.04, embeddings: 0.2, spared: 0.01} // for thresholds in a few
	r := [...]recipe{{0.006, smooth}, {0.018, sharp}, {0.006, sharp}, {0.018, smooth}}[k%4]
	if !classifies { // a number says far more than a label, and can be fitted more finely
		r.weights, r.spared = r.weights/4, 0.003
	}
	// A useless parameter's ratio of signal to noise goes as the root of the share, and is as above at 1/32.
	noise := math.Sqrt(32 * share)
	r.weights, r.embeddings = noise*r.weights, noise*r.embeddings
	return r
}
