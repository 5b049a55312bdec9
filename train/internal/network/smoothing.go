package network

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/score"
)

// smoothedLabels is a cross-entropy in which a share of each label gives way to the classes' prior
// (Szegedy et al. 2016). That bounds the scores, so that a rare surprise costs little.
//
//	ℓ(z, y) + share·(z[y] − prior·z)
type smoothedLabels struct {
	family.Loss
	prior []float64
	*shares
}

// smoothed returns the loss with smoothed targets, if some of them would draw a score on without end.
func (e *Ensemble) smoothed(shares *shares) family.Loss {
	t := e.Target
	switch traits := t.Loss.Traits(); {
	case t.Loss == family.ForClasses(family.Logistic{}, len(t.Prior)):
		return smoothedLabels{t.Loss, t.weighted(e.x.Rows()), shares}
	case traits.Asymptotic && (traits.LogLink || traits.LogitLink) && family.Asymptote(t.Loss, t.Mean) == 0:
		return smoothedZeros{t.Loss, e.constant[0], shares}
	}
	return t.Loss
}

func (e *Ensemble) trainingShare(rows float64) float64 {
	if share := unseenShare(e.Target.worth(rows)); !e.Target.Loss.Traits().Classifies || share > labelSmoothing {
		return share
	}
	return labelSmoothing
}

// unseenShare is the smoothing that so many rows leave room for, by Laplace's rule of succession.
// With it, a few rows that are all classed rightly do not call for certainty (Platt 1999).
func unseenShare(rows float64) float64 { return 2 / (rows + 2) }

// shares say how much gives way in a minibatch, and in any other pass over rows.
type shares struct{ inMinibatch, otherwise float64 }

func (s shares) of(t *design.Tile) float64 {
	if t.Key != 0 {
		return s.inMinibatch
	}
	return s.otherwise
}

// EvaluateRows implements [graph.RowLoss].
func (s smoothedLabels) EvaluateRows(value []float64, slope, z kernel.Matrix, t *design.Tile) {
	share := s.of(t)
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

// smoothedZeros is a loss in which a count or an amount of 0, or a proportion of 0 or 1, moves a share
// of the way to what the best constant score predicts.
type smoothedZeros struct {
	family.Loss
	constant float64
	*shares
}

// EvaluateRows implements [graph.RowLoss].
func (s smoothedZeros) EvaluateRows(value []float64, slope, z kernel.Matrix, t *design.Tile) {
	share, target := s.of(t), score.Constant(t, s.constant, true)
	s.Predict(target)
	for i, y := range t.Target {
		if usual := target.Data[i]; family.Asymptote(s.Loss, y) != 0 {
			y += share * (usual - y)
		}
		target.Data[i] = y
	}
	s.Evaluate(value, slope, z, target.Data)
}
