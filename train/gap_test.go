package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// byHand returns a fit's objective and the largest entry of its shortest subgradient in standardized
// coordinates, from the reported coefficients and the textbook formulas.
func byHand(s study, r *train.Result) (objective, steepest float64) {
	weights, slopes := map[string][]train.Number{}, map[string][]float64{}
	for _, c := range r.Coefficients {
		weights[c.Name], slopes[c.Name] = c.Values, make([]float64, len(c.Values))
	}
	names, means, deviations := []string{}, []float64{}, map[string]float64{}
	for j, x := range s.x {
		mean, deviation := stat.PopMeanStdDev(x, nil)
		names, means = append(names, fmt.Sprint("x", j)), append(means, mean)
		deviations[names[j]] = deviation
	}
	n, z := float64(len(s.y)), make([]float64, len(weights[train.InterceptName]))
	for i, y := range s.y {
		visit := func(do func(name string, raw, seen float64)) {
			do(train.InterceptName, 1, 1)
			for j, name := range names {
				do(name, s.x[j][i], (s.x[j][i]-means[j])/deviations[name])
			}
			if s.group != nil {
				do("group="+s.group[i], 1, 1)
			}
		}
		clear(z)
		visit(func(name string, raw, _ float64) {
			for k, w := range weights[name] {
				z[k] += float64(w) * raw
			}
		})
		objective += textbookLoss(r, z, y) / n
		visit(func(name string, _, seen float64) {
			for k := range slopes[name] {
				slopes[name][k] += z[k] * seen / n
			}
		})
	}
	for name, values := range weights {
		for k, w := range values {
			seen := float64(w)
			if deviation, numeric := deviations[name]; numeric {
				seen *= deviation
			} else if name == train.InterceptName {
				seen = 0
			}
			slope := math.Abs(slopes[name][k] + r.L2*seen + math.Copysign(r.L1, seen))
			if name == train.InterceptName {
				slope = math.Abs(slopes[name][k])
			} else if seen == 0 {
				slope = math.Abs(slopes[name][k]) - r.L1
			}
			objective, steepest = objective+r.L2/2*seen*seen+r.L1*math.Abs(seen), max(steepest, slope)
		}
	}
	return objective, steepest
}

// textbookLoss returns the loss, and replaces the scores by its slopes.
func textbookLoss(r *train.Result, z []float64, y float64) float64 {
	score := z[0]
	switch r.Loss {
	case "logistic":
		z[0] = 1/(1+math.Exp(-score)) - y
		return math.Log1p(math.Exp(score)) - y*score
	case "poisson":
		z[0] = math.Exp(score) - y
		return math.Exp(score) - y*score
	case "softmax":
		total, own := 0.0, z[int(y)]
		for _, v := range z {
			total += math.Exp(v)
		}
		for k := range z {
			z[k] = math.Exp(z[k]) / total
		}
		z[int(y)]--
		return math.Log(total) - own
	}
	residual, delta := score-y, r.LossParameter
	if z[0] = residual; r.Loss == "huber" && math.Abs(residual) > delta {
		z[0] = math.Copysign(delta, residual)
		return delta * (math.Abs(residual) - delta/2)
	}
	return residual * residual / 2
}

// The shapes take each path: a whole Hessian, a sampled one, and one too large to factor.
func TestAutoEndsAtAStationaryPoint(t *testing.T) {
	for _, loss := range smoothLosses {
		for _, c := range []struct {
			rows, columns, levels int
			l2                    float64
		}{{200, 5, 3, 0}, {200, 5, 3, 0.1}, {40_000, 8, 0, 1e-5}, {8000, 2, 2500, 1e-3}} {
			t.Run(fmt.Sprint(loss.Traits().Name, c), func(t *testing.T) {
				s := newStudy(1, c.rows, c.columns, c.levels, loss)
				r := converge(t, s.table(t), train.Options{Loss: loss, L2: train.Fixed(c.l2)})
				objective, steepest := byHand(s, r)
				assert.InEpsilon(t, objective, float64(r.Objective), 1e-10)
				assert.Less(t, steepest, 1e-5)
				assert.Less(t, float64(r.GapBound), 1.1e-9*math.Abs(objective))
			})
		}
	}
}

// Its Hessian is in float32, which must reach neither the answer nor the proof.
func TestAWideLogisticFitKeepsItsDigits(t *testing.T) {
	s := newStudy(4, 3000, 220, 0, model.Logistic{})
	s.x[1] = s.x[0]
	for _, l2 := range []float64{1e-5, 1e-2} {
		r := converge(t, s.table(t), train.Options{L2: train.Fixed(l2), Tol: 1e-9})
		objective, steepest := byHand(s, r)
		assert.Less(t, steepest, 1e-9)
		assert.Less(t, float64(r.GapBound), 1e-11*objective)
	}
}

func TestManyUnpenalisedLevelsAreProvenToo(t *testing.T) {
	s := newStudy(2, 30_000, 2, 2200, model.Squared{})
	r := converge(t, s.table(t), train.Options{L2: train.Fixed(0)})
	objective, steepest := byHand(s, r)
	assert.Less(t, steepest, 1e-5)
	assert.Less(t, float64(r.GapBound), 1.1e-9*objective)
}

// Sampling must survive rows sorted by the target, with a column that few of them use.
func TestSortedRowsAndARareColumn(t *testing.T) {
	s := newStudy(3, 80_000, 6, 0, model.Logistic{})
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(s.y))
	slices.SortStableFunc(order, func(a, b int) int { return int(s.y[a] - s.y[b]) })
	s = s.pick(order)
	clear(s.x[5])
	for _, row := range []int{10, 11, 12, 79_999} {
		s.x[5][row] = 1
	}
	r := converge(t, s.table(t), train.Options{})
	_, steepest := byHand(s, r)
	assert.Less(t, steepest, 1e-6)
	assert.Less(t, r.Evaluations, 25)
}

func TestSmoothGapBoundNeverUnderstates(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for seed := range uint64(150) {
		loss := smoothLosses[rng.IntN(len(smoothLosses))]
		s := newStudy(seed, 80+rng.IntN(200), 1+rng.IntN(6), rng.IntN(2)*2, loss)
		opts := train.Options{Loss: loss, L2: train.Fixed([]float64{0, 1e-4, 0.1}[rng.IntN(3)]), Tol: 1e-12}
		best, _ := byHand(s, converge(t, s.table(t), opts))

		opts.Optimizer = []string{"auto", "gd", "backtracking", "lbfgs"}[rng.IntN(4)]
		opts.Tol, opts.MaxIter = math.Pow(10, -1-5*rng.Float64()), 1+rng.IntN(40)
		early, _ := train.Fit(t.Context(), s.table(t), opts)
		require.NotNil(t, early)
		reached, _ := byHand(s, early)
		require.True(t, early.GapBound.Known(), "%+v", opts)
		assert.LessOrEqual(t, reached-best, float64(early.GapBound)+1e-13*math.Abs(best), "%+v", opts)
	}
}

// Each class lies in a place of its own, where the inputs spread differently.
func TestManyClassesTakeFewIterations(t *testing.T) {
	const classes, rows, columns = 120, 3000, 20
	rng := rand.New(rand.NewPCG(4, 4))
	s := study{x: make([][]float64, columns), y: make([]float64, rows)}
	for i := range s.y {
		s.y[i] = float64(i % classes)
		for j := range s.x {
			s.x[j] = append(s.x[j], math.Sin(s.y[i]*float64(j*j+1))+rng.NormFloat64())
		}
	}
	r := converge(t, s.table(t), train.Options{Loss: model.Softmax{}})
	objective, _ := byHand(s, r)
	assert.InEpsilon(t, objective, float64(r.Objective), 1e-10)
	assert.Less(t, float64(r.GapBound), 1.1e-9*objective)
	assert.Less(t, r.Iterations, 35)
}

func TestFarMoreInputsThanRowsTakeFewPasses(t *testing.T) {
	s := newStudy(5, 40, 6000, 0, model.Logistic{})
	r := converge(t, s.table(t), train.Options{})
	_, steepest := byHand(s, r)
	assert.Less(t, steepest, 1e-6)
	assert.Less(t, r.Evaluations, 50)
}

// The rough Hessian knows nothing of these correlations, so the whole one must take over.
func TestCollinearWideTableStillConvergesQuickly(t *testing.T) {
	s := newStudy(7, 500, 900, 0, model.Poisson{})
	for j := 1; j < len(s.x); j++ {
		for i, x := range s.x[j] {
			s.x[j][i] = s.x[j-1][i] + x/math.Pow(10, float64(j%5-2))
		}
	}
	r := converge(t, s.table(t), train.Options{Model: "poisson"})
	_, steepest := byHand(s, r)
	assert.Less(t, steepest, 1e-5)
	assert.Less(t, r.Iterations, 320)
}
