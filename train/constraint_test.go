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

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// excesses says by how much coefficients break each constraint of the random menu.
var excesses = map[string]func(w []float64) float64{
	"all>=0":       func(w []float64) float64 { return -slices.Min(w) * 1e300 },
	"-0.3<=all<=2": func(w []float64) float64 { return max(-0.3-slices.Min(w), slices.Max(w)-2) * 1e300 },
	"x1<=0.01":     func(w []float64) float64 { return (w[1] - 0.01) * 1e300 },
	"l2<=0.7":      func(w []float64) float64 { return floats.Norm(w, 2) - 0.7 },
	"l1<=0.9":      func(w []float64) float64 { return floats.Norm(w, 1) - 0.9 },
	"sum<=0.2":     func(w []float64) float64 { return floats.Sum(w) - 0.2 },
	"x0+x1+x2=0.3": func(w []float64) float64 { return math.Abs(w[0] + w[1] + w[2] - 0.3) },
	"2*x0-x2<=0":   func(w []float64) float64 { return 2*w[0] - w[2] },
	"x1>=x2":       func(w []float64) float64 { return w[2] - w[1] },
	"x0+x2<=0.3":   func(w []float64) float64 { return w[0] + w[2] - 0.3 },
}

func TestConstraintsHoldAndAreProvenInAnyUnits(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 3))
		loss := []model.Loss{model.Squared{}, model.Logistic{}, model.Squared{}, model.Huber{Delta: 5}, model.Poisson{}, model.Huber{Delta: 0.1}, model.SquaredHinge{}}[seed%7]
		s := newStudy(seed, 200+rng.IntN(100), 3+rng.IntN(8), 4*rng.IntN(2), loss)
		for j := 3 * int(seed%2); j < len(s.x); j++ {
			power := rng.IntN(11) - 10
			if j >= 3 && loss != (model.Poisson{}) { // a coefficient forced on a huge column would overflow exp
				power += 5
			}
			floats.Scale(math.Pow(10, float64(power)), s.x[j])
		}
		opts := train.Options{
			Loss: loss, L1: train.Fixed(0.01 * float64(rng.IntN(2))), L2: train.Fixed(0.01 * float64(rng.IntN(2))),
			Constraints: randomConstraints(rng, false),
		}
		label := fmt.Sprint("seed ", seed, " ", opts.Constraints)
		r, err := train.Fit(t.Context(), s.table(t), opts)
		if contradict := slices.Contains(opts.Constraints, "all>=0") && slices.Contains(opts.Constraints, "sum<=0.2") && slices.Contains(opts.Constraints, "x0+x1+x2=0.3"); contradict {
			assert.Equal(t, train.Infeasible, r.Status, label)
			continue
		}
		if !assert.NoError(t, err, label) {
			continue
		}
		assert.Less(t, float64(r.GapBound), 1e-9*math.Abs(float64(r.Objective)), label)
		w := slopesOf(r)
		for _, c := range opts.Constraints {
			assert.LessOrEqual(t, excesses[c](w), 1e-13*(1+floats.Norm(w, 1)), "%s: %s", label, c)
		}
	}
}

func TestOptimizersAgreeUnderConstraints(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 4))
		loss := smoothLosses[seed%5]
		s := newStudy(seed, 120, 4, 0, loss)
		opts := train.Options{Loss: loss, L1: train.Fixed(0.01 * float64(rng.IntN(2))), L2: train.Fixed(0.05), Constraints: randomConstraints(rng, loss.Traits().Coupled)}
		want, _ := train.Fit(t.Context(), s.table(t), opts)
		if want.Status == train.Infeasible {
			continue
		}
		for _, opts.Optimizer = range []string{"cd", "backtracking", "nesterov"} {
			t.Run(fmt.Sprint(seed, opts.Optimizer, opts.Constraints), func(t *testing.T) {
				r := converge(t, s.table(t), opts)
				assert.InEpsilon(t, float64(want.Objective), float64(r.Objective), 2e-9)
				assert.Less(t, float64(r.GradientNorm), 1e-2)
			})
		}
	}
}

func TestABallIsThePenaltyOfTheSameNorm(t *testing.T) {
	for _, shape := range [][2]int{{100, 6}, {40, 400}} {
		table := newStudy(2, shape[0], shape[1], 0, model.Squared{}).table(t)
		for norm, opts := range map[float64]train.Options{1: {L1: train.Fixed(3)}, 2: {L2: train.Fixed(3)}} {
			opts.NoStandardize = true
			want := slopesOf(converge(t, table, opts))
			ball := train.Options{L2: train.Fixed(0), Constraints: []string{fmt.Sprintf("l%g<=%v", norm, floats.Norm(want, norm))}}
			assert.InDeltaSlice(t, want, slopesOf(converge(t, table, ball)), 1e-6*floats.Norm(want, 2))
		}
	}
}

func TestBoundsAreMetExactly(t *testing.T) {
	table := newStudy(1, 100, 3, 3, model.Squared{}).table(t)
	for _, optimizer := range []string{"auto", "gd", "lbfgs"} {
		r := converge(t, table, train.Options{Optimizer: optimizer, Constraints: []string{"X0<=0.1", "2*x1=1.4", "`group=g1`>=77.7"}})
		assert.Equal(t, []float64{0.1, 0.7, 77.7}, []float64{first(r.Coefficients, "x0"), first(r.Coefficients, "x1"), first(r.Coefficients, "group=g1")})
		assert.Nil(t, r.StandardErrors)
	}
}

func TestContradictionsAreInfeasible(t *testing.T) {
	table := newStudy(1, 100, 3, 0, model.Squared{}).table(t)
	for _, constraints := range [][]string{
		{"x0>=1", "x0<=0"}, {"all>=1", "sum<=2"}, {"x0>=2", "l2<=1"}, {"sum=3", "l1<=2.9"}, {"sum=3", "l2<=1.7"}, {"l1<=-1"}, {"x0-x0>=1"},
	} {
		for _, opts := range []train.Options{{}, {Optimizer: "gd"}, {L1: train.Tuned()}} {
			opts.Constraints = constraints
			r, err := train.Fit(t.Context(), table, opts)
			require.Error(t, err)
			assert.Equal(t, train.Infeasible, r.Status, constraints)
			assert.Empty(t, r.Coefficients)
		}
	}
	for _, constraints := range [][]string{{"sum=3", "l2<=1.74"}, {"l2<=0"}, {"sum=1", "2*sum=2", "all>=0", "l1<=1"}, {"x0>=1", "l2<=1"}} {
		t.Run(fmt.Sprint(constraints), func(t *testing.T) { converge(t, table, train.Options{Constraints: constraints}) })
	}
}

func TestSeparationMustRespectTheConstraints(t *testing.T) {
	table := fromCSV(t, "a,b,y\n1,3,0\n2,1,0\n3,4,0\n4,1,1\n5,5,1\n6,2,1\n")
	for constraint, want := range map[string]train.Status{"all>=0": train.NoOptimum, "a-b>=0": train.NoOptimum, "a<=1": train.Converged, "l2<=5": train.Converged} {
		r, _ := train.Fit(t.Context(), table, train.Options{L2: train.Fixed(0), Constraints: []string{constraint}})
		assert.Equal(t, want, r.Status, constraint)
	}
}

func TestABadConstraintNamesItsPlace(t *testing.T) {
	table := newStudy(1, 50, 2, 3, model.Squared{}).table(t)
	for constraint, want := range map[string]string{
		"x0<1":          "at character 3: expected <=, >= or =",
		"x0+":           "at the end: expected a number or a coefficient's name",
		"x0*x1<=1":      "at character 4: a constraint is linear",
		"x0 + nope<=1":  `at character 6: there is no coefficient "nope"`,
		"group>=0":      "`group=g2`",
		"`group=g0`>=0": "baseline",
		"l2>=1":         "only be limited from above",
		"all+x0<=1":     "can only be compared with a number",
		"1<=2":          "compares two numbers",
		"x0<=1e999":     "too large",
		"intercept>=0":  "the intercept cannot be constrained",
	} {
		_, err := train.Fit(t.Context(), table, train.Options{Constraints: []string{constraint}, Holdout: 0.2})
		assert.ErrorIs(t, err, train.ErrOptions, constraint)
		assert.ErrorContains(t, err, want)
	}
}

// With its one slope held at a bound, a Poisson fit's intercept is ln Σy − ln Σexp(slope·x).
func TestAConstraintMayForceHugeCountsOnTheStart(t *testing.T) {
	x, y := make([]float64, 200), make([]float64, 200)
	for i := range x {
		x[i], y[i] = 25*float64(i), float64(i%7)
	}
	table, err := datasets.FromColumns(datasets.Numbers("x", x), datasets.Numbers("y", y))
	require.NoError(t, err)
	for _, slope := range []float64{0.02, 0.2, 1, 1000} {
		for _, l2 := range []train.Strength{{}, train.Fixed(0)} {
			r := converge(t, table, train.Options{Model: "poisson", L2: l2, Constraints: []string{fmt.Sprint("x>=", slope)}})
			want := math.Log(floats.Sum(y)) - floats.LogSumExp(floats.ScaleTo(make([]float64, len(x)), slope, x))
			assert.InDelta(t, want, first(r.Coefficients, train.InterceptName), 1e-6*slope*5000)
			assert.Less(t, r.Iterations, 20)
		}
	}
	for remedy, opts := range map[string]train.Options{"allow an intercept": {NoIntercept: true}, "Options.Optimizer auto": {Optimizer: "sgd"}} {
		opts.Model, opts.Constraints = "poisson", []string{"x>=1"}
		_, err = train.Fit(t.Context(), table, opts)
		assert.ErrorContains(t, err, remedy)
	}
	_, err = train.Fit(t.Context(), fromCSV(t, "x,days,y\n1,20,0\n2,900,3\n4,30,1\n"), train.Options{Model: "poisson", Offset: "days"})
	assert.ErrorContains(t, err, `d.csv:3: column "days": the offset 900`)
}

func TestEachClassOfAnSVMMeetsASum(t *testing.T) {
	table := newStudy(1, 90, 4, 0, model.Softmax{}).table(t)
	r := converge(t, table, train.Options{Loss: model.Hinge{}, Constraints: []string{"all>=0", "sum=0.5"}})
	weights := r.Model.Layers[0].Weights
	require.Greater(t, len(weights[0]), 2)
	for class := range weights[0] {
		sum := 0.0
		for _, row := range weights {
			sum += row[class]
		}
		assert.InDelta(t, 0.5, sum, 1e-9)
	}
}
