package hessian

import "github.com/descent/descent/optimizers"

// The products that make up for an approximate inverse's errors take about approximatePasses. One
// that needed stalePasses for a step was taken too far away.
const approximatePasses, stalePasses = 8, 80

// approximate is a structure that the model brings with it.
func (e *Estimator) approximate() (func([]float64, []bool) (optimizers.Operator, error), error) {
	p := &e.preconditioner
	return func(diagonal []float64, free []bool) (optimizers.Operator, error) {
		if diagonal != nil || free != nil {
			return p.inverse(diagonal, free)
		}
		return e.Approximate, nil
	}, nil
}
