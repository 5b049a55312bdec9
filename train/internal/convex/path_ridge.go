package convex

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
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
	return p.constant() && !p.composite() && len(p.unridged()) <= few && (p.mostlyDense() || p.size() <= maxFactored)
}

func (p *Problem) unridged() []int {
	return slices.DeleteFunc(upTo(len(p.L2)), func(j int) bool { return p.L2[j] > 0 })
}

// A ridgeSystem is the matrix A.
type ridgeSystem struct {
	hessian optimizers.Operator // of the loss alone
	coarse  *coarseHessian      // behind it, or nil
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
	if a.coarse != nil {
		if err := a.coarse.residualPull(grad, theta[0]); err != nil {
			return nil, err
		}
	}
	reduced := slices.Clone(grad)
	a.eliminate(reduced)
	space, x := newKrylov(a.times, reduced, penalties[len(penalties)-1].L2, o.mostIterations()), make([]float64, len(theta))
	return func(i int) ([]float64, error) {
		err := space.solve(x, penalties[i].L2, 1e-5*o.Unit*o.Unit)
		a.complete(x, grad)
		kernel.Axpy(x, 1, theta)
		return x, err
	}, nil
}

// mostIterations leaves room for a vector from each.
func (p *Problem) mostIterations() int {
	const fewest, most = 100, 2000
	return min(max(p.spare(4)/p.size(), fewest), most)
}

func (p *Problem) newRidgeSystem() (a *ridgeSystem, err error) {
	size, free := p.size(), p.unridged()
	a = &ridgeSystem{scale: make([]float64, size), free: free, columns: kernel.NewMatrix(len(free), size), scratch: make([]float64, size)}
	for j, l2 := range p.L2 {
		if l2 > 0 {
			a.scale[j] = 1 / math.Sqrt(l2)
		}
	}
	if a.hessian, a.coarse, err = p.lossOperator(); err != nil {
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

// lossOperator multiplies by the Gram matrix in the quickest way for a path: through a coarse
// copy of the inputs, through the table, or by forming it.
func (p *Problem) lossOperator() (optimizers.Operator, *coarseHessian, error) {
	const usualProducts = 40
	product, coarse := p.passCost(), p.coarseSuffices()
	if coarse {
		product *= 2 * design.CoarseCost // with a share of the copying
	}
	keep := p.size() <= min(p.X.Squarable(maxFactored), 2*p.X.Count) && p.hessianCost(p.allInputs()) <= usualProducts*product
	if keep || !coarse {
		times, err := gramOperator(p.X, keep)
		return times, nil, err
	}
	h, err := p.newCoarseHessian(nil)
	return h.times, h, err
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
