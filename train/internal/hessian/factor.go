package hessian

import (
	"math"
	"slices"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/kernel"
	"github.com/descent/descent/internal/linalg"
	"github.com/descent/descent/model/family"
)

// These are shares of a column's squared length that the others leave unexplained.
const (
	collinearPivot = 1e-9  // below which the Gram matrix is not trusted
	dependentPivot = 1e-22 // below which a column is a combination of the others, to rounding
)

// A Factor is that of the whole Hessian of a model with one output, with all the digits that
// the data has. A Gram matrix squares the condition number, and so loses the columns that are
// nearly collinear. Those are left out of its Cholesky factor, and orthogonalised on the data
// itself, twice over: a block Gram-Schmidt QR of just the columns that need one (Björck 1996).
type Factor struct {
	model    *Model
	cholesky *linalg.Cholesky

	collinear  []int
	directions kernel.Matrix    // a column for each of those: itself, less its fit to the others
	among      *linalg.Cholesky // of the Hessian among the directions
}

// Factor returns the factor at theta.
func (m *Model) Factor(theta []float64) (*Factor, error) {
	h, err := m.gram(m.X, m.wholeBlock(), m.at(theta), nil)
	if err != nil {
		return nil, err
	}
	return m.factorGram(h, theta)
}

// NormalEquations returns least squares' factor and its solution, from one pass over the data.
func (m *Model) NormalEquations() (_ *Factor, theta []float64, err error) {
	size := m.Size()
	both := kernel.NewMatrix(size+1, size)
	err = m.X.MeanGram(both.Data, m.wholeBlock().Subset, func(t *design.Tile, right []float64) []float64 {
		y := t.ScratchScores(1)
		copy(y.Row(0), t.Target)
		if t.Offset != nil {
			kernel.Sub(y.Row(0), t.Target, t.Offset)
		}
		AddWeighted(right, t, y)
		return t.Weight
	})
	if err != nil {
		return nil, nil, err
	}
	theta = slices.Clone(both.Row(size))
	f, err := m.factorGram(both.Slice(0, size, 0, size), nil)
	if err == nil {
		f.Solve(theta)
	}
	return f, theta, err
}

func (m *Model) factorGram(h kernel.Matrix, theta []float64) (*Factor, error) {
	m.Penalty.AddHessian(h, m.Inputs(nil))
	// Centring a column far from zero, such as a timestamp, leaves its rounding large beside the rest.
	diagonal, rounding := make([]float64, h.Rows), make([]float64, h.Rows)
	for j := range diagonal {
		centre, factor := m.X.Transform(j)
		diagonal[j], rounding[j] = h.Row(j)[j], kernel.Rounding(centre*factor)*math.Sqrt(h.Data[0])
		if diagonal[j] <= rounding[j]*rounding[j] {
			h.Row(j)[j] = 0
		}
	}
	f := &Factor{model: m, cholesky: linalg.Factor(m.X.Rows().Pool, h, collinearPivot)}
	f.collinear = f.cholesky.Dependent()
	f.directions = kernel.NewMatrix(h.Rows, len(f.collinear))
	for a, j := range f.collinear {
		f.directions.Row(j)[a] = 1
	}
	var among kernel.Matrix
	for round := 0; round < 2 && f.collinear != nil; round++ {
		var err error
		if among, err = f.orthogonalise(theta); err != nil {
			return nil, err
		}
	}
	for a, j := range f.collinear {
		blur := 0.0
		for i, r := range rounding {
			blur += r * math.Abs(f.directions.Row(i)[a])
		}
		if among.Row(a)[a] <= max(dependentPivot*diagonal[j], blur*blur) {
			among.Row(a)[a] = 0
		}
	}
	f.among = linalg.Factor(m.X.Rows().Pool, among, dependentPivot/collinearPivot)
	return f, nil
}

// orthogonalise takes from each direction v its fit to the other columns, and returns vᵀ·H·v.
// That and H·v are found through X·v, so that nothing cancels afterwards.
func (f *Factor) orthogonalise(theta []float64) (kernel.Matrix, error) {
	m, v := f.model, f.directions
	both := kernel.NewMatrix(v.Rows+v.Cols, v.Cols)
	err := m.X.Mean(both.Data, m.PassCost()*float64(v.Cols), func(t *design.Tile, sums []float64) {
		along, weighted, d := t.ScratchScores(v.Cols), t.ScratchScores(v.Cols), ownWeights(t, m.curvature(t, theta)).Row(0)
		t.Mul(along, v.Data)
		for a := range clearWeightless(along, t).Rows {
			kernel.Mul(weighted.Row(a), along.Row(a), d)
		}
		t.AddMulT(sums, weighted)
		kernel.AddMulT(kernel.Matrix{Data: sums[len(v.Data):], Rows: v.Cols, Cols: v.Cols, Stride: v.Cols}, along, weighted)
	})
	products, among := both.Slice(0, v.Rows, 0, v.Cols), both.Slice(v.Rows, both.Rows, 0, v.Cols)
	penalties := kernel.NewMatrix(v.Rows, v.Cols)
	m.Penalty.AddTimes(penalties.Data, v.Data)
	kernel.Axpy(both.Data[:len(v.Data)], 1, penalties.Data)
	kernel.AddTMul(among, v, penalties)

	fits, column := penalties, make([]float64, v.Rows)
	for a := range v.Cols {
		for j := range column {
			column[j] = -products.Row(j)[a]
		}
		f.cholesky.Solve(column, column)
		for j, fit := range column {
			fits.Row(j)[a] = fit
		}
	}
	kernel.Axpy(v.Data, 1, fits.Data)
	kernel.AddTMul(among, products, fits)
	return among, err
}

// Solve multiplies v by the Hessian's inverse. A redundant input gets 0.
func (f *Factor) Solve(v []float64) {
	along := make([]float64, len(f.collinear))
	for j, x := range v {
		kernel.Axpy(along, x, f.directions.Row(j))
	}
	f.among.Solve(along, along)
	f.cholesky.Solve(v, v)
	for j := range v {
		v[j] += kernel.Dot(along, f.directions.Row(j))
	}
}

// SmallestPivot returns the least share of a column that those before it leave unexplained, or
// 0 if any is nearly collinear.
func (f *Factor) SmallestPivot() float64 {
	if f.collinear != nil {
		return 0
	}
	return f.cholesky.SmallestPivot()
}

// A Dependence is a set of inputs of which the last, Redundant, is a combination of the others.
type Dependence struct {
	Inputs    []int
	Redundant int
}

// Dependences lists the combinations of unpenalised inputs that are zero in every row.
func (f *Factor) Dependences() (found []Dependence) {
	for _, a := range f.among.Dependent() {
		redundant := f.collinear[a]
		found = append(found, Dependence{Redundant: redundant, Inputs: f.model.Inputs(func(j int) bool {
			return math.Abs(f.directions.Row(j)[a])*f.model.SpreadOf(j) > 1e-6*f.model.SpreadOf(redundant)
		})})
	}
	return found
}

// Dependences is that of the inputs alone, whatever the loss, or nil if they are too many. Inputs that
// are independent on a sample of the rows are so on all.
func (m Model) Dependences() ([]Dependence, error) {
	if m.X.Inputs() > m.X.Squarable(MostFactored/2) {
		return nil, nil
	}
	m.Loss, m.Outputs, m.Smoothed = family.Squared{}, 1, nil
	for all, every := m.X, m.X.Count/max(fewestSampledRows, 8*m.X.Inputs()); ; every = 1 {
		sample, err := all.Sample(every)
		if err != nil {
			return nil, err
		}
		m.X = sample
		f, err := m.Factor(nil)
		if err != nil {
			return nil, err
		}
		if found := f.Dependences(); found == nil || every <= 1 {
			return found, nil
		}
	}
}
