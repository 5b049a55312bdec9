package glm

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/scratch"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train/internal/hessian"
)

// A smoothing is the Moreau envelope of a piecewise linear-quadratic loss, about each row's
// estimate ū of its multiplier:
//
//	max over u in [Low, High] of u·r − Softness·u²/2 − γ·(u − ū)²/2,  γ = 1/ρ
//
// It is a loss in the graph, and the [optimizers.Smoothing] of that graph.
//
// Only rows whose u is strictly between Low and High have curvature, so a plain Newton step would run into
// the kinks of the others. Each row therefore keeps a dual estimate v, the slope that the last
// step predicted for it, and its curvature is the secant from v to u. That vanishes as the steps
// settle (Hintermüller and Stadler 2006).
type smoothing struct {
	family.Loss
	family.Piecewise
	objective *objective
	bare      *design.Matrix // for passes that need no inputs
	memory    *scratch.Array[float64]

	gamma      float64
	span       float64   // how far a multiplier may have to move
	damping    float64   // the least distance from v to u, as a share of the span
	warm       bool      // the multipliers are from a neighbouring problem
	negligible float64   // curvature, whose rows the Hessian passes over
	exact      bool      // no curvature is negligible, as the last digits are wanted
	undamped   bool      // until the next step, for a proof
	measured   []float64 // where the curvature was last taken; empty once ū has moved
}

// rowState is what is kept of each of a tile's rows.
type rowState struct {
	residual, estimate []float64
	// Where the curvature was last taken:
	lastResidual, dual, curvature []float64
	// extreme is the largest square of its standardised dense inputs, once a curvature is negligible.
	extreme []float64
}

const rowFields = 6 // of a rowState

func newSmoothing(p *Problem, form family.Piecewise) (s *smoothing, err error) {
	s = &smoothing{Loss: p.Loss, Piecewise: form, bare: p.X.Bare()}
	if s.memory, err = design.PerRow[float64](p.X.Rows(), rowFields); err != nil {
		return nil, err
	}
	s.objective, err = newObjective(p, s)
	return s, err
}

func (s *smoothing) rows(t *design.Tile) rowState {
	all := s.memory.Values[rowFields*t.First:]
	field := func(k int) []float64 { return all[k*t.Rows:][:t.Rows] }
	return rowState{field(0), field(1), field(2), field(3), field(4), field(5)}
}

// begin smooths the kinks over about the size of the residuals at theta, or over less if
// the multipliers are warm.
func (s *smoothing) begin(theta []float64) error {
	share := 1.0
	if s.warm {
		share = 0.1
	}
	s.gamma, s.warm = 1, true
	if err := s.moveTo(theta); err != nil {
		return err
	}
	residual, multiplier, err := s.typicalSizes()
	s.span = min(s.High-s.Low, s.objective.Unit/s.Softness)
	if multiplier > 0 { // where a fit all but interpolates they are tiny, and would be lost in the rounding of r/γ
		s.span = min(s.span, 100*multiplier)
	}
	width := share * max(residual, 1e-6*s.objective.Unit)
	s.gamma, s.damping = max(width/s.span-s.Softness, 0), 0.1*share
	if p := s.objective; !s.exact && 10*p.X.DenseInputs() < p.X.Count && (p.WeakestRidge() > 0 || p.X.DenseInputs() == p.X.Inputs()) {
		if s.negligible == 0 {
			err = cmp.Or(err, s.findExtremes())
		}
		s.negligible = 0.05 * s.span / max(residual, width)
	}
	s.restart()
	return err
}

// typicalSizes returns the residuals' winsorised mean size, so that outliers do not decide it, and the
// size of the multipliers that are not 0.
func (s *smoothing) typicalSizes() (residual, multiplier float64, err error) {
	const outlier, passes = 20, 8
	residual = math.Inf(1)
	for range passes {
		var means [3]float64
		last := residual
		err = s.bare.Mean(means[:], 8, func(t *design.Tile, sums []float64) {
			rows := s.rows(t)
			for i, w := range t.Weight {
				u := math.Abs(rows.estimate[i])
				sums[0], sums[1], sums[2] = sums[0]+w*min(math.Abs(rows.residual[i]), outlier*last), sums[1]+w*u, sums[2]+w*u*u
			}
		})
		if residual, multiplier = means[0], means[2]/cmp.Or(means[1], 1); err != nil || !(residual < last/2) {
			break
		}
	}
	return residual, multiplier, err
}

func (s *smoothing) findExtremes() error {
	p := s.objective
	return p.X.Each(p.PassCost(), func(t *design.Tile) {
		extreme, z := s.rows(t).extreme, t.Scratch()
		for j, raw := range t.Raw() {
			centre, factor := p.X.Transform(j)
			kernel.Standardize(z, raw, centre, factor/p.SpreadOf(j))
			kernel.Mul(z, z, z)
			kernel.Max(extreme, extreme, z)
		}
	})
}

func (s *smoothing) restart() {
	s.measured = s.measured[:0]
	s.objective.forget()
}

// moveTo brings the residuals to theta, unless they are there.
func (s *smoothing) moveTo(theta []float64) error {
	_, err := s.objective.eval(nil, theta)
	return err
}

func (s *smoothing) stiffness() float64 { return 1 / (s.gamma + s.Softness) }

// unclamped returns the u that a residual would have if it had no bounds.
func (s *smoothing) unclamped(residual, estimate, stiffness float64) float64 {
	return (residual + s.gamma*estimate) * stiffness
}

func (s *smoothing) multiplier(r, estimate, stiffness float64) float64 {
	return s.clamp(s.unclamped(r, estimate, stiffness))
}

func (s *smoothing) clamp(u float64) float64 { return min(max(u, s.Low), s.High) }

// orient multiplies each of a tile's values by the residual's derivative in z, which is ±1.
func (s *smoothing) orient(values []float64, t *design.Tile) {
	if s.Margin {
		kernel.StandardizeBy(values, t.Target, 0.5, -2, values)
	}
}

func (s *smoothing) residuals(dst, z []float64, t *design.Tile) {
	if s.Margin {
		kernel.StandardizeBy(dst, t.Target, 0.5, -2, z)
		kernel.Standardize(dst, dst, -1, 1)
	} else {
		kernel.Sub(dst, z, t.Target)
	}
	design.ClearWeightless(dst, t.Weight)
}

// EvaluateRows implements graph.RowLoss, and keeps the residuals.
func (s *smoothing) EvaluateRows(value []float64, slope, z kernel.Matrix, t *design.Tile) {
	rows, slopes, stiffness := s.rows(t), slope.Row(0), s.stiffness()
	s.residuals(rows.residual, z.Row(0), t)
	for i, r := range rows.residual {
		u := s.multiplier(r, rows.estimate[i], stiffness)
		change := u - rows.estimate[i]
		value[i], slopes[i] = u*(r-s.Softness*u/2)-s.gamma*change*change/2, u
	}
	s.orient(slopes, t)
}

// Slope implements [hessian.Smoothed].
func (s *smoothing) Slope(u []float64, t *design.Tile) {
	rows, stiffness := s.rows(t), s.stiffness()
	for i, r := range rows.residual {
		u[i] = s.multiplier(r, rows.estimate[i], stiffness)
	}
	s.orient(u, t)
}

// Confine implements [hessian.Smoothed].
func (s *smoothing) Confine(change []float64, t *design.Tile) {
	u := t.Scratch()
	s.Slope(u, t)
	s.orient(u, t)
	s.orient(change, t)
	for i, c := range change {
		change[i] = min(max(c, s.Low-u[i]), s.High-u[i])
	}
	s.orient(change, t)
}

// RowCurvature implements [hessian.Smoothed].
func (s *smoothing) RowCurvature(d []float64, t *design.Tile, damped bool) {
	copy(d, s.rows(t).curvature)
	for i, stiffness := 0, s.stiffness(); i < len(d) && (!damped || s.undamped); i++ {
		if d[i] < stiffness {
			d[i] = 0
		}
	}
}

// Eval implements [optimizers.Smoothing].
func (s *smoothing) Eval(grad, theta []float64) (float64, error) {
	return s.objective.eval(grad, theta)
}

// Infeasibility implements [optimizers.Smoothing]. The distance is that of the rows whose multipliers
// are moving, from their kinks.
func (s *smoothing) Infeasibility(theta []float64) (infeasibility, distance float64, err error) {
	if err := s.moveTo(theta); err != nil || s.gamma == 0 {
		return 0, 0, err
	}
	var means [2]float64
	stiffness := s.stiffness()
	err = s.bare.Mean(means[:], 20, func(t *design.Tile, sums []float64) {
		rows, squares, moving := s.rows(t), 0.0, 0.0
		for i, r := range rows.residual {
			if change := s.multiplier(r, rows.estimate[i], stiffness) - rows.estimate[i]; change != 0 {
				squares, moving = squares+t.Weight[i]*change*change, moving+t.Weight[i]
			}
		}
		sums[0], sums[1] = sums[0]+squares, sums[1]+moving
	})
	miss := s.gamma * math.Sqrt(means[0]/cmp.Or(means[1], 1))
	return s.gamma * means[0], max(0, miss-4*s.objective.scoreRounding(theta)) / s.objective.largest(theta), err
}

// Update implements [optimizers.Smoothing].
func (s *smoothing) Update(theta []float64, growth float64) error {
	stiffness := s.stiffness()
	err := cmp.Or(s.moveTo(theta), s.bare.Each(10, func(t *design.Tile) {
		rows := s.rows(t)
		for i, r := range rows.residual {
			rows.estimate[i] = s.multiplier(r, rows.estimate[i], stiffness)
		}
	}))
	if narrower := max((s.gamma+s.Softness)/growth-s.Softness, 0); s.Softness > 0 || narrower*s.span > 1e3*s.objective.scoreRounding(theta) {
		s.gamma = narrower
	}
	s.damping = min(s.damping*growth*growth, 0.01)
	s.restart()
	return err
}

// measureCurvature updates the dual estimates and the curvature for a step to theta, of which
// the given share was taken.
func (s *smoothing) measureCurvature(theta []float64, step float64) error {
	const toBoundary = 0.9 // the most of its way to Low or High that v goes in one step
	const lost = 1e-4      // a share of a step so small that some direction had no rows left to curve it
	if err := s.moveTo(theta); err != nil || slices.Equal(theta, s.measured) {
		return err
	}
	first := len(s.measured) == 0
	s.undamped = false
	s.measured = append(s.measured[:0], theta...)
	switch {
	case first:
	case step >= 1:
		s.damping = max(s.damping/10/step, 1e-30)
	case step < 0.3:
		s.damping = min(s.damping/step, 1)
	}
	if step < lost {
		s.negligible = 0
	}
	// A flag that a share q of the rows have is 1/√q deviations out. Those few are all that curve F in it.
	rare := min(100, float64(s.bare.Count)/300)
	step, stiffness, least := min(step, 1), s.stiffness(), s.damping*s.span
	return s.bare.Each(60, func(t *design.Tile) {
		rows := s.rows(t)
		for i, r := range rows.residual {
			v := rows.estimate[i]
			if !first {
				last := rows.dual[i]
				v = last + step*(s.clamp(s.unclamped(rows.lastResidual[i], v, stiffness))-last) + rows.curvature[i]*(r-rows.lastResidual[i])
				v = min(max(v, last+toBoundary*(s.Low-last)), last+toBoundary*(s.High-last))
			}
			free := s.unclamped(r, rows.estimate[i], stiffness)
			rows.lastResidual[i], rows.dual[i], rows.curvature[i] = r, v, stiffness
			if u := s.clamp(free); u != free {
				slack := math.Abs(u-v) + least
				if rows.curvature[i] *= slack / (slack + math.Abs(free-u)); rows.curvature[i] < s.negligible && rows.extreme[i] < rare {
					rows.curvature[i] = 0
				}
			}
		}
	})
}

// dampedCurvature is an estimator whose rows' curvature comes from a smoothing.
type dampedCurvature struct {
	*hessian.Estimator
	smoothing *smoothing
}

func (c dampedCurvature) Hessian(theta []float64, working []int, step float64) (*optimizers.Hessian, error) {
	if err := c.smoothing.measureCurvature(theta, step); err != nil {
		return nil, err
	}
	return c.Estimator.Hessian(theta, working, step)
}

// Refine first does without the damping, so that the step makes an exact dual point.
func (c dampedCurvature) Refine() bool {
	if c.smoothing.undamped {
		return c.Estimator.Refine()
	}
	c.smoothing.undamped = true
	return true
}
