package network

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
)

// smoothed is a cross-entropy in which a share of each label gives way to the classes' prior
// (Szegedy et al. 2016). That bounds the scores, so that a rare surprise costs little.
//
//	ℓ(z, y) + share·(z[y] − prior·z)
type smoothed struct {
	family.Loss
	prior []float64
	// These are the shares in a minibatch, and in any other pass over rows.
	inMinibatch, otherwise float64
}

// smoothed returns the loss with smoothed labels, if it is a cross-entropy.
func (t Target) smoothed(inMinibatch, otherwise float64) family.Loss {
	if t.Loss != family.ForClasses(family.Logistic{}, len(t.Prior)) {
		return t.Loss
	}
	return smoothed{t.Loss, t.Prior, inMinibatch, otherwise}
}

// unseenShare is the smoothing that so many rows leave room for, by Laplace's rule of succession.
// With it, a few rows that are all classed rightly do not call for certainty (Platt 1999).
func unseenShare(rows int) float64 { return 2 / float64(rows+2) }

// EvaluateRows implements [graph.RowLoss].
func (s smoothed) EvaluateRows(value []float64, slope, z kernel.Matrix, t *design.Tile) {
	share := s.otherwise
	if t.Key != 0 {
		share = s.inMinibatch
	}
	s.Evaluate(value, slope, z, t.Target)
	unscored := len(s.prior) - z.Rows // the first of two classes has no score
	for k := range z.Rows {
		tilt := -share * s.prior[unscored+k]
		kernel.Axpy(value, tilt, z.Row(k))
		kernel.Standardize(slope.Row(k), slope.Row(k), -tilt, 1)
	}
	for i, y := range t.Target {
		if k := int(y) - unscored; k >= 0 && k < z.Rows {
			value[i] += share * z.Row(k)[i]
			slope.Row(k)[i] += share
		}
	}
}
