package optimizers

import "github.com/descent/descent/internal/kernel"

// Curvature estimates the Hessian of a convex f for [ProximalNewton] and [AugmentedLagrangian],
// in whatever form suits the problem. An estimate need only be positive semidefinite: a poor one
// costs iterations, and not accuracy.
type Curvature interface {
	// Hessian returns an estimate at x that covers at least the variables of a working set,
	// which ascend. step is the share of its last step that the method could take, or 1.
	Hessian(x []float64, working []int, step float64) (*Hessian, error)
	// CheapSize returns the number of variables whose Hessian takes about as long as evaluating f.
	// No working set is smaller.
	CheapSize() int
	// Refine makes later estimates more exact, and reports whether they can be.
	Refine() bool
}

// A Hessian is a Matrix, or products with one, or both. Its vectors have an entry for each of
// its Variables. It belongs to the method that asked for it, until that asks for another.
type Hessian struct {
	// Variables ascend. Nil means all, which a Hessian without a Matrix must cover.
	Variables []int
	// Matrix holds both triangles, row by row.
	Matrix []float64
	// Times multiplies by the Hessian. Beside a Matrix it is used only where that is all but
	// singular, so it should keep the digits that forming the Matrix lost.
	Times Operator

	// Diagonal is optional, and is for a Hessian without a Matrix.
	Diagonal []float64
	// Precondition is optional too. It returns about the inverse of the Hessian plus a
	// diagonal, among the variables that are free. The others get 0. Nil slices mean no
	// diagonal, and that all are free.
	Precondition func(diagonal []float64, free []bool) (Operator, error)
	// Noise is optional, and returns the rounding in each entry of the gradient. No step tries
	// to remove less than that.
	Noise func() ([]float64, error)

	// Cost is about how many evaluations of f take as long as a new estimate and its factor.
	// It is +Inf if a new one would be the same.
	Cost float64
	// Threads may share the work of factoring. Zero means all that there are.
	Threads int

	factored *factored // kept from one step to the next
	outdated *factored // the last Hessian's, whose memory it takes
}

// Smoothing describes a convex f with kinks, f(x) = max over u of ⟨u, A·x⟩ − g(u), to
// [AugmentedLagrangian]. Problem.Curvature is then that of the smoothed function,
//
//	max over u of ⟨u, A·x⟩ − g(u) − |u − ū|²/2ρ
//
// where ū is the estimate of the multipliers.
type Smoothing interface {
	// Eval is like Problem.Eval, for the smoothed function.
	Eval(grad, x []float64) (float64, error)
	// Infeasibility returns |u − ū|²/ρ at x, which is about what updating ū would add to the smoothed
	// function's minimum, and the relative move of x that would bring the kinks into place.
	Infeasibility(x []float64) (infeasibility, distance float64, err error)
	// Update sets ū to the u at x, and multiplies ρ by growth.
	Update(x []float64, growth float64) error
}

// A NewtonStep shows Problem.Certify a point and the step that would be taken from it. Their
// optimality conditions make a dual point, and with that a bound on the gap.
type NewtonStep struct {
	// Grad is the gradient at X of f or, with a Smoothing, of the smoothed function.
	X, Grad, Step []float64
	F             float64
	// Decrease is the fall that the step's first-order terms predict.
	Decrease float64
	// Distance is that of Smoothing.Infeasibility, or 0.
	Distance float64

	// Multipliers has one for each ball and each row of a polytope. At those, the constraints add
	// Σ Linear·x + Absolute·|x| + Square·x²/2 to the Lagrangian. All are nil without constraints.
	Multipliers, Linear, Absolute, Square []float64
	// Complementarity is Σ |multiplier × distance from the constraint's limit|, and Violation
	// the most by which X breaks a constraint or misses one that binds, beside the size of its terms.
	Complementarity, Violation float64

	// Refine finds the step again with more care, and reports whether any more could be taken.
	Refine func() (bool, error)
}

// givenCurvature serves a problem without a Curvature, from Hess, HessAt or differences.
type givenCurvature struct{ run *Run }

func (c givenCurvature) CheapSize() int { return c.run.dim }

func (c givenCurvature) Refine() bool { return false }

func (c givenCurvature) Hessian(x []float64, _ []int, _ float64) (*Hessian, error) {
	r, h := c.run, new(Hessian)
	at, err := r.pointAt(x)
	switch {
	case err != nil:
	case r.factorsHessian():
		matrix := kernel.NewMatrix(r.dim, r.dim)
		h.Matrix, err = matrix.Data, r.hessian(matrix, at, central)
	default:
		h.Times, err = r.hessianAt(at)
	}
	return h, err
}
