package train_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// rationalFit solves the normal equations without rounding. The intercept comes first.
func rationalFit(s study) []float64 {
	n := len(s.x) + 1
	cell := func(j, i int) *big.Rat {
		switch j {
		case 0:
			return big.NewRat(1, 1)
		case n:
			return new(big.Rat).SetFloat64(s.y[i])
		}
		return new(big.Rat).SetFloat64(s.x[j-1][i])
	}
	system := make([][]big.Rat, n)
	for a := range system {
		system[a] = make([]big.Rat, n+1)
		for b := range system[a] {
			for i := range s.y {
				system[a][b].Add(&system[a][b], new(big.Rat).Mul(cell(a, i), cell(b, i)))
			}
		}
	}
	solution := make([]float64, n)
	for pivot := range n {
		for a := range n {
			factor := new(big.Rat).Quo(&system[a][pivot], &system[pivot][pivot])
			for b := 0; b <= n && a != pivot; b++ {
				system[a][b].Sub(&system[a][b], new(big.Rat).Mul(factor, &system[pivot][b]))
			}
		}
	}
	for a := range solution {
		solution[a], _ = new(big.Rat).Quo(&system[a][n], &system[a][a]).Float64()
	}
	return solution
}

func polynomial(rows, degree int, from, to, noise float64) study {
	s := study{x: make([][]float64, degree)}
	for i := range rows {
		x, power, y := from+(to-from)*float64(i%83)/82, 1.0, 1+noise*math.Sin(float64(i*i))
		for j := range s.x {
			power *= x
			s.x[j], y = append(s.x[j], power), y+power
		}
		s.y = append(s.y, y)
	}
	return s
}

func TestLeastSquaresKeepsItsDigits(t *testing.T) {
	for name, c := range map[string]struct {
		study
		within float64
	}{
		"ordinary":              {newStudy(1, 200, 6, 0, model.Squared{}), 1e-14},
		"an exact fit":          {polynomial(83, 5, 0, 82, 0), 1e-13},
		"huge residuals":        {polynomial(83, 5, 0, 20, 1e7), 1e-13},
		"many tiles":            {polynomial(9000, 4, 0, 20, 1e7), 1e-13},
		"past the Gram matrix":  {polynomial(83, 10, -9, -3, 1e4), 1e-10},
		"a distant, short span": {polynomial(83, 2, 1e6, 1e6+50, 1), 1e-10},
	} {
		t.Run(name, func(t *testing.T) {
			r := converge(t, c.table(t), train.Options{})
			assert.InEpsilonSlice(t, rationalFit(c.study), r.Model.Parameters(), c.within)
			assert.NotContains(t, fmt.Sprint(r.Notes), "left at 0")
		})
	}
}

func TestDescentReachesTheClosedForm(t *testing.T) {
	s := newStudy(2, 300, 4, 0, model.Squared{})
	want := rationalFit(s)
	for _, optimizer := range []string{"gd", "backtracking", "lbfgs", "exact"} {
		assert.InEpsilonSlice(t, want, converge(t, s.table(t), train.Options{Optimizer: optimizer}).Model.Parameters(), 1e-4, optimizer)
	}
}

func TestToleranceIsFreeOfTheTargetsScale(t *testing.T) {
	s := newStudy(3, 100, 3, 0, model.Squared{})
	for _, optimizer := range []string{"auto", "gd", "backtracking", "nesterov", "lbfgs", "newton", "cd"} {
		plain := converge(t, s.table(t), train.Options{Optimizer: optimizer})
		for _, scale := range []float64{1e-15, 1000, 1e15} {
			scaled := s.clone()
			for i := range scaled.y {
				scaled.y[i] *= scale
			}
			assert.Equal(t, plain.Iterations, converge(t, scaled.table(t), train.Options{Optimizer: optimizer}).Iterations, "%s × %g", optimizer, scale)
		}
	}
}

func TestNewtonSolvesAQuadraticInOneStep(t *testing.T) {
	assert.Equal(t, 1, converge(t, newStudy(3, 100, 5, 3, model.Squared{}).table(t), train.Options{Optimizer: "newton"}).Iterations)
}

// One standardized column and the intercept make XᵀX the identity, so β is the loss's greatest
// curvature plus l2.
func TestGradientDescentStepsByTheGlobalSmoothness(t *testing.T) {
	for loss, most := range map[model.Loss]float64{model.Logistic{}: 0.25, model.Softmax{}: 0.5, model.Huber{Delta: 1}: 1} {
		var last train.Progress
		converge(t, newStudy(3, 100, 1, 0, loss).table(t), train.Options{Loss: loss, L2: train.Fixed(0.1), Optimizer: "gd", Observer: func(p train.Progress) error {
			if beta := most + 0.1; p.Iteration > 0 {
				assert.InEpsilon(t, 1/beta, p.Step, 1e-8)
				assert.LessOrEqual(t, p.F, last.F-last.GradientNorm*last.GradientNorm/(2*beta)+1e-13)
			}
			last = p
			return nil
		}})
	}
}

func TestATargetFarFromZeroConverges(t *testing.T) {
	s := newStudy(4, 500, 3, 0, model.Squared{})
	for i := range s.y {
		s.y[i] += 1e13
	}
	for _, optimizer := range []string{"auto", "lbfgs"} {
		got := converge(t, s.table(t), train.Options{Optimizer: optimizer}).Model.Parameters()
		assert.InEpsilonSlice(t, rationalFit(s), got, 1e-2, optimizer)
	}
}

func TestDependentColumnsAreNamed(t *testing.T) {
	for _, loss := range smoothLosses {
		s := newStudy(5, 400, 3, 0, loss)
		opts := train.Options{Loss: loss, L2: train.Fixed(0)}
		without := converge(t, s.table(t), opts)
		s.x = append(s.x, make([]float64, len(s.y)))
		for i := range s.y {
			s.x[3][i] = 0.3*s.x[0][i] - 0.07*s.x[2][i]
		}
		with := converge(t, s.table(t), opts)
		assert.InEpsilon(t, float64(without.Objective), float64(with.Objective), 1e-10)
		require.Len(t, with.Notes, 1, loss.Traits().Name)
		assert.Contains(t, with.Notes[0], `"x0", "x2" and "x3" are linearly dependent`)
		assert.True(t, with.GapBound.Known(), loss.Traits().Name)
	}
}

// Binary fractions cannot hold milliseconds, so the end differs from the sum in its last digit.
func TestTimestampsAreDependentInSpiteOfTheirRounding(t *testing.T) {
	for _, loss := range smoothLosses {
		s := newStudy(5, 400, 3, 0, loss)
		for i := range s.y {
			s.x[1][i] = 1.7e9 + math.Round(1e6*s.x[1][i])/1e3
		}
		opts := train.Options{Loss: loss, L2: train.Fixed(0)}
		without := converge(t, s.table(t), opts)
		s.x = append(s.x, floats.AddTo(make([]float64, len(s.y)), s.x[1], s.x[2]))
		with := converge(t, s.table(t), opts)
		assert.InEpsilon(t, float64(without.Objective), float64(with.Objective), 1e-10)
		assert.Zero(t, with.Model.Layers[0].Weights[3][0])
		assert.Contains(t, strings.Join(with.Notes, " "), `"x1", "x2" and "x3" are linearly dependent`)
	}
}

func TestAColumnThatVariesOnlyByRoundingHasNoEffect(t *testing.T) {
	s := newStudy(5, 300, 2, 0, model.Squared{})
	want := converge(t, s.table(t), train.Options{})
	s.x = append(s.x, slices.Repeat([]float64{1, 0.9999999999999999, 1.0000000000000002}, 100))
	assert.Equal(t, []string{"x2"}, converge(t, s.table(t), train.Options{}).Ignored)
	for _, l2 := range []float64{0, 1e-12} {
		r := converge(t, s.table(t), train.Options{Features: []string{"x0", "x1", "x2"}, L2: train.Fixed(l2)})
		assert.InEpsilon(t, float64(want.Objective), float64(r.Objective), 1e-9)
		assert.InDelta(t, 0, r.Model.Layers[0].Weights[2][0], 1e-3)
	}
}

// Bounds leave no column to hold at zero, so the coefficients can grow until the saved model is mostly rounding.
func TestAGapCoversTheRoundingOfTheSavedModel(t *testing.T) {
	for seed := range uint64(6) {
		s := newStudy(seed, 60, 3, 0, model.Logistic{})
		for i := range s.y {
			s.x[1][i] += 1e5
		}
		s.x = append(s.x, floats.AddTo(make([]float64, len(s.y)), s.x[1], s.x[2]))
		r, _ := train.Fit(t.Context(), s.table(t), train.Options{L2: train.Fixed(0), Constraints: []string{"x0>=-1000"}})
		require.NotNil(t, r)
		if r.Status == train.Converged {
			assert.InDelta(t, float64(r.Objective), float64(r.Metrics.Train.LogLoss), 1e-3, "seed %d", seed)
		}
	}
}

// The slope of a line has the error √(s²/Σ(x−x̄)²), and Student's t with 2 degrees of freedom
// has P(|T| > t) = 1 − t/√(2+t²).
func TestStandardErrorsOfALine(t *testing.T) {
	r := converge(t, fromCSV(t, "x,y\n1,3\n2,5\n3,8\n4,9\n"), train.Options{})
	const variance, slope, critical = 0.7 / 2, 2.1, 4.302652729749464
	se := math.Sqrt(variance / 5)
	assert.InEpsilon(t, se, first(r.StandardErrors, "x"), 1e-12)
	assert.InEpsilon(t, math.Sqrt(variance*(0.25+2.5*2.5/5)), first(r.StandardErrors, train.InterceptName), 1e-12)
	assert.InEpsilon(t, 1-slope/se/math.Sqrt(2+slope*slope/(se*se)), first(r.PValues, "x"), 1e-10)
	assert.InEpsilon(t, slope+critical*se, first(r.IntervalHigh, "x"), 1e-10)
}

// A log odds ratio has the variance Σ 1/cell, and a log rate ratio Σ 1/count.
func TestStandardErrorsOfTwoGroups(t *testing.T) {
	text := "g,y\n"
	for cell, n := range map[string]int{"a,0": 12, "a,1": 5, "b,0": 7, "b,1": 20} {
		text += strings.Repeat(cell+"\n", n)
	}
	for name, variance := range map[string]float64{"logistic": 1./12 + 1./5 + 1./7 + 1./20, "poisson": 1./5 + 1./20} {
		r := converge(t, fromCSV(t, text), train.Options{Model: name, L2: train.Fixed(0)})
		assert.InEpsilon(t, math.Sqrt(variance), first(r.StandardErrors, "g=b"), 1e-6, name)
		assert.Nil(t, converge(t, fromCSV(t, text), train.Options{Model: name}).StandardErrors, "a penalised fit has none")
	}
}

func TestNoOptimumNamesItsCause(t *testing.T) {
	for _, loss := range []model.Loss{model.Logistic{}, model.Softmax{}, model.Poisson{}} {
		for _, shape := range [][2]int{{300, 4}, {60_000, 4}, {60_000, 2100}} {
			for _, optimizer := range []string{"auto", "lbfgs"} {
				if shape[1] > 100 && (optimizer != "auto" || loss.Traits().Coupled) {
					continue
				}
				t.Run(fmt.Sprint(loss.Traits().Name, shape, optimizer), func(t *testing.T) {
					s := newStudy(6, shape[0], 2, shape[1], loss)
					for _, row := range []int{5, 6, 7} {
						s.group[row], s.y[row] = "rare", 0
					}
					r, err := train.Fit(t.Context(), s.table(t), train.Options{Loss: loss, L2: train.Fixed(0), Optimizer: optimizer})
					require.Error(t, err)
					assert.Equal(t, train.NoOptimum, r.Status)
					assert.Contains(t, r.Reason, `"group=rare"`)
					assert.NotContains(t, r.Reason, `"x0"`)
					assert.Contains(t, r.Reason, "--l2")
					assert.False(t, r.GapBound.Known())
				})
			}
		}
	}
}

func TestSeparationIsToldFromNearMisses(t *testing.T) {
	for text, want := range map[string]train.Status{
		"x,y\n1,0\n2,0\n3,1\n4,1\n":                         train.NoOptimum,
		"x,y\n1,0\n2,0\n2,1\n4,1\n":                         train.NoOptimum,
		"a,b,y\n0,3,1\n3,0,1\n1,1,0\n2,0,0\n0,2,0\n2,2,1\n": train.NoOptimum,
		"x,y\n1,0\n2.0001,0\n2,1\n4,1\n":                    train.Converged,
		"x,y\n1,0\n2,1\n3,0\n4,1\n1e8,1\n":                  train.Converged,
	} {
		r, _ := train.Fit(t.Context(), fromCSV(t, text), train.Options{L2: train.Fixed(0)})
		assert.Equal(t, want, r.Status, text+r.Reason)
	}
}

func TestAnExactFitHasExactZeros(t *testing.T) {
	for _, text := range []string{"x,z,y\n1,5,3\n2,1,5\n3,4,7\n4,4,9\n5,2,11\n", "x,z,y\n1,3,7\n2,1,7\n4,5,7\n7,2,7\n"} {
		assert.Zero(t, first(converge(t, fromCSV(t, text), train.Options{}).Coefficients, "z"))
	}
	r := converge(t, fromCSV(t, "x,y\n1,2\n2,5\n3,6\n"), train.Options{L2: train.Fixed(1e30)})
	assert.InEpsilon(t, 2e-30, first(r.Coefficients, "x"), 1e-9)
}
