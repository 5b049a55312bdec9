package train_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/optimizers"
	"github.com/descent/descent/train"
	"github.com/descent/descent/train/internal/testproblem"
)

// A kinkCase is a problem in the file's own units, which the tests can evaluate for themselves.
type kinkCase struct {
	x                 [][]float64 // each row starts with the intercept's 1
	y, weight, offset []float64
	loss              model.Loss
	l1, l2            float64
	normals           [][]float64 // of the constraints that bind
}

// randomKinkCase mixes in ties, repeated rows, dependent and rare columns, and any scale.
func randomKinkCase(seed uint64, rows, columns int) kinkCase {
	rng := rand.New(rand.NewPCG(seed, 5))
	either := func(values ...float64) float64 { return values[rng.IntN(len(values))] }
	var c kinkCase
	scale, tied, awkward := either(1, 1, 1e-6, 1e7), rng.IntN(3) == 0, rng.IntN(3) == 0 && columns > 2
	c.loss = []model.Loss{
		model.Hinge{}, model.SquaredHinge{}, model.Quantile{Q: either(0.5, 0.25, 0.001, 0.99)}, model.Huber{Delta: scale * either(1, 0.01, 1e-7)},
	}[seed%4]
	if c.loss.Traits().Classifies {
		scale = 1
	}
	force := 1.0
	if huber, ok := c.loss.(model.Huber); ok {
		force = huber.Delta
	}
	c.l1, c.l2 = force*either(0, 0, 0.002, 0.05), force/scale*either(0, 1e-4, 0.1)
	for i := range rows {
		row, z := []float64{1}, rng.NormFloat64()/rng.Float64()
		for j := range columns {
			v := rng.NormFloat64() + float64(j%3)
			if tied {
				v = math.Round(v)
			}
			row, z = append(row, v), z+(v-float64(j%3))/float64(1+j)
		}
		if awkward {
			row[1], row[2] = 2*row[3]+1, float64(max(0, 2-i))
		}
		if tied {
			z = math.Round(z)
		}
		if awkward && i%5 == 4 {
			row, z = c.x[i-1], c.y[i-1]/scale
		}
		if c.loss.Traits().Classifies {
			if z = max(0, math.Copysign(1, z-0.5)); i < 2 {
				z = float64(i)
			}
		}
		c.x, c.y = append(c.x, row), append(c.y, scale*z)
		c.weight, c.offset = append(c.weight, either(1, 1, 2, 5)), append(c.offset, scale*either(0, 0, 1))
	}
	return c
}

func (c kinkCase) fit(t *testing.T, opts train.Options) (*train.Result, []float64) {
	t.Helper()
	series := []datasets.Series{datasets.Numbers("y", c.y), datasets.Numbers("w", c.weight), datasets.Numbers("o", c.offset)}
	for j := 1; j < len(c.x[0]); j++ {
		column := make([]float64, len(c.x))
		for i, row := range c.x {
			column[i] = row[j]
		}
		opts.Features = append(opts.Features, fmt.Sprint("x", j))
		series = append(series, datasets.Numbers(opts.Features[j-1], column))
	}
	table, err := datasets.FromColumns(series...)
	require.NoError(t, err)
	opts.Target, opts.Weights, opts.Offset, opts.NoStandardize = "y", "w", "o", true
	opts.Loss, opts.L1, opts.L2 = c.loss, train.Fixed(c.l1), train.Fixed(c.l2)
	r, err := train.Fit(context.Background(), table, opts)
	require.NotNil(t, r, "%v", err)
	return r, r.Model.Parameters()
}

// row returns a row's loss at the score z, and the range of its slopes within blur of z.
func (c kinkCase) row(i int, z, blur float64) (value, low, high float64) {
	p := testproblem.Problem{Loss: c.loss}
	value, _ = p.LossAt(z, c.y[i])
	_, low = p.LossAt(z-blur, c.y[i])
	_, high = p.LossAt(z+blur, c.y[i])
	return value, low, high
}

func (c kinkCase) objective(theta []float64) float64 {
	sum := 0.0
	for i, x := range c.x {
		value, _, _ := c.row(i, floats.Dot(x, theta)+c.offset[i], 0)
		sum += c.weight[i] * value
	}
	return sum/floats.Sum(c.weight) + c.l1*floats.Norm(theta[1:], 1) + c.l2/2*floats.Dot(theta[1:], theta[1:])
}

// imbalance returns the length of the shortest subgradient at theta, beside the largest slope.
func (c kinkCase) imbalance(theta []float64) float64 {
	var free [][]float64 // a share from 0 to 1 of each may be added to sum
	sum, total, largest := make([]float64, len(theta)), floats.Sum(c.weight), 1e-300
	add := func(along []float64, low, high float64) {
		if floats.AddScaled(sum, low, along); high > low {
			free = append(free, floats.ScaleTo(make([]float64, len(along)), high-low, along))
		}
	}
	blur := 1e-6 * (floats.Norm(theta, math.Inf(1)) + floats.Max(c.offset))
	for i, x := range c.x {
		_, low, high := c.row(i, floats.Dot(x, theta)+c.offset[i], blur)
		add(x, low*c.weight[i]/total, high*c.weight[i]/total)
		largest = max(largest, -low, high)
	}
	play := make([]float64, len(theta))
	for j := 1; j < len(theta); j++ {
		if sum[j] += c.l2 * theta[j]; theta[j] == 0 {
			play[j] = c.l1
		} else {
			sum[j] += math.Copysign(c.l1, theta[j])
		}
	}
	most := 20 * (largest + floats.Norm(sum, 2))
	for _, normal := range c.normals {
		add(normal, 0, most)
	}
	return shortest(sum, play, free, largest)
}

// shortest returns the least length of sum plus a share of each of free, in the given unit.
// Each entry may also change by up to its play.
func shortest(sum, play []float64, free [][]float64, unit float64) float64 {
	free = append(free, make([]float64, len(sum)))
	square := func(grad, shares []float64) (float64, error) {
		total := slices.Clone(sum)
		for k, share := range shares {
			floats.AddScaled(total, share, free[k])
		}
		for j, most := range play {
			total[j] -= min(max(total[j], -most), most)
		}
		for k := range grad {
			grad[k] = 2 * floats.Dot(total, free[k]) / (unit * unit)
		}
		return floats.Dot(total, total) / (unit * unit), nil
	}
	zeros, ones := make([]float64, len(free)), slices.Repeat([]float64{1}, len(free))
	r, _ := optimizers.Minimize(context.Background(), optimizers.Problem{Eval: square, Set: optimizers.Box{Lower: zeros, Upper: ones}}, zeros,
		optimizers.Options{Method: optimizers.LBFGS{}, Tol: 1e-30, MaxIter: 1e5, Observer: func(r optimizers.Record) error {
			if r.F < 1e-11 {
				return optimizers.ErrStop
			}
			return nil
		}})
	return math.Sqrt(r.F)
}

func (c kinkCase) assertOptimal(t *testing.T, opts train.Options) {
	t.Helper()
	r, theta := c.fit(t, opts)
	require.Equal(t, train.Converged, r.Status, "%#v l1 %g l2 %g: %s", c.loss, c.l1, c.l2, r.Reason)
	f, null := c.objective(theta), c.objective(make([]float64, len(theta)))
	assert.InDelta(t, f, float64(r.Objective), 1e-12*null)
	assert.LessOrEqual(t, float64(r.GapBound), 1.01e-9*f+1e-11*null)
	if f > 1e-11*null {
		assert.Less(t, c.imbalance(theta), 1e-5, "%#v l1 %g l2 %g: %v", c.loss, c.l1, c.l2, theta)
	}
}

func TestKinkedFitsMeetTheOptimalityConditions(t *testing.T) {
	for _, shape := range []struct{ cases, rows, columns int }{{200, 40, 4}, {24, 1500, 8}, {20, 12, 20}, {12, 40, 80}, {12, 20, 260}} {
		for seed := range shape.cases {
			t.Run(fmt.Sprint(shape.rows, "x", shape.columns, "/", seed), func(t *testing.T) {
				randomKinkCase(uint64(seed), shape.rows, shape.columns).assertOptimal(t, train.Options{})
			})
		}
	}
}

// A kinkLimit is a constraint's text, with the halfspaces normal·θ ≤ level that describe it near theta.
type kinkLimit struct {
	text    string
	normals func(theta []float64) [][]float64
	levels  []float64 // taken in turn
}

func kinkLimits(size float64) []kinkLimit {
	fixed := func(normals ...[]float64) func([]float64) [][]float64 {
		return func([]float64) [][]float64 { return normals }
	}
	var corners [][]float64
	for corner := range 16 {
		sign := func(bit int) float64 { return float64(2*(corner>>bit&1) - 1) }
		corners = append(corners, []float64{0, sign(0), sign(1), sign(2), sign(3)})
	}
	tangent := func(theta []float64) [][]float64 {
		normal := append([]float64{0}, theta[1:]...)
		floats.Scale(1/cmp.Or(floats.Norm(normal, 2), 1), normal)
		return [][]float64{normal}
	}
	return []kinkLimit{
		{fmt.Sprint("l2<=", size/2), tangent, []float64{size / 2}},
		{fmt.Sprint("l1<=", size/2), fixed(corners...), []float64{size / 2}},
		{"all>=0", fixed([]float64{0, -1, 0, 0, 0}, []float64{0, 0, -1, 0, 0}, []float64{0, 0, 0, -1, 0}, []float64{0, 0, 0, 0, -1}), []float64{0}},
		{fmt.Sprint("x1-2*x2<=", -size/20), fixed([]float64{0, 1, -2, 0, 0}), []float64{-size / 20}},
		{fmt.Sprint("x2+x3+x4=", size/4), fixed([]float64{0, 0, 1, 1, 1}, []float64{0, 0, -1, -1, -1}), []float64{size / 4, -size / 4}},
	}
}

// At a constrained minimum, the normals of the constraints that bind balance a subgradient.
func TestKinkedFitsHonourConstraints(t *testing.T) {
	for seed := range uint64(160) {
		c := randomKinkCase(seed+2000, 80, 4)
		_, free := c.fit(t, train.Options{})
		size := max(floats.Norm(free[1:], 2), 0.01*floats.Max(c.offset))
		var opts train.Options
		var limits []kinkLimit
		for _, k := range [][]int{{0}, {1}, {2}, {3}, {4}, {0, 2, 3}, {1, 4}, {0, 1, 2, 3, 4}}[seed/4%8] {
			limit := kinkLimits(size)[k]
			limits, opts.Constraints = append(limits, limit), append(opts.Constraints, limit.text)
		}
		r, theta := c.fit(t, opts)
		name := fmt.Sprintf("seed %d, %T, %v: %v %s", seed, c.loss, opts.Constraints, theta, r.Reason)
		assert.Equal(t, train.Converged, r.Status, name)
		for _, limit := range limits {
			for k, normal := range limit.normals(theta) {
				excess := floats.Dot(normal, theta) - limit.levels[k%len(limit.levels)]
				if assert.LessOrEqual(t, excess, 1e-12*size, name); excess > -1e-6*size {
					c.normals = append(c.normals, normal)
				}
			}
		}
		assert.Less(t, c.imbalance(theta), 1e-4, name)
	}
}

// With more inputs than rows and a weak ridge, the duals are a tiny part of their range.
func TestSeparableWideSVMConverges(t *testing.T) {
	for _, seed := range []uint64{9008, 9044} {
		randomKinkCase(seed, 25, 260).assertOptimal(t, train.Options{MaxIter: 100})
	}
}

func TestKinkedGapIsNeverUnderstated(t *testing.T) {
	for seed := range uint64(40) {
		c := randomKinkCase(seed+1000, 60, 3)
		_, best := c.fit(t, train.Options{Tol: 1e-10})
		stops := []train.Options{{}, {MaxIter: 1}, {MaxIter: 4}, {Tol: 0.1}, {Optimizer: "subgradient", MaxIter: 30}, {Optimizer: "sgd", Epochs: 2}}
		for k, opts := range stops {
			r, theta := c.fit(t, opts)
			f, bound := c.objective(theta), float64(r.GapBound)
			gap := f - c.objective(best)
			assert.GreaterOrEqual(t, bound+1e-14*f, gap, "seed %d, stop %d", seed, k)
			if opts.Tol == 0 {
				assert.LessOrEqual(t, bound, gap+1e-8*f+1e-20, "seed %d, stop %d", seed, k)
			}
		}
	}
}

// A quantile regression on one input passes through two rows, so trying every pair finds it.
func TestQuantileRegressionMatchesEnumeration(t *testing.T) {
	for seed := range uint64(20) {
		c := randomKinkCase(4*seed+2, 31, 1)
		c.l1, c.l2 = 0, 0
		best := math.Inf(1)
		for i := range c.x {
			for k := range i {
				slope := (c.y[i] - c.offset[i] - c.y[k] + c.offset[k]) / (c.x[i][1] - c.x[k][1])
				if f := c.objective([]float64{c.y[i] - c.offset[i] - slope*c.x[i][1], slope}); f < best {
					best = f
				}
			}
		}
		r, _ := c.fit(t, train.Options{})
		assert.InEpsilon(t, best, float64(r.Objective), 1e-9)
	}
}

func TestQuantileRegressionIgnoresTheSizeOfAnOutlier(t *testing.T) {
	c := randomKinkCase(6, 300, 2)
	c.loss, c.l1, c.l2 = model.Quantile{Q: 0.4}, 0, 0
	top := floats.Max(c.y)
	c.y[7] = top
	_, want := c.fit(t, train.Options{})
	for _, factor := range []float64{1e3, 1e9, 1e14} {
		c.y[7] = factor * top
		r, got := c.fit(t, train.Options{})
		assert.Equal(t, train.Converged, r.Status, r.Reason)
		assert.InDeltaSlice(t, want, got, 1e-5*floats.Norm(want, 2), "factor %g", factor)
	}
}

func TestSmoothMethodsNeverClaimAFlatHuberFit(t *testing.T) {
	for seed := range uint64(12) {
		c := randomKinkCase(4*seed+3, 40, 3)
		c.l1 = 0
		_, best := c.fit(t, train.Options{})
		r, theta := c.fit(t, train.Options{Optimizer: "lbfgs", MaxIter: 300})
		if r.Status == train.Converged {
			assert.InEpsilon(t, c.objective(best), c.objective(theta), 2e-9, "seed %d", seed)
		}
	}
}

func TestHuberChoosesItsDeltaFromTheNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var rows [][]float64
	for i := range 4000 {
		x := rng.NormFloat64()
		rows = append(rows, []float64{x, 500*x + 3*rng.NormFloat64()})
		if i%200 == 0 {
			rows[i][1] += 1e6
		}
	}
	table, err := datasets.FromRows([]string{"x", "y"}, rows)
	require.NoError(t, err)
	for _, opts := range []train.Options{{}, {Hidden: []int{2}, Epochs: 1}} {
		opts.Loss = model.Huber{}
		r, err := train.Fit(context.Background(), table, opts)
		require.NoError(t, err)
		assert.InEpsilon(t, 1.345*3, r.LossParameter, 0.06)
		assert.Equal(t, model.Huber{Delta: r.LossParameter}, r.Model.Loss)
		assert.Contains(t, fmt.Sprint(r.Choices), "Huber's delta is")
	}
}

func TestKinkedFitsNameDependentColumns(t *testing.T) {
	c := randomKinkCase(2, 50, 3)
	c.l1, c.l2 = 0, 0
	for i, row := range c.x {
		c.x[i] = append(slices.Clone(row), row[3]-4)
	}
	r, theta := c.fit(t, train.Options{})
	assert.Contains(t, fmt.Sprint(r.Notes), `"x4" is left at 0`)
	assert.Zero(t, theta[4])
}

func TestKinkedFitsAreObservedAndStopped(t *testing.T) {
	c := randomKinkCase(0, 200, 4)
	r, _ := c.fit(t, train.Options{Observer: func(p train.Progress) error {
		if p.Iteration == 2 {
			return optimizers.ErrStop
		}
		return nil
	}})
	assert.Equal(t, train.Completed, r.Status)
	assert.Equal(t, 2, r.Iterations)
}

func TestSparseSVMAgreesWithDense(t *testing.T) {
	for _, shape := range [][2]int{{150, 400}, {1200, 300}} {
		rng := rand.New(rand.NewPCG(3, 3))
		c := kinkCase{loss: model.Hinge{}, l2: 0.01}
		var rows []datasets.SparseRow
		for i := range shape[0] {
			row := datasets.SparseRow{Label: float64(rng.IntN(2)), Index: []int{i % shape[1], (7*i + 1) % shape[1], rng.IntN(shape[1])}}
			slices.Sort(row.Index)
			row.Index = slices.Compact(row.Index)
			dense := make([]float64, 1+shape[1])
			for _, j := range row.Index {
				dense[0], dense[1+j] = 1, rng.Float64()
				row.Value = append(row.Value, dense[1+j])
			}
			rows, c.x, c.y = append(rows, row), append(c.x, dense), append(c.y, row.Label)
			c.weight, c.offset = append(c.weight, 1), append(c.offset, 0)
		}
		table, err := datasets.FromSparse(rows)
		require.NoError(t, err)
		r, err := train.Fit(context.Background(), table, train.Options{Model: "svm", L2: train.Fixed(c.l2)})
		require.NoError(t, err)
		theta := make([]float64, 1+shape[1])
		theta[0] = r.Model.Layers[0].Bias[0]
		for k, j := range table.SparseIndices() {
			theta[1+j] = r.Model.Layers[0].Weights[k][0]
		}
		assert.Less(t, c.imbalance(theta), 1e-5)
	}
}
