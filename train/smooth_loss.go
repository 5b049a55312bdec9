package train

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train/internal/glm"
)

// standIn returns the loss under which smoothness is chosen, which must curve in every row. That of a
// robust loss is robust too: one wild target would make least squares straighten every curve.
func (s *setup) standIn() (model.Loss, error) {
	traits := s.loss.Traits()
	switch huber, isHuber := s.loss.(family.Huber); {
	case isHuber:
		return reweighted{huber}, nil
	case traits.Classifies && !traits.Probabilistic:
		return family.ForClasses(family.Logistic{}, len(s.classes)), nil
	case !traits.Kinked:
		return s.loss, nil
	}
	intercept, err := new(terms.Schema).Matrix(s.rows, design.Shape{Intercept: true})
	if err != nil {
		return nil, err
	}
	scale, _, err := glm.RobustScale(intercept, s.unit())
	return reweighted{family.Huber{Delta: huberWidth * scale}}, err
}

// reweighted is Huber's loss with the curvature that iteratively reweighted least squares gives it,
// which is its slope over its residual.
type reweighted struct{ family.Huber }

func (h reweighted) Curvature(d, z family.Scores, y []float64) {
	for i, score := range z.Row(0) {
		d.Data[i] = min(1, h.Delta/math.Abs(score-y[i]))
	}
}

// adaptSmoothness gives the loss the priors that were chosen for its stand-in, whose bands would not hold.
// A margin is about half a logit. The dispersion of an absolute error is about half the residuals'
// deviation, where that of a squared error is their variance.
func (s *setup) adaptSmoothness() {
	factor := 1.0
	if s.classes != nil {
		factor = 4
	} else if s.loss.Traits().Kinked {
		factor = 0.5 / math.Sqrt(s.smooth.Dispersion)
	}
	for _, lambdas := range s.smooth.Strengths {
		kernel.Scale(lambdas, factor, lambdas)
	}
	s.smooth.Covariance = nil
}
