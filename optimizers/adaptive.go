package optimizers

import (
	"cmp"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Adam divides a running mean of minibatch gradients by their running root mean
// square, both corrected for starting at zero. One iteration is one epoch.
type Adam struct {
	// Step is about the most that one update moves a coordinate. Zero means 0.001.
	Step float64
	// Beta1 and Beta2 are the decay of the two means. Zero means 0.9 and 0.999.
	Beta1, Beta2 float64
	// Epsilon is added to the divisor. Zero means 1e-8.
	Epsilon float64
	// Schedule multiplies Step at each minibatch. Nil means [Constant].
	Schedule Schedule
}

// Start implements [Method].
func (m Adam) Start(r *Run) (Stepper, error) {
	if err := cmp.Or(checkNonNegative("Adam.Step", m.Step), checkNonNegative("Adam.Epsilon", m.Epsilon),
		checkFraction("Adam.Beta1", m.Beta1), checkFraction("Adam.Beta2", m.Beta2)); err != nil {
		return nil, err
	}
	m.Step, m.Epsilon = cmp.Or(m.Step, 1e-3), cmp.Or(m.Epsilon, 1e-8)
	m.Beta1, m.Beta2 = cmp.Or(m.Beta1, 0.9), cmp.Or(m.Beta2, 0.999)
	return newEpochs(r, &adam{Adam: m, scaling: newScaling(r), mean: r.vector()}, &m.Step, m.Schedule)
}

type adam struct {
	Adam
	scaling
	mean []float64
}

func (a *adam) update(x, grad []float64, factor float64, t int) error {
	// Folding the two bias corrections into the step and ε spares two passes.
	root := math.Sqrt(1 - math.Pow(a.Beta2, float64(t+1)))
	step, eps := a.Step*factor*root, a.Epsilon*root
	weight := 1 - math.Pow(a.Beta1, float64(t+1))
	if !a.run.problem.composite() {
		kernel.Adam(x, a.mean, a.squares, grad, step/weight, a.Beta1, a.Beta2, eps)
		return nil
	}
	for i, g := range grad {
		a.mean[i] += (1 - a.Beta1) * (g - a.mean[i])
		a.squares[i] += (1 - a.Beta2) * (g*g - a.squares[i])
	}
	kernel.Scale(grad, 1/weight, a.mean)
	return a.move(x, grad, step, eps)
}

func (a *adam) State(s *State) { s.Vectors(a.mean, a.squares) }

// AdaGrad divides each coordinate's step by the root of the sum of its squared
// minibatch gradients. One iteration is one epoch.
type AdaGrad struct {
	// Step is how far the first update moves each coordinate. Zero means 1.
	Step float64
	// Epsilon is added to the divisor. Zero means 1e-10.
	Epsilon float64
	// Schedule multiplies Step at each minibatch. Nil means [Constant].
	Schedule Schedule
}

// Start implements [Method].
func (m AdaGrad) Start(r *Run) (Stepper, error) {
	if err := cmp.Or(checkNonNegative("AdaGrad.Step", m.Step), checkNonNegative("AdaGrad.Epsilon", m.Epsilon)); err != nil {
		return nil, err
	}
	m.Step, m.Epsilon = cmp.Or(m.Step, 1), cmp.Or(m.Epsilon, 1e-10)
	return newEpochs(r, &adaGrad{AdaGrad: m, scaling: newScaling(r)}, &m.Step, m.Schedule)
}

type adaGrad struct {
	AdaGrad
	scaling
}

func (a *adaGrad) update(x, grad []float64, factor float64, _ int) error {
	for i, g := range grad {
		a.squares[i] += g * g
	}
	return a.move(x, grad, a.Step*factor, a.Epsilon)
}

func (a *adaGrad) State(s *State) { s.Vectors(a.squares) }

// scaling gives each coordinate a step of its own, from its squared gradients.
type scaling struct {
	run     *Run
	squares []float64
}

func newScaling(r *Run) scaling { return scaling{run: r, squares: r.vector()} }

// move takes a proximal step against dir. A penalty or set that couples the
// coordinates has the right fixed point only if they all share one step.
func (s scaling) move(x, dir []float64, step, eps float64) error {
	terms := s.run.separable
	if terms == nil && s.run.problem.composite() {
		step /= math.Sqrt(kernel.Sum(s.squares)/float64(len(x))) + eps
		kernel.Axpy(x, -step, dir)
		return s.run.Prox(x, step)
	}
	for i, d := range dir {
		own := step / (math.Sqrt(s.squares[i]) + eps)
		if x[i] -= own * d; terms != nil {
			x[i] = terms.prox(i, x[i], own)
		}
	}
	return nil
}
