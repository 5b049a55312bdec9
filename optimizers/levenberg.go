package optimizers

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/descent/descent/internal/kernel"
)

// levenbergMarquardt is the trust-region form of the method (Moré 1978).
type levenbergMarquardt struct {
	residuals *residualFunc
	named     Method // Options.Method, which must be nil
}

func (m levenbergMarquardt) Start(r *Run) (Stepper, error) {
	if m.named != nil {
		return nil, errors.New("optimizers: LeastSquares has its own method; leave Options.Method nil")
	}
	m.residuals.run, r.named, r.problem.Grad = r, nil, m.residuals.gradient
	general, err := r.defaultMethod().Start(r)
	s := &marquardtStepper{run: r, residuals: m.residuals, general: general, trial: r.NewPoint(), scale: r.vector()}
	return s, cmp.Or(m.residuals.check(r.dim), err)
}

type marquardtStepper struct {
	run       *Run
	residuals *residualFunc
	trial     *Point
	scale     []float64 // D: the greatest length that each column of the Jacobian J has had
	radius    float64   // of the trust region, which bounds |D·step|

	// JᵀJ says nothing of the curvature along a null direction of J, and too little where large
	// residuals curve. After a stall, the default method and the driver's own tests take over.
	general    Stepper
	handedOver bool
}

// spectrumAt decomposes the Jacobian at an evaluated point.
func (s *marquardtStepper) spectrumAt(at *Point) *spectrum {
	l := s.residuals.linearize(at.X)
	if l.spectrum == nil {
		for j, length := range l.lengths {
			// The floor keeps a parameter that has little effect from running off to a plateau.
			s.scale[j] = max(s.scale[j], length, 0.1*norm2(l.r)/s.run.typical.of(j, l.x[j]))
		}
		l.spectrum = l.decompose(s.scale, l.accuracy)
	}
	return l.spectrum
}

// testConvergence leaves the start and a rank-deficient J to the driver, as they may be saddles.
func (s *marquardtStepper) testConvergence(at *Point) (evidence string, decided bool) {
	if s.handedOver {
		return "", false
	}
	sp := s.spectrumAt(at)
	conclusive := len(sp.values) == sp.free && s.run.iteration > 0 && !s.run.plainDifferences()
	if at.F() > 0 && !(conclusive && sp.stationary()) {
		return "", true
	}
	return fmt.Sprintf("a Gauss-Newton step would move the residuals, of length %.1e, by %.1e", norm2(sp.r), norm2(sp.projected)), true
}

func (s *marquardtStepper) Step(at *Point) (float64, error) {
	if s.handedOver {
		return s.general.Step(at)
	}
	sp, plain := s.spectrumAt(at), s.run.plainDifferences()
	if plain && sp.offsetWithin(1e-5) {
		s.run.differencer.precise = true // the end is near
	}
	size, err := s.trustRegionStep(at, sp)
	stalled := errors.Is(err, errNoStep)
	if plain && (stalled || s.run.differencer.precise) { // start afresh with a better J
		s.run.differencer.precise, s.radius = true, 0
		clear(s.scale)
	}
	switch {
	case !stalled:
		return size, err
	case plain:
		return 0, s.run.addGradient(at)
	}
	s.handOver()
	if c, ok := s.general.(*fewVariableStepper); ok {
		c.guessMetric(at)
	}
	return 0, s.run.addGradient(at)
}

func (s *marquardtStepper) handOver() {
	s.handedOver = true
	if s.run.differencer != nil {
		s.run.problem.Grad = nil // the differences of F itself adapt their step, and know their error
	}
}

// trustRegionStep takes the step p that minimises |r + J·p|² + λ|D·p|², for the least λ that
// keeps it within the radius.
func (s *marquardtStepper) trustRegionStep(at *Point, sp *spectrum) (float64, error) {
	if sp.stationary() {
		return 0, errNoStep
	}
	if s.radius == 0 {
		kernel.Mul(s.trial.X, s.scale, at.X)
		s.radius = cmp.Or(norm2(s.trial.X), norm2(sp.r))
	}
	for {
		lambda := leastMultiplier(func(lambda float64) bool { return norm2(sp.damped(sp.projected, lambda)) <= s.radius })
		z := sp.damped(sp.projected, lambda)
		length := norm2(z)
		if lambda > 0 && !(2*norm2(sp.projected)*sp.values[0]*length > sp.noise()) {
			return 0, errNoStep // no fall this small would show
		}
		ratio, err := s.tryCorrected(sp, z, lambda)
		if err == nil && ratio > 0 {
			err = s.run.addGradient(s.trial)
		}
		if err != nil {
			return 0, err
		}
		accepted := ratio > 0 && s.trial.finite()
		switch {
		case !accepted || ratio < 0.25:
			s.radius = length / 2
		case ratio > 0.75:
			s.radius = max(s.radius, 2*length)
		}
		if accepted {
			*at, *s.trial = *s.trial, *at
			return length, nil
		}
	}
}

// tryCorrected evaluates a step, and returns the ratio of the fall in F to the one that J
// predicts. A step that goes poorly has shown how the residuals curve along it, and is tried
// again with a correction for that. This is the geodesic acceleration of Transtrum and
// Sethna (2012), at no cost to steps that go well.
func (s *marquardtStepper) tryCorrected(sp *spectrum, z []float64, lambda float64) (ratio float64, err error) {
	change := sp.times(sp.move(s.trial.X, z, s.residuals.Bounds))
	predicted := -2*kernel.Dot(sp.r, change) - kernel.Dot(change, change)
	if !(predicted > 0) {
		return 0, nil // the bounds have cut off the way down
	}
	noise := 0.0
	if lambda == 0 {
		noise = sp.noise() // a whole Gauss-Newton step gains digits that F cannot show
	}
	try := func() (float64, error) {
		err := s.run.EvaluateValue(s.trial)
		return (kernel.Dot(sp.r, sp.r) - s.trial.F() + noise) / (predicted + noise), err
	}
	if ratio, err = try(); err != nil || ratio > 0.25 {
		return ratio, err
	}
	kernel.Axpy(change, 1, sp.r)
	kernel.Sub(change, s.residuals.r, change)
	correction := sp.damped(sp.project(change), lambda)
	if !(norm2(correction) < norm2(z)/2) {
		return ratio, nil
	}
	kernel.Axpy(correction, 1, z)
	sp.move(s.trial.X, correction, s.residuals.Bounds)
	return try()
}

func (s *marquardtStepper) State(state *State) {
	state.Floats(&s.radius)
	state.Vectors(s.scale)
	state.flag(&s.handedOver)
	if s.handedOver {
		s.handOver()
	}
	if general, ok := s.general.(Stateful); ok {
		general.State(state)
	}
}
