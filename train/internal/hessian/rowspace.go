package hessian

import (
	"cmp"
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/optimizers"
)

// With fewer rows than inputs and a ridge Λ, the Woodbury identity leaves a matrix of the rows:
//
//	(Λ + XᵀDX)⁻¹ = Λ⁻¹ − Λ⁻¹·Xᵀ·(D⁻¹ + X·Λ⁻¹·Xᵀ)⁻¹·X·Λ⁻¹

// A rowGram is X·Λ⁻¹·Xᵀ at some ridge. Along a path that is only multiplied.
type rowGram struct {
	matrix  kernel.Matrix
	inverse []float64 // Λ⁻¹
	ridge   float64   // the weakest
}

// rowSpaceCost returns the passes that such a factor takes, or +Inf. With fixed, the same inputs are always free.
func (e *Estimator) rowSpaceCost(fixed bool) float64 {
	rows := e.X.Rows().Table.Rows()
	plain := e.Outputs == 1 && e.WeakestRidge() > 0 && !e.Penalty.HasL1()
	if !plain || e.X.Rows().Ranks != nil || rows > min(e.X.Inputs(), e.X.Squarable(MostFactored)) {
		return math.Inf(1)
	}
	const passes = 6 // for the products that check the factor
	operations, gram := factorCost(e.X.Count), float64(rows*(rows+100))*float64(e.X.Inputs())
	if !fixed {
		operations = 2 * (operations + gram) // as a step tries several sets
	} else if e.rowGram.inverse == nil {
		operations += gram / 3 // as it serves several steps
	}
	return passes + operations/e.passOperations()
}

// measure adds a diagonal to the ridge, and leaves out the inputs that are not free. Either may be nil.
// It gives the intercept a ridge too, so weak that conjugate gradients undo it in a step.
func (g *rowGram) measure(m *Model, diagonal []float64, free []bool) (err error) {
	g.inverse, g.ridge = slices.Clone(m.Penalty.L2), m.WeakestRidge()
	kernel.Axpy(g.inverse[:len(diagonal)], 1, diagonal)
	for j, ridge := range g.inverse {
		if g.inverse[j] = 0; ridge > 0 && (free == nil || free[j]) {
			g.inverse[j] = 1 / ridge
		}
	}
	if m.X.Intercept() && g.inverse[0] == 0 {
		g.inverse[0] = cmp.Or(kernel.Sum(g.inverse), 1/g.ridge)
	}
	roots := make([]float64, m.Size())
	for j, inverse := range g.inverse {
		roots[j] = math.Sqrt(inverse)
	}
	g.matrix, err = m.X.RowGram(roots)
	return err
}

// RowGram returns both triangles of X·Λ⁻¹·Xᵀ, and Λ⁻¹, or nothing if the rows are not the fewer.
func (e *Estimator) RowGram() (_ kernel.Matrix, inverseRidge []float64, err error) {
	if math.IsInf(e.rowSpaceCost(true), 1) || e.matrixCost(e.wholeBlock(), 1)*e.passOperations() < negligibleOperations {
		return kernel.Matrix{}, nil, nil
	}
	err = e.rowGram.measure(e.Model, nil, nil)
	gram := e.rowGram.matrix
	gram.Data = slices.Clone(gram.Data)
	linalg.MirrorUp(gram)
	return gram, e.rowGram.inverse, err
}

// factorRowSpace is a structure. Bounds, balls and damping change the rows' matrix, and if that is
// too dear they get the usual preconditioner.
func (e *Estimator) factorRowSpace() (func([]float64, []bool) (optimizers.Operator, error), error) {
	return func(diagonal []float64, free []bool) (_ optimizers.Operator, err error) {
		g := &e.rowGram
		if diagonal != nil || free != nil {
			if !e.affords(e.rowSpaceCost(false)) {
				return e.preconditioner.inverse(diagonal, free)
			}
			g = new(rowGram)
		}
		if g.inverse == nil {
			err = g.measure(e.Model, diagonal, free)
		}
		if err != nil {
			return nil, err
		}
		return e.invertByRows(g)
	}, nil
}

func (e *Estimator) invertByRows(g *rowGram) (optimizers.Operator, error) {
	scale, d := g.ridge/e.WeakestRidge(), make([]float64, g.matrix.Rows)
	err := e.products.bare.Each(4, func(t *design.Tile) {
		kernel.Scale(d[t.First:][:t.Rows], scale/e.X.Weight, ownWeights(t, e.curvature(t)).Row(0))
	})
	var curved []int // the rows that matter beside the ridge
	for i := range d {
		if d[i]*g.matrix.Row(i)[i] > 1e-4 {
			curved = append(curved, i)
		}
	}
	matrix := kernel.NewMatrix(len(curved), len(curved))
	for place, i := range curved {
		copy(matrix.Row(place), gather(g.matrix.Row(i), curved[:place+1]))
		matrix.Row(place)[place] += max(1/d[i], 1e-11*g.matrix.Row(i)[i]) // the difference keeps five digits
	}
	factor, scores := linalg.Factor(e.X.Rows().Pool, matrix, 0), make([]float64, len(d))
	return func(dst, v []float64) error {
		solved := make([]float64, len(v))
		kernel.Mul(solved, v, g.inverse)
		if err := e.X.Each(e.PassCost(), func(t *design.Tile) { copy(scores[t.First:], e.Product(t, solved).Row(0)) }); err != nil {
			return err
		}
		part := gather(scores, curved)
		factor.Solve(part, part)
		u := scatter(part, curved, len(d))
		err := e.X.Sum(dst, e.PassCost(), func(t *design.Tile, sums []float64) {
			t.AddMulT(sums, kernel.Matrix{Data: u[t.First:], Rows: 1, Cols: t.Rows, Stride: t.Rows})
		})
		kernel.Sub(dst, v, dst)
		kernel.StandardizeBy(dst, dst, 0, scale, g.inverse)
		return err
	}, err
}
