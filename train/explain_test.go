package train_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/predict/specimen"
	"github.com/descent/descent/train"
)

func effectsOf(t *testing.T, m *model.Model, table *datasets.Table) (*train.Effects, map[string][]float64) {
	explainer, err := train.NewExplainer(m)
	require.NoError(t, err)
	e, err := explainer.Explain(t.Context(), table)
	require.NoError(t, err)
	byName := map[string][]float64{}
	for j, name := range explainer.Columns {
		byName[name] = e.ByColumn[j]
	}
	return e, byName
}

func TestEffectsAddUpToTheScoreOfEveryModel(t *testing.T) {
	for _, s := range specimen.All() {
		e, byName := effectsOf(t, s.Model, s.Table(t))
		for row, score := range e.Score {
			sum := e.Base[row]
			for _, effects := range byName {
				sum += effects[row]
			}
			require.InDelta(t, score, sum, 1e-9*(1+math.Abs(score)), s.Name)
			if classes := len(s.Model.Classes); classes == 0 || classes == 2 && e.Probabilities(row) != nil {
				z := []float64{score}
				s.Model.Loss.Predict(family.Row(z))
				s.Model.Transform.Invert(z)
				require.InDelta(t, cmp.Or(e.PositiveProbability(row), e.Values[row]), z[0], 1e-9*(1+math.Abs(z[0])), s.Name)
			}
		}
	}
}

func TestExplainingARowDoesNotRebuildTheCurves(t *testing.T) {
	table := newStudy(1, 300, 1, 0, model.Squared{}).table(t)
	row, err := datasets.FromColumns(datasets.Numbers("x0", []float64{0.5}))
	require.NoError(t, err)
	allocations := func(formula string) float64 {
		explainer, err := train.NewExplainer(converge(t, table, train.Options{Formula: formula}).Model)
		require.NoError(t, err)
		return testing.AllocsPerRun(100, func() { explainer.Explain(t.Context(), row) })
	}
	assert.Less(t, allocations("y ~ s(x0, k=100)"), 2*allocations("y ~ s(x0, k=5)"))
}

func meanOf(values []float64) (mean float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	return mean
}

func TestALinearModelsEffectsAreItsTermsAboutTheirMeans(t *testing.T) {
	s := newStudy(1, 300, 3, 3, model.Squared{})
	r := converge(t, s.table(t), train.Options{Formula: "y ~ x0 + group + x1:x2"})
	e, effects := effectsOf(t, r.Model, s.table(t))
	products := make([]float64, len(s.y))
	for i := range products {
		products[i] = s.x[1][i] * s.x[2][i]
	}
	for i := range s.y {
		assert.InDelta(t, meanOf(s.y), e.Base[i], 1e-9)
		assert.InDelta(t, first(r.Coefficients, "x0")*(s.x[0][i]-meanOf(s.x[0])), effects["x0"][i], 1e-9)
		assert.InDelta(t, first(r.Coefficients, "x1:x2")*(products[i]-meanOf(products))/2, effects["x2"][i], 1e-9)
	}
	assert.InDelta(t, 0, meanOf(effects["group"]), 1e-9)
	s.group[0] = "new"
	_, effects = effectsOf(t, r.Model, s.table(t))
	assert.InDelta(t, 0, effects["group"][0], 1e-9)
}

func TestACurvesEffectsAreAboutItsMean(t *testing.T) {
	s := newStudy(1, 300, 3, 3, model.Squared{})
	for i, x := range s.x[0] {
		s.x[0][i] = math.Exp(x) // most rows then lie at one end of the curve
	}
	e, effects := effectsOf(t, converge(t, s.table(t), train.Options{Formula: "y ~ s(x0) + s(x1)"}).Model, s.table(t))
	assert.InDelta(t, meanOf(s.y), e.Base[0], 1e-6)
	assert.InDelta(t, 0, meanOf(effects["x0"]), 1e-6)
}

// Integrated gradients are checked against differences of predictions along the same path.
func TestANetworksEffectsAreItsIntegratedGradients(t *testing.T) {
	s := newStudy(1, 300, 3, 0, model.Squared{})
	m := fitted(t, s.table(t), train.Options{Hidden: []int{6, 5}, Activation: model.SiLU, Optimizer: "adam", Epochs: 30}).Model
	_, effects := effectsOf(t, m, s.table(t))
	predictor, err := m.Predictor()
	require.NoError(t, err)
	const steps = 1000
	for row := range 5 {
		for j := range s.x {
			at := func(share, more float64) float64 {
				var cells []model.Cell
				for k, x := range s.x {
					along := share
					if k == j {
						along += more
					}
					cells = append(cells, model.Number(meanOf(x)+along*(x[row]-meanOf(x))))
				}
				answer, err := predictor.Predict(cells...)
				require.NoError(t, err)
				return answer.Value
			}
			want := 0.0
			for step := range steps {
				want += at((float64(step)+0.5)/steps, 0.5/steps) - at((float64(step)+0.5)/steps, -0.5/steps)
			}
			assert.InDelta(t, want, effects[fmt.Sprint("x", j)][row], 0.01)
		}
	}
}

// Shuffling a column that adds f raises half the squared error by the variance of f.
func TestImportancesAndCurvesOfAKnownModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	s, sparse := study{x: make([][]float64, 3)}, []datasets.SparseRow{}
	for i := range 3000 {
		a, b, c := rng.NormFloat64(), rng.NormFloat64(), float64(i%2)
		s.x[0], s.x[1], s.x[2] = append(s.x[0], a), append(s.x[1], b), append(s.x[2], rng.NormFloat64())
		s.group, s.y = append(s.group, fmt.Sprint("g", c)), append(s.y, 3*a+b*b+2*c+rng.NormFloat64()/10)
		sparse = append(sparse, datasets.SparseRow{Label: 3*a + 2*c, Index: []int{4, 9}[:1+i%2], Value: []float64{a, c}[:1+i%2]})
	}
	variance := func(x []float64, power float64) float64 {
		var once, twice []float64
		for _, v := range x {
			once, twice = append(once, math.Pow(v, power)), append(twice, math.Pow(v, 2*power))
		}
		return meanOf(twice) - meanOf(once)*meanOf(once)
	}
	r := converge(t, s.table(t), train.Options{Formula: "y ~ x0 + poly(x1, 2) + x2 + group", CV: 3, Report: true})
	explained, err := r.Explain(t.Context(), s.table(t))
	require.NoError(t, err)
	for _, e := range []*train.Explanation{explained, r.Explanation} {
		assert.Equal(t, []string{"x0", "x1", "group", "x2"}, e.Ranked())
		for name, want := range map[string]float64{"x0": 9 * variance(s.x[0], 1), "x1": variance(s.x[1], 2), "group": 1, "x2": 0} {
			assert.InDelta(t, want, float64(e.Importance[name]), 0.001+want/30, name)
		}
		bowl, levels := e.Curves["x1"], e.Curves["group"]
		for k, b := range bowl.Values {
			assert.InDelta(t, b*b-bowl.Values[0]*bowl.Values[0], float64(bowl.Predictions[0][k]-bowl.Predictions[0][0]), 0.05)
		}
		assert.Equal(t, []string{"g0", "g1"}, levels.Levels)
		assert.InDelta(t, 2, float64(levels.Predictions[0][1]-levels.Predictions[0][0]), 0.02)
	}

	table, err := datasets.FromSparse(sparse)
	require.NoError(t, err)
	explained, err = converge(t, table, train.Options{L2: train.Fixed(0)}).Explain(t.Context(), table)
	require.NoError(t, err)
	assert.InEpsilonSlice(t, []float64{9, 1}, []float64{float64(explained.Importance["4"]), float64(explained.Importance["9"])}, 0.1)
}

// Only the terms that read a column are computed again as it changes.
func TestACurveIsTheMeanPredictionOfAModelWithInteractions(t *testing.T) {
	table := fromCSV(t, curvesFile(300, coin))
	r := converge(t, table, train.Options{Formula: "y ~ s(a) + a:g + b*g + c + offset(a/2)"})
	e, err := r.Explain(t.Context(), table)
	require.NoError(t, err)
	curve := e.Curves["a"]
	require.NotEmpty(t, curve.Values)
	for k, a := range curve.Values {
		lines := strings.Split(strings.TrimSpace(curvesFile(300, coin)), "\n")
		for i, line := range lines[1:] {
			lines[1+i] = fmt.Sprint(a, line[strings.Index(line, ","):])
		}
		p, mean := predicted(t, r.Model, fromCSV(t, strings.Join(lines, "\n"))), 0.0
		for i := range p.Values {
			mean += p.PositiveProbability(i) / 300
		}
		assert.InDelta(t, mean, float64(curve.Predictions[0][k]), 1e-12)
	}
}
