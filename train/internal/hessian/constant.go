package hessian

import (
	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/optimizers"
)

// WholeGram returns a constant Hessian of the mean loss, which it takes only once.
func (e *Estimator) WholeGram() (_ kernel.Matrix, err error) {
	if e.wholeGram.Data == nil {
		e.wholeGram, err = e.gram(e.X, e.wholeBlock(), e.at(nil), nil)
		linalg.MirrorUp(e.wholeGram)
	}
	return e.wholeGram, err
}

// LossOperator multiplies by that Hessian, which it either keeps or leaves to a pass over the data.
func (e *Estimator) LossOperator(keep bool) (optimizers.Operator, error) {
	if !keep {
		return func(dst, v []float64) error { return e.lossTimes(dst, v, e.X, e.at(nil)) }, nil
	}
	gram, err := e.WholeGram()
	return func(dst, v []float64) error {
		for j := range dst {
			dst[j] = kernel.Dot(gram.Row(j), v)
		}
		return e.X.Rows().Context.Err()
	}, err
}

// PathOperator is LossOperator in the quickest form for a ridge path, which may be through a 16-bit
// copy of the inputs. grad is the gradient at an intercept. It lies a little outside that copy's
// rows, where a weak ridge would magnify it without limit, so it then becomes the copy's own.
// unit is the size of the residuals.
func (e *Estimator) PathOperator(grad []float64, intercept, unit float64) (optimizers.Operator, error) {
	const usualProducts = 40
	product := 1.0
	if e.Quantises() {
		product = 2 * design.CoarseCost // with a share of the copying
	}
	keep := e.Size() <= min(e.X.Squarable(MostFactored/2), 2*e.X.Count) && e.gramCost(e.wholeBlock()) <= usualProducts*product*e.PassCost()
	if keep || !e.Quantises() {
		return e.LossOperator(keep)
	}
	inputs, err := e.X.Coarse()
	if err != nil {
		return nil, err
	}
	counts := kernel.NewMatrix(1, e.X.Rows().Table.Rows()) // 1 for a row with weight
	err = inputs.MeanMulT(grad, func(t *design.Tile) (u, wanted kernel.Matrix) {
		u, wanted = t.ScratchScores(1), counts.Slice(0, 1, t.First, t.First+t.Rows)
		kernel.Scale(u.Row(0), -1, t.Target)
		t.AddOffset(u)
		kernel.Standardize(u.Row(0), u.Row(0), -intercept, 1/unit)
		e.Loss.Curvature(wanted, u, t.Target)
		return u, clearWeightless(wanted, t)
	})
	kernel.Scale(grad, unit, grad)
	return func(dst, v []float64) error { return inputs.GramTimes(dst, v, counts, applyCurvature) }, err
}
