package optimizers

import (
	"fmt"
	"math"

	"github.com/descent/descent/internal/kernel"
)

const (
	epsilon = 0x1p-52
	// flat is the relative change in f that rounding in a long sum can explain.
	flat = 1e-12
	// abyss is how many times its starting scale F must fall to count as unbounded.
	abyss = 1e50
	// minPatience is the fewest idle iterations that count as a stall.
	minPatience = 20
)

// Noisy marks a [Stepper] whose F rises and falls by design, as in the
// subgradient and stochastic methods. It is never ended for lack of progress.
type Noisy interface{ Noisy() }

// measure finds the residual, the gap and the shortfall of an evaluated point.
func (d *driver) measure(it *iterate) error {
	slope, err := d.slopeAt(&it.Point)
	if err != nil {
		return err
	}
	if d.problem.Residual == nil {
		it.residual = max(kernel.MaxAbs(slope), kernel.MaxAbs(it.blur))
	} else if it.residual, err = d.problem.Residual(it.X, slope, it.F()); err != nil {
		return err
	}
	if d.multipliers != nil {
		d.multipliers.report(it.multipliers)
		if it.shortfall, err = d.multipliers.shortfall(it.X); err != nil {
			return err
		}
	}
	if d.problem.Gap != nil {
		it.gap, err = d.problem.Gap(it.X, it.Grad, it.F())
	}
	return err
}

// slopeAt returns the vector that is zero at a solution. It may be scratch.
func (d *driver) slopeAt(at *Point) ([]float64, error) {
	p := *at
	if d.multipliers != nil {
		copy(d.forces, p.Grad)
		d.multipliers.addForces(d.forces, p.X)
		p.Grad = d.forces
	}
	switch {
	case d.separable != nil:
		d.separable.steepest(d.slope, &p)
		return d.slope, nil
	case d.problem.composite():
		return d.slope, d.proximalResidual(d.slope, &p)
	}
	return p.Grad, nil
}

// proximalResidual stores (x − prox(x − t∇f))/t in dst. The step t moves x by a
// small share of its length, so the answer has the gradient's units at any scale.
func (r *Run) proximalResidual(dst []float64, p *Point) error {
	length := nonzero(kernel.MaxAbs(p.X))
	t := min(0x1p-10*length/nonzero(max(kernel.MaxAbs(p.Grad), p.Penalty/length)), math.MaxFloat64)
	addScaled(dst, p.X, -t, p.Grad)
	if err := r.Prox(dst, t); err != nil {
		return err
	}
	for i, x := range p.X {
		dst[i] = (x - dst[i]) / t
	}
	return nil
}

func (d *driver) meetsTolerance() (bool, error) {
	if !(d.at.unmet <= d.options.ConstraintTol) {
		return false, nil
	}
	if d.withinGapTol(&d.at) {
		return true, nil
	}
	return d.withinTol()
}

func (d *driver) withinGapTol(it *iterate) bool {
	return d.options.GapTol > 0 && it.gap <= d.options.GapTol
}

// standing says how the best point compares with the tolerance.
func (d *driver) standing(status Status) string {
	switch it := &d.best; {
	case math.IsNaN(it.residual):
		return fmt.Sprintf("F is %.6g", it.F())
	case it.violation > d.options.ConstraintTol:
		return fmt.Sprintf("a constraint is violated by %.1e", it.violation)
	case d.withinGapTol(it):
		return fmt.Sprintf("gap %.1e is within tolerance %.1e", it.gap, d.options.GapTol)
	case d.tol == 0 && d.options.GapTol > 0:
		return fmt.Sprintf("gap %.1e is above tolerance %.1e", it.gap, d.options.GapTol)
	case it.residual <= d.tol && status == Converged:
		return fmt.Sprintf("residual %.1e is within tolerance %.1e", it.residual, d.tol)
	case status == Converged:
		return fmt.Sprintf("residual %.1e is as low as rounding allows", it.residual)
	case it.residual <= d.tol:
		return fmt.Sprintf("residual %.1e is small but x has not settled", it.residual)
	default:
		return fmt.Sprintf("residual %.1e is above tolerance %.1e", it.residual, d.tol)
	}
}

// improved reports whether the current point beats the best: by meeting the
// constraints, then by F, and where rounding hides that, by its residual.
func (d *driver) improved() bool {
	at, best := &d.at, &d.best
	if max(at.violation, best.violation) > d.options.ConstraintTol {
		return at.violation <= best.violation
	}
	rise, noise := at.F()-best.F(), flat*math.Abs(best.F())
	return rise <= 0 || rise <= noise && at.residual < best.residual
}

// progress watches for a run that has stopped improving.
type progress struct {
	scale                    float64 // the size of F near the start
	lowF, lowResidual, lastF float64
	idle                     int // iterations since F or the residual reached a new low
	rising                   int // iterations in a row on which F rose
}

func (p *progress) begin(it *iterate) {
	p.scale = math.Abs(it.F()) + kernel.MaxAbs(it.Grad)*nonzero(kernel.MaxAbs(it.X))
	p.lowF, p.lowResidual, p.lastF = it.F(), it.residual, it.F()
}

func (p *progress) note(it *iterate) {
	p.idle++
	if it.F() < p.lowF || it.residual < p.lowResidual {
		p.idle = 0
	}
	p.rising++
	if it.F() <= p.lastF {
		p.rising = 0
	}
	p.lowF, p.lowResidual, p.lastF = min(p.lowF, it.F()), min(p.lowResidual, it.residual), it.F()
}

func (p *progress) bottomless(f float64) bool { return f < -abyss*p.scale }

// stuck ends a run that has been idle for long. It has diverged, not stalled,
// if it has left its best point behind and is climbing or above its start.
func (d *driver) stuck() error {
	idle := d.progress.idle
	if idle < max(minPatience, d.iteration/5) {
		return nil
	}
	uphill := d.progress.rising >= minPatience || d.at.F()-d.startF > flat*math.Abs(d.startF)
	if uphill && distanceInf(d.at.X, d.best.X) > 1e-4*kernel.MaxAbs(d.best.X) {
		return fmt.Errorf("%w: F rose from %.3g to %.3g, so the step is too large", ErrDiverged, d.best.F(), d.at.F())
	}
	return fmt.Errorf("%w: no progress in %d iterations", ErrStalled, idle)
}
