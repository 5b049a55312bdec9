package convex

import (
	"github.com/descent/descent/optimizers"
)

// Findings are what a fit without L1 or constraints learns besides its parameters.
type Findings struct {
	// Runaway lists the inputs along which F falls forever, if it has no minimum.
	Runaway     []int
	Dependences []Dependence
	// Refined holds least squares' coefficients in the file's units, with more digits than
	// converting X would give.
	Refined []float64

	quadratic *quadratic
	theta     []float64
}

func (p plan) diagnose(r *optimizers.Result, runaway []int) (f Findings, err error) {
	f.Runaway = runaway
	if m, ok := p.method.(multiplierMethod); ok {
		if f.Dependences = m.dependences; r.Status == optimizers.Converged {
			copy(r.Grad, m.subgradient)
		}
		return f, nil
	}
	q, smooth := p.judge.guide.(*quadratic)
	if !smooth || !q.whole() || runaway != nil || r.Status == optimizers.Interrupted {
		return f, nil
	}
	if f.Dependences, err = q.dependences(); err != nil || r.Status != optimizers.Converged {
		return f, err
	}
	f.quadratic, f.theta = q, r.X
	if p.name == "exact" && q.worthRefining() {
		f.Refined, err = q.refine(r.X)
	}
	return f, err
}

// Variances returns the diagonal of the inverse Hessian of the total loss, in the file's
// units, and the number of parameters that it determines; the others get NaN. It is nil
// unless the fit converged, with one output and few enough inputs to factor.
func (f *Findings) Variances() (_ []float64, rank int, err error) {
	if f.quadratic == nil || f.quadratic.Outputs > 1 {
		return nil, 0, nil
	}
	return f.quadratic.variances(f.theta)
}
