package optimizers

import (
	"cmp"
	"iter"
	"math"

	"github.com/descent/descent/internal/kernel"
)

// Adam divides a running mean of minibatch gradients by their running root mean
// square, both corrected for starting at zero (Kingma and Ba 2015). One iteration
// is one epoch.
type Adam struct {
	// Step is about the most that one update moves a coordinate. Zero means 0.001.
	Step float64
	// Beta1 and Beta2 are the decay of the two means. Zero means 0.9 and 0.999.
	Beta1, Beta2 float64
	// Epsilon is added to the divisor. Zero means 1e-8.
	Epsilon float64
	// WeightDecay shrinks x by step·WeightDecay of itself at each update, apart from the
	// gradient. That is AdamW (Loshchilov and Hutter 2019).
	WeightDecay float64
	// Schedule multiplies Step at each minibatch. Nil means [Constant].
	Schedule Schedule
}

// Start implements [Method].
func (m Adam) Start(r *Run) (Stepper, error) {
	if err := cmp.Or(checkNonNegative("Adam.Step", m.Step), checkNonNegative("Adam.Epsilon", m.Epsilon),
		checkNonNegative("Adam.WeightDecay", m.WeightDecay), checkFraction("Adam.Beta1", m.Beta1), checkFraction("Adam.Beta2", m.Beta2)); err != nil {
		return nil, err
	}
	m.Step, m.Epsilon = cmp.Or(m.Step, 1e-3), cmp.Or(m.Epsilon, 1e-8)
	m.Beta1, m.Beta2 = cmp.Or(m.Beta1, 0.9), cmp.Or(m.Beta2, 0.999)
	return newEpochs(r, &adam{Adam: m, scaling: newScaling(r), mean: r.vector()}, &m.Step, m.Schedule)
}

type adam struct {
	Adam
	scaling
	mean   []float64
	weight float64 // that the mean has gathered
	kept   float64 // of x, by the weight decay
}

func (a *adam) begin(factor float64, t int) float64 {
	a.kept = max(0, 1-a.Step*factor*a.WeightDecay)
	// Folding the two bias corrections into the step and ε spares two passes.
	root := math.Sqrt(1 - math.Pow(a.Beta2, float64(t+1)))
	a.step, a.epsilon, a.weight = a.Step*factor*root, a.Epsilon*root, 1-math.Pow(a.Beta1, float64(t+1))
	return 0
}

func (a *adam) move(x, grad []float64, from int) {
	mean, squares := a.mean[from:][:len(x)], a.squares[from:][:len(x)]
	if !a.run.problem.composite() {
		kernel.Adam(x, mean, squares, grad, a.kept, a.step/a.weight, a.Beta1, a.Beta2, a.epsilon)
		return
	}
	for i, g := range grad {
		mean[i] += (1 - a.Beta1) * (g - mean[i])
		squares[i] += (1 - a.Beta2) * (g*g - squares[i])
	}
	kernel.Scale(x, a.kept, x)
	kernel.Scale(grad, 1/a.weight, mean)
	a.moveProximally(x, grad, from)
}

func (a *adam) State(s *State) { s.Vectors(a.mean, a.squares) }

// AdaGrad divides each coordinate's step by the root of the sum of its squared
// minibatch gradients (Duchi, Hazan and Singer 2011). One iteration is one epoch.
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

func (a *adaGrad) begin(factor float64, _ int) float64 {
	a.step, a.epsilon = a.Step*factor, a.Epsilon
	return 0
}

func (a *adaGrad) move(x, grad []float64, from int) {
	squares := a.squares[from:][:len(x)]
	if !a.run.problem.composite() {
		for from, to := range nonzeroRuns(grad) { // a zero changes neither x nor the sum
			kernel.AdaGrad(x[from:to], squares[from:], grad[from:], a.step, a.epsilon)
		}
		return
	}
	for i, g := range grad {
		squares[i] += g * g
	}
	a.moveProximally(x, grad, from)
}

func (a *adaGrad) State(s *State) { s.Vectors(a.squares) }

// nonzeroRuns yields the bounds of what is left of v without its blocks of zeros.
func nonzeroRuns(v []float64) iter.Seq2[int, int] {
	const block = 64
	return func(yield func(from, to int) bool) {
		from := 0
		for at := 0; at < len(v); at += block {
			if v[at] != 0 || kernel.MaxAbs(v[at:min(at+block, len(v))]) != 0 {
				continue
			}
			if from < at && !yield(from, at) {
				return
			}
			from = at + block
		}
		if from < len(v) {
			yield(from, len(v))
		}
	}
}

// scaling gives each coordinate a step of its own, from its squared gradients.
type scaling struct {
	run           *Run
	squares       []float64
	step, epsilon float64 // in this update
	// direction waits for the update's end under a penalty or set that couples the
	// coordinates, which has the right fixed point only if they all share one step.
	direction []float64
}

func newScaling(r *Run) scaling {
	s := scaling{run: r, squares: r.vector()}
	if r.problem.composite() && r.separable == nil {
		s.direction = r.vector()
	}
	return s
}

func (*scaling) prepare(*Point) error { return nil }

// moveProximally takes a proximal step against dir, on the coordinates from the given one on.
func (s *scaling) moveProximally(x, dir []float64, from int) {
	if s.direction != nil {
		copy(s.direction[from:], dir)
		return
	}
	for i, d := range dir {
		own := s.step / (math.Sqrt(s.squares[from+i]) + s.epsilon)
		x[i] = s.run.separable.prox(from+i, x[i]-own*d, own)
	}
}

func (s *scaling) end(x []float64) error {
	if s.direction == nil {
		return nil
	}
	step := s.step / (math.Sqrt(kernel.Sum(s.squares)/float64(len(x))) + s.epsilon)
	kernel.Axpy(x, -step, s.direction)
	return s.run.Prox(x, step)
}
