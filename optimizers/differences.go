package optimizers

import "math"

// differences stores the central-difference gradient of f in grad. It moves x
// and puts it back.
func differences(grad, x []float64, f func([]float64) (float64, error)) error {
	for i, xi := range x {
		h := math.Cbrt(epsilon) * max(math.Abs(xi), 1)
		x[i] = xi + h
		above, err := f(x)
		if err != nil {
			return err
		}
		x[i] = xi - h
		below, err := f(x)
		if err != nil {
			return err
		}
		x[i] = xi
		grad[i] = (above - below) / (2 * h)
	}
	return nil
}
