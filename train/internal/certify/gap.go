// Package certify proves how near a linear model's fit is to the best, or that there is no best.
// docs/algorithms.md derives both.
package certify

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
)

// A Proof is what a dual point shows of a point θ.
type Proof struct {
	// Gap bounds F(θ) − min F. OfLoss is its part that a more exact step would not remove.
	Gap, OfLoss float64
	// Subgradient is the Lagrangian's minimum-norm subgradient at θ, with the dual point as the loss's slopes.
	Subgradient []float64
}

// Gap proves a bound by weak duality. Any value u for each row's slope gives
//
//	F(θ) − min F ≤ mean of FenchelYoung(z, u) + Σ (φ_j(θ_j) − min φ_j) + complementarity
//
// where φ_j(x) = v_j·x + penalty and constraints on x, and v is the mean of x·u. That is finite only
// if v_j balances what holds θ_j, which the slopes miss by the gradient. So they are corrected by
// what the Newton step δ would make of them, u = slope + curvature·(x·δ), and the bound is then
// about the gap itself. With a Hessian from a share q of the rows, only those are corrected, by 1/q times as much.
//
// The step must be from the estimator's last Hessian, or nil to correct for unpenalised inputs alone.
func Gap(e *hessian.Estimator, box optimizers.Box, s *optimizers.NewtonStep) (Proof, error) {
	if s.Step != nil && e.Smoothed == nil && s.Decrease < 1e-26*math.Abs(s.F) { // the step may be only rounding
		if proof, err := gapAt(dual{grad: s.Grad}, e, box, s); proof.Gap < 1e-16*math.Abs(s.F) || err != nil {
			return proof, err
		}
	}
	d, err := dualPoint(e, box, s)
	if err != nil {
		return Proof{}, err
	}
	return gapAt(d, e, box, s)
}

func gapAt(d dual, e *hessian.Estimator, box optimizers.Box, s *optimizers.NewtonStep) (_ Proof, err error) {
	proof, scale := Proof{OfLoss: d.gap + s.Complementarity, Subgradient: make([]float64, len(s.X))}, 1.0
	var noise []float64
	for i := range s.X {
		c := coordinateOf(e.Model, box, s, i, d.grad[i])
		if proof.Subgradient[i] = c.subgradient(); noise == nil && c.ridge == 0 {
			if noise, err = e.Noise(); err != nil {
				return Proof{}, err
			}
		}
	}
	denoised := func(i int) coordinate {
		c := coordinateOf(e.Model, box, s, i, d.grad[i])
		if noise != nil {
			c.snapToL1(noise[i])
		}
		return c
	}
	groups, grouped := groupsOf(e.Model, s.X, d.grad)
	for _, g := range groups {
		scale = min(scale, g.feasibleScale())
	}
	for i := range s.X {
		if !grouped[i] {
			scale = min(scale, denoised(i).feasibleScale())
		}
	}
	// The gap is convex in u, so at scale·u it is at most this mixture.
	proof.Gap = s.Complementarity
	if scale > 0 {
		proof.Gap += scale * d.gap
	}
	if scale < 1 {
		excess, err := ExcessLoss(e.Model, e.X, s.X)
		if err != nil {
			return Proof{}, err
		}
		proof.Gap += (1 - scale) * (excess + blockPenalty(e.Model, s.X))
	}
	for i := range s.X {
		if !grouped[i] {
			proof.Gap += denoised(i).scaled(scale).suboptimality()
		}
	}
	for k, g := range groups {
		proof.Gap += g.suboptimality(scale)
		g.subgradient(e.Penalty.Groups[k].Of(proof.Subgradient, e.Outputs))
	}
	if math.IsNaN(proof.Gap) {
		proof.Gap = math.Inf(1)
	}
	return proof, nil
}

// A dual describes corrected slopes.
type dual struct {
	gap  float64   // the mean Fenchel-Young gap, with that of the penalty's blocks
	grad []float64 // the gradient of F's smooth part, were they the loss's
}

// dualPoint corrects by the step. That leaves errors if it was found by products, or if it would take
// some rows' slopes out of their range. The few inputs that have nothing to absorb an error then get
// steps of their own until only rounding is left, each stretched by what the last fell short.
func dualPoint(e *hessian.Estimator, box optimizers.Box, s *optimizers.NewtonStep) (d dual, err error) {
	const few, mostSteps = 256, 8
	d, step := dual{grad: s.Grad}, make([]float64, len(s.X))
	if s.Step != nil {
		copy(step, s.Step)
		d, err = correct(e, s, step)
	}
	free := e.Inputs(func(j int) bool { return coordinateOf(e.Model, box, s, j*e.Outputs, 0).isFree() })
	if err != nil || len(free) == 0 || len(free)*e.Outputs > few && s.Step != nil {
		return d, err
	}
	noise, err := e.Noise()
	var last []float64
	for steps, stretch := 0, 1.0; steps < mostSteps && err == nil; steps++ {
		imbalance, balanced := make([]float64, len(s.X)), true
		for _, j := range free {
			for i := j * e.Outputs; i < (j+1)*e.Outputs; i++ {
				c := coordinateOf(e.Model, box, s, i, d.grad[i])
				imbalance[i], balanced = c.slope, balanced && c.balances(noise[i])
			}
		}
		if last != nil {
			stretch /= 1 - kernel.Dot(imbalance, last)/kernel.Dot(last, last)
		}
		if balanced || !(stretch > 0 && stretch < 1e6) {
			break
		}
		var more []float64
		if more, err = e.SolveAmong(free, imbalance); err == nil {
			kernel.Axpy(step, stretch, more)
			d, err = correct(e, s, step)
		}
		last = imbalance
	}
	return d, err
}

func correct(e *hessian.Estimator, s *optimizers.NewtonStep, step []float64) (dual, error) {
	sums, inverseShare := make([]float64, 1+len(step)), e.X.Weight/e.Rows().Weight
	err := e.Rows().Sum(sums, 3*e.PassCost(), func(t *design.Tile, sums []float64) {
		z, change, u, gaps := e.Scores(t, s.X), e.SlopeChange(t, step), t.ScratchScores(e.Outputs), t.Scratch()
		slopes := e.Slopes(t, z)
		measure := func() float64 {
			for k := range u.Rows {
				copy(u.Row(k), slopes.Row(k))
				kernel.Axpy(u.Row(k), inverseShare, change.Row(k))
			}
			family.FenchelYoung(e.Loss, gaps, u, z, t.Target)
			design.ClearWeightless(gaps, t.Weight)
			return kernel.Dot(gaps, t.Weight)
		}
		total := measure()
		if !kernel.Finite(total) { // a row whose slope would leave the conjugate's domain is left uncorrected
			for i, gap := range gaps {
				for k := 0; k < u.Rows && !kernel.Finite(gap); k++ {
					change.Row(k)[i] = 0
				}
			}
			total = measure()
		}
		sums[0] += total
		hessian.AddWeighted(sums[1:], t, change)
	})
	d := dual{gap: sums[0]/e.X.Weight + blockPenalty(e.Model, step), grad: sums[1:]}
	kernel.Scale(d.grad, 1/e.Rows().Weight, d.grad)
	kernel.Axpy(d.grad, 1, s.Grad)
	e.Penalty.AddBlocksTimes(d.grad, step)
	return d, err
}

// blockPenalty returns ½·vᵀ·S·v, which is also the Fenchel-Young gap of the slope S·(θ + v) at θ.
func blockPenalty(m *hessian.Model, v []float64) float64 {
	if m.Penalty.Blocks == nil {
		return 0
	}
	product := make([]float64, len(v))
	m.Penalty.AddBlocksTimes(product, v)
	return kernel.Dot(product, v) / 2
}

// ExcessLoss returns the mean loss over rows beyond that of a perfect fit, which is the
// Fenchel-Young gap of slopes of zero.
func ExcessLoss(m *hessian.Model, rows *design.Matrix, theta []float64) (float64, error) {
	var mean [1]float64
	err := rows.Mean(mean[:], m.PassCost(), func(t *design.Tile, sums []float64) {
		gaps, zero := t.Scratch(), t.ScratchScores(m.Outputs)
		clear(zero.Data)
		family.FenchelYoung(m.Loss, gaps, zero, m.Scores(t, theta), t.Target)
		design.ClearWeightless(gaps, t.Weight)
		sums[0] += kernel.Dot(gaps, t.Weight)
	})
	return mean[0], err
}
