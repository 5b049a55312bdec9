package convex

import (
	"math"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/model"
)

const epsilon = 0x1p-52

// A Problem is to minimise
//
//	F(θ) = mean of Loss(X·θ) + Σ L2[j]/2·|θ_j|² + Σ L1[j]·|θ_j|₁
//
// where θ_j holds input j's weight for each output, at θ[j·Outputs:].
type Problem struct {
	X       *design.Matrix
	Loss    model.Loss
	Outputs int
	L1, L2  []float64 // for each input
	Limits  *Limits   // may be nil

	// Unit is the natural size of a score, which makes the tolerances free of scale.
	Unit float64
	// MeanCount is a Poisson fit's mean target, which is also its typical curvature.
	MeanCount float64
	// Spread is each input's typical size. It is nil where they are standardized.
	Spread []float64

	Minibatches Minibatches
	Keeper      Keeper // may be nil
	// Start is a point near the optimum, if one is known. Named methods ignore it.
	Start []float64
}

// size returns the number of parameters.
func (p *Problem) size() int { return p.X.Inputs() * p.Outputs }

// constant reports whether the Hessian is the same everywhere.
func (p *Problem) constant() bool {
	_, squared := p.Loss.(model.Squared)
	return squared
}

// sparse reports whether there is an L1 penalty.
func (p *Problem) sparse() bool { return kernel.MaxAbs(p.L1) > 0 }

// composite reports whether F has a part that is not smooth, besides the loss.
func (p *Problem) composite() bool { return p.sparse() || p.Limits != nil }

func (p *Problem) mostlyDense() bool { return 2*p.X.DenseInputs() > p.X.Inputs() }

// byClass reports whether F is a sum of separate problems, each of one class against the rest.
func (p *Problem) byClass() bool { return p.Outputs > 1 && !p.Loss.Traits().Coupled }

// ridges returns the L2 of every input but the intercept.
func (p *Problem) ridges() []float64 {
	if p.X.Intercept() {
		return p.L2[1:]
	}
	return p.L2
}

func (p *Problem) spread(input int) float64 {
	if p.Spread == nil {
		return 1
	}
	return p.Spread[input]
}

// perParameter repeats each input's value for each output.
func (p *Problem) perParameter(dst, perInput []float64) {
	if p.Outputs == 1 {
		copy(dst, perInput)
		return
	}
	for j, v := range perInput {
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			dst[i] = v
		}
	}
}

// scores returns the tile's scores at theta, in its scratch space.
func (p *Problem) scores(t *design.Tile, theta []float64) kernel.Matrix {
	z := p.product(t, theta)
	t.AddOffset(z)
	return z
}

// product returns X·v for the tile, in its scratch space.
func (p *Problem) product(t *design.Tile, v []float64) kernel.Matrix {
	z := t.ScratchScores(p.Outputs)
	t.Mul(z, v)
	return z
}

// totalLoss returns the weighted sum of the tile's losses at the scores z.
func (p *Problem) totalLoss(t *design.Tile, z kernel.Matrix) float64 {
	values := t.Scratch()
	p.Loss.Evaluate(values, t.ScratchScores(p.Outputs), z, t.Target)
	design.ClearWeightless(values, t.Weight)
	return kernel.Dot(values, t.Weight)
}

// passCost returns the time of one row's loss and gradient, as the operations that a
// matrix kernel would do meanwhile. Reading an entry takes as long as about 30.
func (p *Problem) passCost() float64 {
	dense, outputs := float64(p.X.DenseInputs()), float64(p.Outputs)
	return dense*(28+4*outputs) + (p.X.Entries-dense)*(40+30*outputs) + 100*outputs
}

// spare returns how many values a method may keep to save time: a few, and one for so many of the table's.
func (p *Problem) spare(entries float64) int {
	const few = 2 << 20
	return min(few+int(float64(p.X.Count)*p.X.Entries/entries), p.X.Room()/8)
}

// relative returns the size of a step beside the largest coefficient. The floor is for
// data without any signal, and the allowance for an intercept too large to move so little.
func (p *Problem) relative(step, theta []float64) float64 {
	moved, largest := 0.0, 1e-3*p.Unit
	for j := range len(step) / p.Outputs {
		spread, counts := p.spread(j), j > 0 || !p.X.Intercept()
		for i := j * p.Outputs; i < (j+1)*p.Outputs; i++ {
			size := math.Abs(theta[i]) * spread
			if d := math.Abs(step[i])*spread - 4*epsilon*size; d > moved || math.IsNaN(d) {
				moved = d
			}
			if counts && size > largest {
				largest = size
			}
		}
	}
	return moved / largest
}

// largest returns the greatest part that one parameter has in a typical score.
func (p *Problem) largest(theta []float64) (size float64) {
	for i, v := range theta {
		size = max(size, math.Abs(v)*p.spread(i/p.Outputs))
	}
	return size
}

// allParts returns the sum of those parts, which sets the rounding in a score.
func (p *Problem) allParts(theta []float64) (size float64) {
	for i, v := range theta {
		size += math.Abs(v) * p.spread(i/p.Outputs)
	}
	return size
}

func (p *Problem) allInputs() *design.Subset { return p.X.Subset(upTo(p.X.Inputs())) }

func upTo(n int) []int {
	all := make([]int, n)
	for j := range all {
		all[j] = j
	}
	return all
}
