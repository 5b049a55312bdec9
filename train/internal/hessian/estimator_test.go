package hessian_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train/internal/hessian"
	"github.com/descent/descent/train/internal/testproblem"
)

func normals(rng *rand.Rand, n int, size float64) (v []float64) {
	for range n {
		v = append(v, size*rng.NormFloat64())
	}
	return v
}

// differenced returns the Hessian times v, from the gradients on either side of theta.
func differenced(p testproblem.Problem, theta, v []float64) []float64 {
	const h = 1e-5
	_, ahead := p.Evaluate(floats.AddScaledTo(make([]float64, len(v)), theta, h, v))
	_, behind := p.Evaluate(floats.AddScaledTo(make([]float64, len(v)), theta, -h, v))
	floats.Sub(ahead, behind)
	floats.Scale(0.5/h, ahead)
	return ahead
}

func times(matrix, v []float64) (product []float64) {
	for row := range slices.Chunk(matrix, len(v)) {
		product = append(product, floats.Dot(row, v))
	}
	return product
}

func TestExactFormsMatchDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, loss := range testproblem.Losses[:3] {
		p := testproblem.Draw(rng, loss, 700, 9, 0, 0.1)
		m, theta, v := p.Model(), normals(rng, 9, 0.2), normals(rng, 9, 1)
		want := differenced(p, theta, v)

		product, matrix := make([]float64, 9), make([]float64, 81)
		require.NoError(t, m.Times(product, theta, v))
		assert.InDeltaSlice(t, want, product, 1e-7)
		require.NoError(t, m.Matrix(matrix, theta))
		assert.InDeltaSlice(t, want, times(matrix, v), 1e-7)

		factor, err := m.Factor(theta)
		require.NoError(t, err)
		factor.Solve(want)
		assert.InDeltaSlice(t, v, want, 1e-6)
	}
}

func TestAWorkingSetGetsItsPartOfTheHessian(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	p := testproblem.Draw(rng, family.Logistic{}, 300, 12, 0, 0.1)
	m, theta, working := p.Model(), normals(rng, 12, 0.2), []int{0, 2, 3, 11}
	h, err := hessian.NewEstimator(&m).Hessian(theta, working, 1)
	require.NoError(t, err)
	require.Equal(t, working, h.Variables)
	for place, j := range working {
		unit := make([]float64, 12)
		unit[j] = 1
		column := differenced(p, theta, unit)
		for other, i := range working {
			assert.InDelta(t, column[i], h.Matrix[4*other+place], 1e-6)
		}
	}
}

func TestSoftmaxsWorkingSetTakesOnlySomeOfAnInputsClasses(t *testing.T) {
	const inputs, classes = 12, 4
	rng := rand.New(rand.NewPCG(13, 14))
	m := testproblem.Draw(rng, family.Logistic{}, 300, inputs, 0.1, 0.1).Model()
	m.Loss, m.Outputs = family.Softmax{}, classes
	e, theta, working := hessian.NewEstimator(&m), normals(rng, m.Size(), 0.5), []int{0, 1, 2, 3, 5, 8, 11, 22, 30, 31, 47}
	e.MayShift = func(int) bool { return true }
	h, err := e.Hessian(theta, working, 1)
	require.NoError(t, err)
	require.Equal(t, working, h.Variables)
	for place, j := range working {
		unit, column := make([]float64, m.Size()), make([]float64, m.Size())
		unit[j] = 1
		require.NoError(t, m.Times(column, theta, unit))
		for other, i := range working {
			assert.InDelta(t, column[i], h.Matrix[len(working)*other+place], 1e-13)
		}
	}
}

// So many parameters are left to products, which then read a copy of their inputs.
// The variance of a score's change under the classes' probabilities is the curvature along it.
func TestSoftmaxsCurvatureKeepsItsDigitsWhereAClassIsAllButCertain(t *testing.T) {
	const classes, margin, change = 3, 60, 1e9
	m := testproblem.Draw(rand.New(rand.NewPCG(1, 2)), family.Logistic{}, 50, 2, 0, 0).Model()
	m.Loss, m.Outputs = family.Softmax{}, classes
	theta, v, product := make([]float64, m.Size()), make([]float64, m.Size()), make([]float64, m.Size())
	theta[0], v[0] = margin, change
	require.NoError(t, m.Times(product, theta, v))
	assert.InEpsilon(t, 2*math.Exp(-margin)*change*change, floats.Dot(v, product), 1e-9)
}

func TestProductsAmongAWorkingSetAreThoseOfTheHessian(t *testing.T) {
	const inputs, classes = 3000, 3
	rng := rand.New(rand.NewPCG(15, 16))
	m := testproblem.Draw(rng, family.Logistic{}, 80, inputs, 0.1, 0.1).Model()
	m.Loss, m.Outputs = family.Softmax{}, classes
	var working []int
	for i := range m.Size() {
		if i < classes || i/classes%5 > 0 && rng.IntN(3) > 0 {
			working = append(working, i)
		}
	}
	e, theta, v := hessian.NewEstimator(&m), normals(rng, m.Size(), 0.02), normals(rng, len(working), 1)
	e.MayShift = func(input int) bool { return input > 0 }
	h, err := e.Hessian(theta, working, 1)
	require.NoError(t, err)
	require.Nil(t, h.Matrix)
	require.Equal(t, working, h.Variables)
	spread, want, got := make([]float64, m.Size()), make([]float64, m.Size()), make([]float64, len(v))
	for place, i := range working {
		spread[i] = v[place]
	}
	require.NoError(t, m.Times(want, theta, spread))
	require.NoError(t, h.Times(got, v))
	for place, i := range working {
		require.InDelta(t, want[i], got[place], 1e-10)
	}
}

// A tall table is sampled and a wide one is left to products, until more care is asked for.
func TestTheRowsInvertAWideHessianWithinBoundsAndABall(t *testing.T) {
	const inputs = 3000
	rng := rand.New(rand.NewPCG(7, 8))
	p := testproblem.Draw(rng, family.Squared{}, 20, inputs, 0, 0.1)
	m, theta := p.Model(), make([]float64, inputs)
	h, err := hessian.NewEstimator(&m).Hessian(theta, nil, 1)
	require.NoError(t, err)

	v, diagonal, free := normals(rng, inputs, 1), make([]float64, inputs), make([]bool, inputs)
	for j := range v {
		if diagonal[j], free[j] = rng.ExpFloat64(), j%3 < 2; !free[j] {
			v[j] = 0
		}
	}
	product := floats.MulTo(make([]float64, inputs), diagonal, v)
	floats.Add(product, differenced(p, theta, v))
	inverse, err := h.Precondition(diagonal, free)
	require.NoError(t, err)
	solved := make([]float64, inputs)
	require.NoError(t, inverse(solved, product))
	assert.InDeltaSlice(t, v, solved, 1e-6)
}

func TestEstimatesAreCloseAndRefineToTheHessian(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, shape := range [][2]int{{60_000, 40}, {400, 1500}, {2000, 600}} {
		p := testproblem.Draw(rng, family.Logistic{}, shape[0], shape[1], 0, 0.01)
		m, theta, v := p.Model(), normals(rng, shape[1], 0.02), normals(rng, shape[1], 1)
		e, want := hessian.NewEstimator(&m), differenced(p, theta, v)
		miss := func() float64 {
			h, err := e.Hessian(theta, nil, 1)
			require.NoError(t, err)
			got := times(h.Matrix, v)
			if h.Matrix == nil {
				got = make([]float64, len(v))
				require.NoError(t, h.Times(got, v))
			}
			return floats.Distance(want, got, 2) / floats.Norm(want, 2)
		}
		assert.Less(t, miss(), 0.3, "%v", shape)
		for e.Refine() {
			miss()
		}
		assert.Less(t, miss(), 1e-6, "%v", shape)
	}
}

func TestAFactorTellsDependentColumnsFromNearlyDependent(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	p := testproblem.Draw(rng, family.Squared{}, 200, 6, 0, 0)
	truth := []float64{1, 2, 3, 0, -1, 4}
	for i, x := range p.X {
		x[3], x[5] = x[1]-2*x[2], x[4]+1e-7*x[5]
		p.Y[i] = floats.Dot(x, truth)
	}
	m := p.Model()
	factor, theta, err := m.NormalEquations()
	require.NoError(t, err)
	assert.Equal(t, []hessian.Dependence{{Inputs: []int{1, 2, 3}, Redundant: 3}}, factor.Dependences())
	for range 3 { // iterative refinement, which a factor without the digits could not do
		_, grad := p.Evaluate(theta)
		factor.Solve(grad)
		floats.Sub(theta, grad)
	}
	assert.InDeltaSlice(t, truth, theta, 1e-6)
}

// Softmax is blind to a shift of all its intercepts, so a step must have no part along that.
func TestThePreconditionerNeverShiftsSoftmaxsIntercepts(t *testing.T) {
	const inputs, classes = 1500, 3
	rng := rand.New(rand.NewPCG(9, 10))
	m := testproblem.Draw(rng, family.Logistic{}, 100, inputs, 0.1, 0).Model()
	m.Loss, m.Outputs = family.Softmax{}, classes
	e := hessian.NewEstimator(&m)
	e.MayShift = func(input int) bool { return input > 0 }
	h, err := e.Hessian(normals(rng, m.Size(), 0.01), nil, 1)
	require.NoError(t, err)
	free := slices.Repeat([]bool{true}, m.Size())
	clear(free[20:])
	inverse, err := h.Precondition(nil, free)
	require.NoError(t, err)
	step := make([]float64, m.Size())
	require.NoError(t, inverse(step, normals(rng, m.Size(), 1)))
	assert.InDelta(t, 0, floats.Sum(step[:classes]), 1e-12)
	assert.NotZero(t, step[0])
}

func TestAStepAmongSoftmaxsInterceptsCancelsTheirGradient(t *testing.T) {
	const inputs, classes = 4, 7
	rng := rand.New(rand.NewPCG(11, 12))
	m := testproblem.Draw(rng, family.Logistic{}, 3000, inputs, 0, 0.1).Model()
	m.Loss, m.Outputs = family.Softmax{}, classes
	e, theta, grad := hessian.NewEstimator(&m), normals(rng, m.Size(), 1), normals(rng, m.Size(), 1)
	floats.AddConst(-floats.Sum(grad[:classes])/classes, grad[:classes])
	_, err := e.Hessian(theta, nil, 1)
	require.NoError(t, err)
	step, err := e.SolveAmong([]int{0}, grad)
	require.NoError(t, err)
	change := make([]float64, m.Size())
	require.NoError(t, m.Times(change, theta, step))
	floats.Add(change, grad)
	assert.InDeltaSlice(t, make([]float64, classes), change[:classes], 1e-10)
}
