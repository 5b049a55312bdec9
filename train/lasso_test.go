package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// slopesOf returns the coefficients, without the intercept.
func slopesOf(r *train.Result) (all []float64) {
	for _, c := range r.Coefficients {
		for _, v := range c.Values {
			if c.Name != train.InterceptName {
				all = append(all, float64(v))
			}
		}
	}
	return all
}

func nonZero(r *train.Result) int {
	return len(slices.DeleteFunc(slopesOf(r), func(v float64) bool { return v == 0 }))
}

func TestLassoMeetsItsOptimalityConditions(t *testing.T) {
	for _, loss := range smoothLosses {
		for seed, shape := range [][3]int{{200, 6, 0}, {300, 8, 12}, {40, 300, 0}, {60, 150, 30}, {9000, 5, 4}} {
			for _, penalty := range [][2]float64{{0.03, 0}, {0.002, 0}, {0.01, 0.1}} {
				t.Run(fmt.Sprint(loss.Traits().Name, shape, penalty), func(t *testing.T) {
					s := newStudy(uint64(seed), shape[0], shape[1], shape[2], loss)
					r := converge(t, s.table(t), train.Options{Loss: loss, L1: train.Fixed(penalty[0]), L2: train.Fixed(penalty[1]), Tol: 1e-9})
					objective, steepest := byHand(s, r)
					assert.InEpsilon(t, objective, float64(r.Objective), 1e-10)
					assert.Less(t, steepest, 1e-7)
					assert.Less(t, float64(r.GradientNorm), 1e-7)
					assert.Less(t, float64(r.GapBound), 1e-10*math.Abs(objective))
				})
			}
		}
	}
}

// So many inputs are in use that no Hessian is kept.
func TestALassoWithThousandsOfLevelsInUse(t *testing.T) {
	for _, loss := range []model.Loss{model.Squared{}, model.Logistic{}} {
		t.Run(loss.Traits().Name, func(t *testing.T) {
			s := newStudy(1, 25_000, 2, 4000, loss)
			opts := train.Options{Loss: loss, L1: train.Fixed(1e-5)}
			r := converge(t, s.table(t), opts)
			objective, steepest := byHand(s, r)
			assert.Greater(t, nonZero(r), 3000)
			assert.Less(t, steepest, 1e-6)
			assert.Less(t, float64(r.GapBound), 1.1e-9*math.Abs(objective))

			opts.L1, opts.L2, opts.Constraints = train.Fixed(0), train.Fixed(1e-4), []string{"all>=-0.1", "l2<=3"}
			assert.InDelta(t, 3, floats.Norm(slopesOf(converge(t, s.table(t), opts)), 2), 1e-12)
		})
	}
}

// words draws LIBSVM rows whose columns follow Zipf's law, so that most are rare.
func words(t *testing.T, rows, columns, perRow int) (*datasets.Table, []datasets.SparseRow) {
	rng := rand.New(rand.NewPCG(1, 7))
	all := make([]datasets.SparseRow, rows)
	for i := range all {
		row, score := &all[i], rng.NormFloat64()
		for range perRow {
			row.Index = append(row.Index, int(math.Pow(float64(columns), rng.Float64())))
		}
		slices.Sort(row.Index)
		row.Index = slices.Compact(row.Index)
		for _, j := range row.Index {
			value := rng.Float64()
			row.Value, score = append(row.Value, value), score+2*value*math.Sin(float64(j*j))
		}
		row.Label = max(0, math.Copysign(1, score))
	}
	table, err := datasets.FromSparse(all)
	require.NoError(t, err)
	return table, all
}

// Rare words all but decide their rows' classes, so that plain Newton steps in them are far too long.
func TestAWeakLassoOnManyClassesOfSparseRowsTakesFewSteps(t *testing.T) {
	_, rows := words(t, 1500, 4000, 20)
	for i, row := range rows {
		rows[i].Label = float64(row.Index[i%len(row.Index)] % 12)
	}
	table, err := datasets.FromSparse(rows)
	require.NoError(t, err)
	r := converge(t, table, train.Options{Loss: model.Softmax{}, L1: train.Fixed(2e-4)})
	assert.Greater(t, nonZero(r), 2500)
	assert.Less(t, r.Iterations, 25)
}

func TestL1OnWideSparseRowsMeetsItsOptimalityConditions(t *testing.T) {
	table, rows := words(t, 2000, 8000, 15)
	slopes := map[model.Loss]func(z, s float64) float64{
		model.SquaredHinge{}: func(z, s float64) float64 { return -2 * s * max(0, 1-s*z) },
		model.Logistic{}:     func(z, s float64) float64 { return -s / (1 + math.Exp(s*z)) },
	}
	for loss, slope := range slopes {
		const l1 = 2e-4
		r := converge(t, table, train.Options{Loss: loss, L1: train.Fixed(l1)})
		layer, weights, grad := r.Model.Layers[0], map[int]float64{}, map[int]float64{}
		for k, j := range table.SparseIndices() {
			weights[j] = layer.Weights[k][0]
		}
		for _, row := range rows {
			z := layer.Bias[0]
			for e, j := range row.Index {
				z += weights[j] * row.Value[e]
			}
			for e, j := range row.Index {
				grad[j] += slope(z, 2*row.Label-1) * row.Value[e] / float64(len(rows))
			}
		}
		assert.Greater(t, nonZero(r), 500)
		for j, w := range weights {
			if w == 0 {
				require.LessOrEqual(t, math.Abs(grad[j]), l1*(1+1e-4))
			} else {
				require.InEpsilon(t, -math.Copysign(l1, w), grad[j], 1e-4)
			}
		}
	}
}

func TestAPathEndsOnceItPlainlyOverfits(t *testing.T) {
	table, _ := words(t, 2000, 1500, 8)
	path := converge(t, table, train.Options{L1: train.Tuned()}).Path
	last := len(path.Values) - 1
	assert.Less(t, last, 90)
	assert.Len(t, path.NonZero, last+1)
	assert.Greater(t, last, path.Chosen+3)
	assert.Greater(t, path.Mean[last], path.Mean[last-1])
}

// No fold of these holds enough rows to tell alone.
func TestAWideTablesFoldsEndTheirPathTogether(t *testing.T) {
	table := newStudy(1, 220, 900, 0, model.Logistic{}).table(t)
	path := converge(t, table, train.Options{Loss: model.Logistic{}, L1: train.Tuned()}).Path
	last := len(path.Values) - 1
	assert.Less(t, last, 90)
	assert.Len(t, path.NonZero, last+1)
	assert.Greater(t, path.Mean[last], 1.1*path.Mean[path.Chosen])
}

func TestAWeakLassoOnAWideTableKeepsNoMoreInputsThanRows(t *testing.T) {
	s := newStudy(1, 80, 400, 0, model.Squared{})
	r := converge(t, s.table(t), train.Options{L1: train.Fixed(1e-6)})
	_, steepest := byHand(s, r)
	assert.Less(t, steepest, 1e-9)
	assert.Equal(t, 79, nonZero(r))
}

func TestARidgeKeepsFarMoreInputsThanRows(t *testing.T) {
	s := newStudy(1, 30, 1500, 0, model.Squared{})
	for _, l2 := range []float64{1, 0.01} {
		r := converge(t, s.table(t), train.Options{L1: train.Fixed(l2 / 100), L2: train.Fixed(l2)})
		_, steepest := byHand(s, r)
		assert.Less(t, steepest, 1e-8)
		assert.Greater(t, nonZero(r), 500)

		r = converge(t, s.table(t), train.Options{L2: train.Fixed(l2), Constraints: []string{"all>=0"}})
		assert.Less(t, float64(r.GapBound), 1e-9*float64(r.Objective))
	}
}

func TestTheSmallestL1ThatZeroesEverything(t *testing.T) {
	for _, loss := range []model.Loss{model.Squared{}, model.Logistic{}, model.Poisson{}} {
		s, least := newStudy(3, 200, 7, 0, loss), 0.0
		for _, x := range s.x {
			_, deviation := stat.PopMeanStdDev(x, nil)
			least = max(least, math.Abs(stat.Covariance(x, s.y, nil))*199/200/deviation)
		}
		fit := func(l1 train.Strength) *train.Result {
			return converge(t, s.table(t), train.Options{Loss: loss, L1: l1})
		}
		assert.Equal(t, 0, nonZero(fit(train.Fixed(least*1.0001))))
		assert.Equal(t, 1, nonZero(fit(train.Fixed(least*0.9999))))
		assert.InEpsilon(t, least, fit(train.Tuned()).Path.Values[0], 1e-9)
	}
}

func TestOrthogonalInputsAreSoftThresholded(t *testing.T) {
	s, truth := study{x: make([][]float64, 4)}, []float64{3, -2, 0.4, -0.1}
	for i := range 16 {
		y := 7.0
		for j, w := range truth {
			s.x[j] = append(s.x[j], float64(i>>j&1)*2-1)
			y += w * s.x[j][i]
		}
		s.y = append(s.y, y)
	}
	opts := train.Options{L1: train.Fixed(0.5), L2: train.Fixed(1)}
	assert.InDeltaSlice(t, []float64{2.5 / 2, -1.5 / 2, 0, 0}, slopesOf(converge(t, s.table(t), opts)), 1e-14)
	opts.PenaltyFactors = map[string]float64{"x0": 2, "x3": 0}
	assert.InDeltaSlice(t, []float64{2.0 / 3, -1.5 / 2, 0, -0.1}, slopesOf(converge(t, s.table(t), opts)), 1e-14)
}

func TestATinyL1ChoosesAmongDependentColumns(t *testing.T) {
	s := newStudy(1, 50, 2, 0, model.Squared{})
	s.x = append(s.x, make([]float64, 50))
	for i := range s.y {
		s.x[2][i] = s.x[0][i] + s.x[1][i]
		s.y[i] = s.x[2][i]
	}
	r := converge(t, s.table(t), train.Options{L1: train.Fixed(1e-11), NoStandardize: true})
	assert.InDeltaSlice(t, []float64{0, 0, 1}, slopesOf(r), 1e-7)
}

func TestOptimizersAgreeOnTheLasso(t *testing.T) {
	for _, loss := range append(slices.Clone(smoothLosses), model.SquaredHinge{}) {
		table := newStudy(5, 150, 5, 3, loss).table(t)
		opts := train.Options{Loss: loss, L1: train.Fixed(0.02)}
		want := converge(t, table, opts)
		for _, opts.Optimizer = range []string{"cd", "gd", "backtracking", "nesterov", "lbfgs"} {
			t.Run(loss.Traits().Name+" "+opts.Optimizer, func(t *testing.T) {
				assert.InEpsilon(t, float64(want.Objective), float64(converge(t, table, opts).Objective), 2e-9)
			})
		}
	}
}

// randomConstraints returns some that the study's coefficients can meet, and are likely to feel.
func randomConstraints(rng *rand.Rand, coupled bool) (constraints []string) {
	menu := []string{"all>=0", "-0.3<=all<=2", "l2<=0.7", "l1<=0.9", "x1<=0.01", "sum<=0.2", "x0+x1+x2=0.3", "2*x0-x2<=0", "x1>=x2", "x0+x2<=0.3"}
	if coupled {
		menu = menu[:5]
	}
	for _, i := range rng.Perm(len(menu))[:1+rng.IntN(4)] {
		constraints = append(constraints, menu[i])
	}
	return constraints
}

func TestCompositeBoundsNeverUnderstateTheGap(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 2))
		loss := smoothLosses[seed%5]
		s := newStudy(seed, 30+rng.IntN(100), 3+rng.IntN(12), 5*rng.IntN(2), loss)
		opts := train.Options{Loss: loss, L1: train.Fixed(math.Pow(10, -1-3*rng.Float64())), L2: train.Fixed(0.01 * float64(rng.IntN(2))), Tol: 1e-10}
		if rng.IntN(2) == 0 {
			opts.Constraints = randomConstraints(rng, loss.Traits().Coupled)
		}
		best, err := train.Fit(t.Context(), s.table(t), opts)
		if best != nil && best.Status == train.Infeasible {
			continue
		}
		require.NoError(t, err, "seed %d %v", seed, opts.Constraints)
		lowest, _ := byHand(s, best)

		opts.Optimizer = []string{"auto", "cd", "gd", "nesterov"}[rng.IntN(4)]
		opts.MaxIter, opts.Tol = 1+rng.IntN(30), math.Pow(10, -0.5-6*rng.Float64())
		r, _ := train.Fit(t.Context(), s.table(t), opts)
		require.NotNil(t, r, "seed %d", seed)
		reached, _ := byHand(s, r)
		require.True(t, r.GapBound.Known(), "seed %d %+v %s", seed, opts, r.Reason)
		assert.GreaterOrEqual(t, float64(r.GapBound), reached-lowest-1e-12*math.Abs(lowest), "seed %d %v", seed, opts.Constraints)
		assert.GreaterOrEqual(t, reached, lowest-1e-11*math.Abs(lowest), "seed %d %v", seed, opts.Constraints)
	}
}
