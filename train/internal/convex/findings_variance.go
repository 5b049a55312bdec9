package convex

import (
	"math"

	"github.com/descent/descent/internal/kernel"
)

// variances returns the diagonal of the inverse Hessian of the total loss, in the file's
// units, and the number of parameters that it determines. The others get NaN.
func (q *quadratic) variances(theta []float64) (_ []float64, rank int, err error) {
	const fresh = 1e-6
	if q.at == nil || q.every > 1 || q.drift(theta) > fresh {
		q.every = 1
		if err := q.refresh(theta); err != nil {
			return nil, 0, err
		}
	}
	variances := q.factor.InverseDiagonal()
	if w := q.weak; w != nil {
		for j := range variances {
			w.factor.Forward(w.scratch, w.directions.Row(j))
			variances[j] += kernel.Dot(w.scratch, w.scratch)
		}
	}
	// The file's intercept is this combination of the parameters.
	intercept, solved := make([]float64, len(theta)), make([]float64, len(theta))
	for j := range variances {
		centre, factor := q.X.Transform(j)
		variances[j] *= factor * factor
		intercept[j] = -centre * factor
	}
	if q.X.Intercept() {
		intercept[0] = 1
		if err := q.solve(solved, intercept); err != nil {
			return nil, 0, err
		}
		variances[0] = kernel.Dot(solved, intercept)
	}
	kernel.Scale(variances, 1/q.X.Weight, variances)
	if q.weak != nil {
		for _, a := range q.weak.factor.Dependent() {
			variances[q.weak.inputs[a]] = math.NaN()
		}
	}
	return variances, len(theta) - q.dependent(), nil
}
