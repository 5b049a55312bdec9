package optimizers

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// SGD is stochastic gradient descent with momentum: for each minibatch gradient g,
// v ← Momentum·v + g and x ← x − η·v. One iteration is one epoch.
type SGD struct {
	// Step is η. Zero means (1−Momentum)/β, where β is the largest curvature
	// of the first few minibatches at the starting point.
	Step     float64
	Momentum float64
	// Schedule multiplies η at each minibatch. Nil means [Constant].
	Schedule Schedule
}

// Start implements [Method].
func (m SGD) Start(r *Run) (Stepper, error) {
	if err := cmp.Or(checkPositive("SGD.Step", m.Step), checkFraction("SGD.Momentum", m.Momentum)); err != nil {
		return nil, err
	}
	s := &sgd{SGD: m, run: r, velocity: r.vector()}
	return newEpochs(r, s, &s.Step, m.Schedule)
}

type sgd struct {
	SGD
	run      *Run
	velocity []float64
	weight   float64 // how many gradients the velocity adds up to
}

func (s *sgd) update(x, grad []float64, factor float64, _ int) error {
	if s.Step == 0 {
		beta, err := s.run.batchSmoothness(x)
		if err != nil {
			return err
		}
		s.Step = (1 - s.Momentum) / nonzero(beta)
	}
	if s.Momentum > 0 {
		addScaled(s.velocity, grad, s.Momentum, s.velocity)
		grad = s.velocity
	}
	s.weight = 1 + s.Momentum*s.weight
	kernel.Axpy(x, -s.Step*factor, grad)
	return s.run.Prox(x, s.Step*factor*s.weight)
}

func (s *sgd) State(state *State) {
	state.Floats(&s.Step, &s.weight)
	state.Vectors(s.velocity)
}

// batchSmoothness returns the largest β among the first few minibatches. A
// minibatch curves more sharply than the whole objective does.
func (r *Run) batchSmoothness(x []float64) (float64, error) {
	batches := r.problem.Batches
	if batches.Eval == nil {
		at, err := r.pointAt(x)
		if err != nil {
			return math.NaN(), err
		}
		return r.smoothness(at)
	}
	largest := 0.0
	for batch := range min(batches.PerEpoch, 8) {
		beta, err := Smoothness(r.ctx, Problem{Eval: func(grad, x []float64) (float64, error) {
			return batches.Eval(grad, x, 0, batch)
		}}, x)
		if err != nil {
			return math.NaN(), err
		}
		largest = max(largest, beta)
	}
	return largest, nil
}
