package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// A row that is far on its own side has no loss, so the optimum is that of a merely large cell.
func TestOneHugeSparseCellHidesNothing(t *testing.T) {
	objective := func(cell float64) float64 {
		rng := rand.New(rand.NewPCG(1, 2))
		text := fmt.Sprintf("1 1:%v\n", cell)
		for range 300 {
			x := rng.NormFloat64()
			text += fmt.Sprintf("%v 1:%v %d:1\n", math.Copysign(1, 2*x+rng.NormFloat64()), x, 2+rng.IntN(40))
		}
		table, err := datasets.ReadFrom(t.Context(), strings.NewReader(text), "d.svm", datasets.Options{})
		require.NoError(t, err)
		return float64(converge(t, table, train.Options{}).Objective)
	}
	for _, cell := range []float64{9999999, 1e12} {
		assert.InEpsilon(t, objective(50), objective(cell), 1e-9)
	}
}

func TestDefaultHuberIgnoresTheSizeOfAnOutlier(t *testing.T) {
	s := newStudy(2, 200, 2, 0, model.Huber{})
	slope := func(outlier float64) float64 {
		s.y[3] = outlier
		return first(converge(t, s.table(t), train.Options{Loss: model.Huber{}}).Coefficients, "x0")
	}
	for _, outlier := range []float64{1e8, 1e14} {
		assert.InEpsilon(t, slope(1000), slope(outlier), 0.01)
	}
}

func TestMedianRegressionFindsTheMedianOfEachOfThousandsOfLevels(t *testing.T) {
	const levels, each = 5000, 5
	rng := rand.New(rand.NewPCG(3, 4))
	var s study
	for i := range levels * each {
		s.group, s.y = append(s.group, fmt.Sprint("g", i/each)), append(s.y, float64(i/each%7)+rng.NormFloat64())
	}
	table := s.table(t)
	r := converge(t, table, train.Options{Loss: model.Quantile{Q: 0.5}, Features: []string{"group"}, L2: train.Fixed(0)})
	predicted := answers(t, r.Model, table)
	for level := range levels {
		require.InDelta(t, slices.Sorted(slices.Values(s.y[level*each:][:each]))[each/2], predicted[level*each], 1e-6)
	}
}

// Only the ridge says how two copies of a column share their weight: equally.
func TestAVeryWeakRidgeKeepsItsDigits(t *testing.T) {
	for _, loss := range []model.Loss{model.Squared{}, model.Logistic{}, model.Poisson{}} {
		for _, shape := range [][2]int{{300, 5}, {60, 400}, {20_000, 30}} {
			s := newStudy(5, shape[0], shape[1], 0, loss)
			s.x[1] = slices.Clone(s.x[0])
			r := converge(t, s.table(t), train.Options{Loss: loss, L2: train.Fixed(1e-9)})
			assert.InEpsilon(t, first(r.Coefficients, "x0"), first(r.Coefficients, "x1"), 1e-5, "%T %v", loss, shape)
		}
	}
}

func TestTheOptimizerThatASummaryNamesCanBeAskedFor(t *testing.T) {
	for _, loss := range []model.Loss{model.Squared{}, model.Logistic{}, model.Softmax{}, model.Hinge{}, model.Quantile{Q: 0.3}} {
		for _, opts := range []train.Options{{}, {L1: train.Fixed(0.01)}, {Constraints: []string{"l2<=1"}}} {
			opts.Loss = loss
			table := newStudy(6, 300, 6, 3, loss).table(t)
			auto := converge(t, table, opts)
			opts.Optimizer = auto.Optimizer
			named := converge(t, table, opts)
			assert.Equal(t, auto.Optimizer, named.Optimizer)
			assert.Equal(t, auto.Coefficients, named.Coefficients)
		}
	}
}

// logCosh has its true curvature, which underflows for a residual of a few hundred.
type logCosh struct{ model.Squared }

func (logCosh) Traits() model.Traits {
	return model.Traits{Name: "log-cosh", Model: "linear", MaxCurvature: 1}
}

func (logCosh) Evaluate(value []float64, slope, z model.Scores, y []float64) {
	for i, score := range z.Row(0) {
		r := math.Abs(score - y[i])
		value[i], slope.Row(0)[i] = r+math.Log1p(math.Exp(-2*r))-math.Ln2, math.Tanh(score-y[i])
	}
}

func (logCosh) Curvature(d, z model.Scores, y []float64) {
	for i, score := range z.Row(0) {
		d.Row(0)[i] = math.Pow(math.Cosh(score-y[i]), -2)
	}
}

// At such a scale the loss is |r| − ln 2 for all but a few rows, so it is median regression's to within ln 2.
func TestALossWithoutCurvatureAtTheStartIsStillFitted(t *testing.T) {
	for _, scale := range []float64{1e2, 1e4, 1e6} {
		s := newStudy(8, 500, 3, 0, model.Squared{})
		floats.Scale(scale, s.y)
		s.y[0] *= 1000
		median := converge(t, s.table(t), train.Options{Loss: model.Quantile{Q: 0.5}})
		r := converge(t, s.table(t), train.Options{Loss: logCosh{}})
		assert.InDelta(t, 2*float64(median.Objective)-math.Ln2, float64(r.Objective), 0.01, "scale %v", scale)
	}
}

// doubled is twice the squared loss, and inherits its traits.
type doubled struct{ model.Squared }

func (d doubled) Evaluate(value []float64, slope, z model.Scores, y []float64) {
	d.Squared.Evaluate(value, slope, z, y)
	floats.Scale(2, value[:z.Cols])
	floats.Scale(2, slope.Row(0))
}

func (doubled) FenchelYoung(gap []float64, u, z model.Scores, y []float64) {
	for i, score := range z.Row(0) {
		gap[i] = math.Pow(score-y[i]-u.Row(0)[i]/2, 2)
	}
}

func (d doubled) Curvature(curvature, z model.Scores, y []float64) {
	d.Squared.Curvature(curvature, z, y)
	floats.Scale(2, curvature.Row(0))
}

func TestALossThatEmbedsSquaredKeepsItsOwnFormula(t *testing.T) {
	table := newStudy(9, 100, 2, 0, model.Squared{}).table(t)
	want := converge(t, table, train.Options{L2: train.Fixed(0.25)})
	got := converge(t, table, train.Options{Loss: doubled{}, L2: train.Fixed(0.5)})
	assert.InEpsilon(t, first(want.Coefficients, "x0"), first(got.Coefficients, "x0"), 1e-6)
}

// unnormalised is the logistic loss as a plain classifier, which fits each class against the rest.
type unnormalised struct{ model.Logistic }

func (unnormalised) Traits() model.Traits {
	return model.Traits{Name: "unnormalised", Model: "svm", Classifies: true, Asymptotic: true, MaxCurvature: 0.25}
}

func TestOneClassAgainstTheRestMayHaveNoOptimum(t *testing.T) {
	table := fromCSV(t, "x,y\n1,a\n2,b\n3,a\n4,b\n8,c\n9,c\n")
	r, err := train.Fit(t.Context(), table, train.Options{Loss: unnormalised{}, L2: train.Fixed(0)})
	require.NotNil(t, r, "%v", err)
	assert.Equal(t, train.NoOptimum, r.Status)
}
