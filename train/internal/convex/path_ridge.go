package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/optimizers"
)

// Ridge regression solves (A + λ·I)x = b, and the Krylov spaces of all those matrices are the
// same. One run of conjugate gradients therefore serves every λ, whatever the table's shape.
// Here x = √L2·θ for the penalised inputs, and the others are eliminated from A and b.

// suitsShifts reports whether p is ridge regression, with few inputs left unpenalised. Shifted
// runs allow no preconditioner, and without one many levels of unequal counts are slow to fit.
func (p *Problem) suitsShifts() bool {
	const few = 32
	evenlyScaled := 2*p.X.DenseInputs() > p.X.Inputs()
	return p.constant() && !p.composite() && len(p.unridged()) <= few && (evenlyScaled || p.size() <= maxFactored)
}

func (p *Problem) unridged() []int {
	return slices.DeleteFunc(upTo(len(p.L2)), func(j int) bool { return p.L2[j] > 0 })
}

// A ridgeSystem is the matrix A.
type ridgeSystem struct {
	hessian optimizers.Operator // of the loss alone
	scale   []float64           // 1/√L2, or 0 for a free input
	free    []int
	columns kernel.Matrix // the Hessian's, for each free input
	factor  *linalg.Cholesky
	scratch []float64
}

func (o *objective) walkRidge(penalties []Penalty) (walker, error) {
	theta, _, err := o.nullModel()
	if err != nil {
		return nil, err
	}
	grad := make([]float64, len(theta))
	if _, err := o.eval(grad, theta); err != nil {
		return nil, err
	}
	a, err := o.newRidgeSystem()
	if err != nil {
		return nil, err
	}
	shifts, reduced := make([]float64, len(penalties)), slices.Clone(grad)
	for i, penalty := range penalties {
		shifts[i] = penalty.L2
	}
	a.eliminate(reduced)
	solutions, err := solveShifted(a.times, reduced, shifts, 1e-5*o.Unit*o.Unit)
	return func(i int) ([]float64, error) {
		a.complete(solutions[i], grad)
		kernel.Axpy(solutions[i], 1, theta)
		return solutions[i], nil
	}, err
}

func (p *Problem) newRidgeSystem() (a *ridgeSystem, err error) {
	size, free := p.size(), p.unridged()
	a = &ridgeSystem{scale: make([]float64, size), free: free, columns: kernel.NewMatrix(len(free), size), scratch: make([]float64, size)}
	for j, l2 := range p.L2 {
		if l2 > 0 {
			a.scale[j] = 1 / math.Sqrt(l2)
		}
	}
	if a.hessian, err = gramOperator(p.X, p.keepsGram()); err != nil {
		return nil, err
	}
	block := kernel.NewMatrix(len(free), len(free))
	for place, j := range free {
		clear(a.scratch)
		a.scratch[j] = 1
		if err := a.hessian(a.columns.Row(place), a.scratch); err != nil {
			return nil, err
		}
		for other, i := range free {
			block.Row(place)[other] = a.columns.Row(place)[i]
		}
	}
	a.factor = linalg.Factor(nil, block, weakPivot)
	return a, nil
}

// keepsGram reports whether a path is quicker with the Gram matrix than with passes over the data.
func (p *Problem) keepsGram() bool {
	const usualProducts = 40
	return p.size() <= min(p.X.Squarable(maxFactored), 2*p.X.Count) && p.hessianCost(p.allInputs()) <= usualProducts*p.passCost()
}

// times sets dst to A·x.
func (a *ridgeSystem) times(dst, x []float64) error {
	kernel.Mul(a.scratch, x, a.scale)
	err := a.hessian(dst, a.scratch)
	a.eliminate(dst)
	return err
}

// eliminate turns a gradient in θ into that in x, once the free inputs have answered it.
func (a *ridgeSystem) eliminate(grad []float64) {
	answer := make([]float64, len(a.free))
	for place, j := range a.free {
		answer[place] = grad[j]
	}
	a.factor.Solve(answer, answer)
	for place, v := range answer {
		kernel.Axpy(grad, -v, a.columns.Row(place))
	}
	kernel.Mul(grad, grad, a.scale)
}

// complete turns x into the step in θ, from where the gradient is grad.
func (a *ridgeSystem) complete(x, grad []float64) {
	kernel.Mul(x, x, a.scale)
	answer := make([]float64, len(a.free))
	for place, j := range a.free {
		answer[place] = -grad[j] - kernel.Dot(a.columns.Row(place), x)
	}
	a.factor.Solve(answer, answer)
	for place, j := range a.free {
		x[j] = answer[place]
	}
}

// A shifted run follows conjugate gradients on A + shift·I. Its residual is always that of
// the run on A, times ratio.
type shifted struct {
	shift, ratio, lastRatio float64
	x, direction            []float64
	travelled               []float64 // by the end of each iteration
}

// solveShifted solves (A + λ·I)x = −grad for each λ, until |residual|²/λ is within accuracy
// or x is at rest.
func solveShifted(a optimizers.Operator, grad, shifts []float64, accuracy float64) ([][]float64, error) {
	const iterations = 2000
	base, solutions := slices.Min(shifts), make([][]float64, len(shifts))
	c := newConjugate(make([]float64, len(grad)), grad)
	c.aim(c.residual)
	var runs []*shifted
	for i, shift := range shifts {
		solutions[i] = make([]float64, len(grad))
		runs = append(runs, &shifted{shift - base, 1, 1, solutions[i], slices.Clone(c.direction), []float64{0}})
	}
	for k, last := 0, 1.0; k < iterations && len(runs) > 0 && c.size > 0; k++ {
		if err := a(c.product, c.direction); err != nil {
			return nil, err
		}
		kernel.Axpy(c.product, base, c.direction)
		length := c.size / c.curvature()
		memory := c.turn * length / last
		c.move(length)
		c.aim(c.residual)
		runs = slices.DeleteFunc(runs, func(r *shifted) bool {
			r.follow(c.residual, length, c.turn, memory)
			return r.ratio*r.ratio*c.size <= accuracy*(base+r.shift) || r.atRest()
		})
		last = length
	}
	return solutions, nil
}

func (r *shifted) follow(residual []float64, step, turn, memory float64) {
	change := 1 / (1 + step*r.shift + memory*(1-r.ratio/r.lastRatio))
	r.ratio, r.lastRatio = change*r.ratio, r.ratio
	kernel.Axpy(r.x, step*change, r.direction)
	r.travelled = append(r.travelled, r.travelled[len(r.travelled)-1]+step*change*math.Sqrt(kernel.Dot(r.direction, r.direction)))
	kernel.Scale(r.direction, turn*change*change, r.direction)
	kernel.Axpy(r.direction, r.ratio, residual)
}

// atRest reports whether the last quarter of the iterations have hardly moved x. On a wide
// table the data's own curvature settles it long before a tiny λ could prove so.
func (r *shifted) atRest() bool {
	last := len(r.travelled) - 1
	from := last - last/4 - 3
	return from > 0 && r.travelled[last]-r.travelled[from] <= 0.01*r.travelled[last]
}
