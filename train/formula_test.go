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

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/predict"
	"github.com/descent/descent/terms"
	"github.com/descent/descent/train"
)

// curvesFile has uniform columns a, b and c, a category g, and a target that y draws.
func curvesFile(rows int, y func(rng *rand.Rand, a, b float64, g int) float64) string {
	rng := rand.New(rand.NewPCG(3, uint64(rows)))
	var text strings.Builder
	text.WriteString("a,b,c,g,y\n")
	for range rows {
		a, b, g := rng.Float64(), rng.Float64(), rng.IntN(3)
		fmt.Fprintf(&text, "%v,%v,%v,%c,%v\n", a, b, rng.Float64(), 'p'+g, y(rng, a, b, g))
	}
	return text.String()
}

func wave(a float64) float64 { return math.Sin(2 * math.Pi * a) }

func noisyWave(rng *rand.Rand, a, b float64, _ int) float64 {
	return wave(a) + 2*b + rng.NormFloat64()/4
}

func coin(rng *rand.Rand, a, b float64, _ int) float64 {
	if rng.Float64() < 1/(1+math.Exp(1-wave(a)-2*b)) {
		return 1
	}
	return 0
}

func column(t *testing.T, table *datasets.Table, name string) []float64 {
	j, err := table.Find(name)
	require.NoError(t, err)
	values, err := table.Numbers(j)
	require.NoError(t, err)
	return values
}

func TestAFormulaFindsAnExactLaw(t *testing.T) {
	table := fromCSV(t, curvesFile(200, func(_ *rand.Rand, a, b float64, g int) float64 {
		return b * math.Exp(1+2*math.Log(a)+float64(g)*b-a/(1+b))
	}))
	r := converge(t, table, train.Options{Formula: "log(y) ~ log(a) + g*b + I(a/(1+b)) + offset(log(b))", CV: 3})
	for name, want := range map[string]float64{train.InterceptName: 1, "log(a)": 2, "b": 0, "g=q": 0, "g=q:b": 1, "g=r:b": 2, "I(a/(1+b))": -1} {
		assert.InDelta(t, want, first(r.Coefficients, name), 1e-9, name)
	}
	assert.InEpsilonSlice(t, column(t, table, "y"), answers(t, r.Model, table), 1e-9)
	assert.InDelta(t, 0, float64(r.Metrics.CV.RMSE), 1e-8)
}

func TestMetricsOfATransformedTargetAreOnBothScales(t *testing.T) {
	table := fromCSV(t, curvesFile(300, func(rng *rand.Rand, a, _ float64, _ int) float64 { return 5*a + 9*rng.Float64() }))
	for name, f := range map[string]func(float64) float64{"log": math.Log, "log1p": math.Log1p, "sqrt": math.Sqrt} {
		r := converge(t, table, train.Options{Formula: name + "(y) ~ a", Test: table})
		var plain, transformed float64
		targets := column(t, table, "y")
		for i, p := range answers(t, r.Model, table) {
			plain, transformed = plain+math.Pow(p-targets[i], 2)/300, transformed+math.Pow(f(p)-f(targets[i]), 2)/300
		}
		assert.InEpsilon(t, math.Sqrt(plain), float64(r.Metrics.Test.RMSE), 1e-10, name)
		assert.InEpsilon(t, math.Sqrt(transformed), float64(r.Metrics.Test.Transformed.RMSE), 1e-10, name)
	}
}

func TestPolynomialsAreOrthonormal(t *testing.T) {
	table := fromCSV(t, curvesFile(500, noisyWave))
	r := converge(t, table, train.Options{Formula: "y ~ poly(a, 4)"})
	explained, squares := 0.0, 0.0
	for _, p := range answers(t, r.Model, table) {
		explained += math.Pow(p-r.Prior[0], 2)
	}
	for _, c := range r.Coefficients[1:] {
		squares += math.Pow(float64(c.Values[0]), 2)
	}
	assert.InEpsilon(t, explained, squares, 1e-9) // by Parseval's identity
}

func TestAValueOutsideADomainHasItsLine(t *testing.T) {
	table := fromCSV(t, "x,y\n1,2\n0,0\n2,5\n4,4\n")
	for _, formula := range []string{"y ~ log(x)", "y ~ I(1/x)", "y ~ s(sqrt(x - 1))", "y ~ cut(x, c(0, 2, 9))", "log(y) ~ x", "y ~ x + offset(log(x))"} {
		_, err := train.Fit(t.Context(), table, train.Options{Formula: formula})
		assert.ErrorContains(t, err, ":3: ", formula)
	}
}

func TestEachSmoothChoosesItsOwnSmoothness(t *testing.T) {
	counts := func(rng *rand.Rand, a, b float64, _ int) (count float64) {
		for left := math.Exp(wave(a)+2*b) - rng.ExpFloat64(); left > 0; left -= rng.ExpFloat64() {
			count++
		}
		return count
	}
	for loss, y := range map[model.Loss]func(*rand.Rand, float64, float64, int) float64{model.Squared{}: noisyWave, model.Logistic{}: coin, model.Poisson{}: counts} {
		r := converge(t, fromCSV(t, curvesFile(4000, y)), train.Options{Formula: "y ~ s(a) + s(b) + s(c)", Loss: loss})
		assert.Less(t, float64(r.GapBound), 1e-9)
		assert.Len(t, r.Coefficients, 1, "a basis is not listed")
		assert.Greater(t, float64(r.Smooths[0].EDF), 5.0, loss)
		assert.InDelta(t, 2, float64(r.Smooths[1].EDF), 1.5, loss)
		assert.Less(t, float64(r.Smooths[2].EDF), 3.0, loss)
		assert.InDelta(t, math.Sqrt(0.5), r.Smooths[0].Deviation, 0.1, loss)
	}
}

// A band is right on average along the curve, and over samples (Nychka 1988).
func TestBandsCoverTheTrueCurve(t *testing.T) {
	for _, y := range []func(*rand.Rand, float64, float64, int) float64{noisyWave, coin} {
		var covered, points float64
		for rows := 1000; rows < 1020; rows++ {
			table, mean := fromCSV(t, curvesFile(rows, y)), 0.0
			for _, a := range column(t, table, "a") {
				mean += wave(a) / float64(rows)
			}
			curve := converge(t, table, train.Options{Formula: "y ~ s(a) + b"}).Smooths[0].Curve
			for i, a := range curve.X {
				if points++; math.Abs(curve.Effect[0][i]-wave(a)+mean) < 1.96*curve.Error[0][i] {
					covered++
				}
			}
		}
		assert.InDelta(t, 0.95, covered/points, 0.04)
	}
}

func TestSmoothsByLevelCyclesAndSurfaces(t *testing.T) {
	for formula, truth := range map[string]func(a, b float64, g int) float64{
		"y ~ s(a, by=g)":       func(a, _ float64, g int) float64 { return float64(g) * (1 + wave(a)) },
		"y ~ s(a, by=b)":       func(a, b float64, _ int) float64 { return b * (1 + wave(a)) },
		"y ~ s(a, period=0.5)": func(a, _ float64, _ int) float64 { return wave(2 * a) },
		"y ~ 0 + s(a, b)":      func(a, b float64, _ int) float64 { return 3 + wave(a*b) },
	} {
		noisy := fromCSV(t, curvesFile(3000, func(rng *rand.Rand, a, b float64, g int) float64 { return truth(a, b, g) + rng.NormFloat64()/5 }))
		exact := fromCSV(t, curvesFile(300, func(_ *rand.Rand, a, b float64, g int) float64 { return truth(a, b, g) }))
		assert.Less(t, float64(converge(t, noisy, train.Options{Formula: formula, Test: exact}).Metrics.Test.RMSE), 0.04, formula)
	}
}

func TestASmoothIsFreeOfUnitsAndLevelsOff(t *testing.T) {
	table := fromCSV(t, curvesFile(500, noisyWave))
	scaled := fromCSV(t, curvesFile(500, func(rng *rand.Rand, a, b float64, g int) float64 { return 1e6 * noisyWave(rng, a, b, g) }))
	r, other := converge(t, table, train.Options{Formula: "y ~ s(a)"}), converge(t, scaled, train.Options{Formula: "y ~ s(I(1e-4*a + 7))"})
	assert.InEpsilon(t, float64(r.Smooths[0].EDF), float64(other.Smooths[0].EDF), 1e-4)
	p, err := r.Model.Predictor()
	require.NoError(t, err)
	edge, _ := p.Predict(predict.Number(slices.Max(column(t, table, "a"))))
	far, _ := p.Predict(predict.Number(1e9))
	assert.InDelta(t, edge.Value, far.Value, 1e-12)
}

func TestAMonotoneCurveNeverTurns(t *testing.T) {
	for _, y := range []func(*rand.Rand, float64, float64, int) float64{noisyWave, coin} {
		for _, opts := range []train.Options{{Formula: "y ~ s(a) + s(b)"}, {Model: "additive"}} {
			opts.Constraints = []string{"decreasing(a)", "increasing( `b` )"}
			r := converge(t, fromCSV(t, curvesFile(800, y)), opts)
			for j, sign := range []float64{-1, 1} {
				effect := r.Smooths[j].Curve.Effect[0]
				for i := range effect[1:] {
					assert.Greater(t, sign*(effect[i+1]-effect[i]), -1e-9)
				}
				assert.Greater(t, sign*(effect[len(effect)-1]-effect[0]), 0.5)
			}
		}
	}
}

// Straight lines get the strongest penalties, whose rounding once hid the last steps of such a fit.
func TestACurveHeldFlatBesideStraightOnesIsSoonProven(t *testing.T) {
	rng, series, y := rand.New(rand.NewPCG(1, 2)), []datasets.Series{}, make([]float64, 1000)
	formula := "y ~ 1"
	for j := range 12 {
		x := make([]float64, len(y))
		for i := range x {
			x[i] = rng.NormFloat64()
			y[i] += x[i] + rng.NormFloat64()/4
		}
		series, formula = append(series, datasets.Numbers(fmt.Sprint("x", j), x)), fmt.Sprintf("%s + s(x%d)", formula, j)
	}
	table, err := datasets.FromColumns(append(series, datasets.Numbers("y", y))...)
	require.NoError(t, err)
	r := converge(t, table, train.Options{Formula: formula, Constraints: []string{"decreasing(x0)"}})
	assert.Less(t, r.Evaluations, 40)
	assert.Less(t, r.Smooths[0].Deviation, 1e-6)
}

func TestProductsOfNumbersAreTheSameForATableAndARow(t *testing.T) {
	text := strings.Replace(curvesFile(200, noisyWave), "y\n", "y\n,0.5,0.5,p,1\n0.5,,0.2,q,2\n", 1)
	table := fromCSV(t, text)
	r := converge(t, table, train.Options{Formula: "y ~ a + b + poly(a, 2):poly(b, 3):c + a:b:c + log(c)", L2: train.Fixed(1e-3)})
	p, err := r.Model.Predictor("a", "b", "c")
	require.NoError(t, err)
	a, b, c := column(t, table, "a"), column(t, table, "b"), column(t, table, "c")
	for i, want := range answers(t, r.Model, table) {
		answer, err := p.Predict(predict.Number(a[i]), predict.Number(b[i]), predict.Number(c[i]))
		require.NoError(t, err)
		assert.InDelta(t, want, answer.Value, 1e-10, i)
	}
}

// At the optimum a category's slopes are l1 long, against its coefficients, or shorter if those are zero.
func TestTheGroupLassoMeetsItsOptimalityConditions(t *testing.T) {
	table := fromCSV(t, curvesFile(600, func(rng *rand.Rand, a, _ float64, g int) float64 { return float64(g%2) + a/4 + rng.NormFloat64() }))
	codes, err := table.Codes(3)
	require.NoError(t, err)
	targets, dropped := column(t, table, "y"), 0
	for _, l1 := range []float64{1e-4, 0.02, 0.1, 0.5} {
		r := converge(t, table, train.Options{Formula: "y ~ g + poly(b, 2) + a + s(c)", L1: train.Fixed(l1)})
		var slopes, coefficients [3]float64
		for i, p := range answers(t, r.Model, table) {
			slopes[codes[i]] += (p - targets[i]) / 600
		}
		for level := range coefficients {
			coefficients[level] = first(r.Coefficients, fmt.Sprintf("g=%c", 'p'+level))
		}
		length := func(v [3]float64) float64 { return math.Sqrt(v[0]*v[0] + v[1]*v[1] + v[2]*v[2]) }
		assert.Equal(t, first(r.Coefficients, "poly(b,2)1") == 0, first(r.Coefficients, "poly(b,2)2") == 0)
		assert.Less(t, float64(r.GapBound), 1e-9)
		if length(coefficients) == 0 {
			dropped++
			assert.Less(t, length(slopes), l1)
			assert.Zero(t, r.Smooths[0].Deviation)
			continue
		}
		for level, slope := range slopes {
			assert.InDelta(t, -l1*coefficients[level]/length(coefficients), slope, 1e-7)
		}
	}
	assert.Equal(t, 1, dropped)
	tuned := converge(t, fromCSV(t, curvesFile(600, coin)), train.Options{Formula: "y ~ s(a, k=8) + b + g", L1: train.Tuned(), Report: true})
	assert.Zero(t, tuned.Path.NonZero[0])
	assert.NotZero(t, tuned.Smooths[0].Deviation)
}

func TestTheAdditiveModelFindsThePairThatMatters(t *testing.T) {
	table := fromCSV(t, curvesFile(3000, func(rng *rand.Rand, a, b float64, g int) float64 {
		return wave(a) + float64(g-1)*(2*b-1) + float64(g) + rng.NormFloat64()/4
	}))
	r := converge(t, table, train.Options{Model: "additive", Holdout: 0.3})
	assert.Less(t, float64(r.Metrics.Holdout.RMSE), 0.27)
	assert.Less(t, float64(r.GapBound), 1e-9)
	deviations := map[string]float64{"s(a)": math.Sqrt(0.5), "g": math.Sqrt(2.0 / 3), "s(b,g)": math.Sqrt(2.0 / 9)}
	for _, s := range r.Smooths {
		assert.InDelta(t, deviations[s.Name], s.Deviation, 0.05, s.Name)
		delete(deviations, s.Name)
	}
	assert.Empty(t, deviations)
}

// notesFile has a text in which "not" turns the next word about, a number, and a word that only row i has.
func notesFile(rows int) string {
	rng := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	text.WriteString("note,x,y\n")
	for i := range rows {
		x, not, good := rng.Float64(), rng.IntN(2), rng.IntN(2)
		fmt.Fprintf(&text, "\"We found it%d, of size %d, %s%s.\",%v,%v\n", i, rng.IntN(9), []string{"", "NOT "}[not], []string{"плохо", "好"}[good],
			x, float64(2*(not^good))+wave(x)+rng.NormFloat64()/10)
	}
	return text.String()
}

func TestFreeTextNeedsNoFormula(t *testing.T) {
	table, text := fromCSV(t, notesFile(600)), "We found it, of size 3, not ПЛОХО"
	for _, opts := range []train.Options{{}, {Formula: "y ~ text(note) + s(x)"}, {Model: "additive"}} {
		opts.Holdout, opts.Test = 0.3, fromCSV(t, notesFile(600))
		r := converge(t, table, opts)
		assert.Less(t, float64(r.Metrics.Holdout.RMSE), map[bool]float64{true: 0.55, false: 0.15}[r.Smooths == nil])
		words := r.Model.Schema.Terms[0].(terms.Words)
		assert.Contains(t, words.Vocabulary, "not 好")
		assert.NotContains(t, words.Vocabulary, "it7")
		assert.InDelta(t, 1, words.IDF[slices.Index(words.Vocabulary, "we found")], 1e-12)
		assert.InDeltaSlice(t, answers(t, r.Model, table), answers(t, r.Model, opts.Test), 1e-10, "with the corpus and without")
		p, err := r.Model.Predictor("note", "x")
		require.NoError(t, err)
		answer, err := p.Predict(predict.Text(text), predict.Number(0.5))
		require.NoError(t, err)
		assert.InDelta(t, 2, answer.Value, 0.35)
	}
}

func TestTextThatWouldNotFitIsRefused(t *testing.T) {
	_, err := train.Fit(t.Context(), readWithin(t, writeFile(t, notesFile(30_000)), 1), train.Options{})
	assert.ErrorContains(t, err, "raise datasets.Options.Memory by")
}

func TestTermsAreTheSameFromDiskOnThreadsAndOnRanks(t *testing.T) {
	numbers, classes := writeFile(t, curvesFile(9000, noisyWave)), writeFile(t, curvesFile(9000, coin))
	for _, c := range []struct {
		path string
		opts train.Options
	}{
		{numbers, train.Options{Formula: "y ~ s(a, by=g) + poly(b, 2)*cut(c, c(0, 0.3, 1)) + offset(log(b))", Weights: "c", Holdout: 0.2}},
		{classes, train.Options{Formula: "y ~ s(a) + b + g", L1: train.Fixed(0.003)}},
		{classes, train.Options{Model: "additive"}},
		{writeFile(t, notesFile(9000)), train.Options{Formula: "y ~ text(note) + s(x)", L2: train.Fixed(1e-4)}},
	} {
		want := savedFit(t, readWithin(t, c.path, 0), c.opts)
		assertSameFit(t, fitOnRanks(t, 1, c.path, c.opts), fitOnRanks(t, 3, c.path, c.opts))
		c.opts.Threads = 1
		assert.True(t, want == savedFit(t, readWithin(t, c.path, 1), c.opts), c.opts.Formula)
	}
}

func TestACurveThatBendsGetsMoreKnots(t *testing.T) {
	table := fromCSV(t, curvesFile(20_000, func(rng *rand.Rand, a, b float64, _ int) float64 { return wave(6*a) + b + rng.NormFloat64()/4 }))
	r := converge(t, table, train.Options{Model: "additive", Holdout: 0.2})
	assert.Greater(t, r.Smooths[0].Inputs, 60)
	assert.Less(t, r.Smooths[1].Inputs, r.Smooths[0].Inputs)
	assert.Less(t, float64(r.Metrics.Holdout.RMSE), 0.26)
}

func TestAnAdditiveModelOfManyClassesFindsTheirCurvesOnAnyThreadsAndRanks(t *testing.T) {
	path := writeFile(t, curvesFile(3000, func(rng *rand.Rand, a, b float64, _ int) float64 {
		return math.Floor(min(max(2.5+2*wave(a)*b+rng.NormFloat64()/4, 0), 4))
	}))
	opts := train.Options{Model: "additive", Loss: model.Logistic{}, Holdout: 0.2}
	alone := fitOnRanks(t, 1, path, opts)
	assert.Equal(t, train.Converged, alone.Status)
	assert.Greater(t, float64(alone.Metrics.Holdout.Accuracy), 0.75)
	assertSameFit(t, alone, fitOnRanks(t, 3, path, opts))
	want := savedFit(t, readWithin(t, path, 0), opts)
	opts.Threads = 1
	assert.True(t, want == savedFit(t, readWithin(t, path, 0), opts))
}

func TestWhatTermsCannotGoWithIsRefused(t *testing.T) {
	table := fromCSV(t, curvesFile(50, noisyWave))
	for says, opts := range map[string]train.Options{
		"bends its own":   {Formula: "y ~ s(a)", Model: "mlp"},
		"minibatch":       {Model: "additive", Optimizer: "sgd"},
		"its own formula": {Formula: "y ~ a", Model: "additive"},
		"its own link":    {Formula: "log(y) ~ a", Model: "poisson"},
		"is smooth":       {Formula: "y ~ g", L1: train.Fixed(1), Loss: model.Quantile{Q: 0.5}},
		"cyclic":          {Formula: "y ~ s(a, period=1)", Constraints: []string{"increasing(a)"}},
		"leave out":       {Formula: "y ~ a", Target: "y"},
	} {
		_, err := train.Fit(t.Context(), table, opts)
		assert.ErrorIs(t, err, train.ErrOptions)
		assert.ErrorContains(t, err, says)
	}
}

func TestAnUnseenLevelCountsOnceInAnyTerm(t *testing.T) {
	table := fromCSV(t, curvesFile(200, noisyWave))
	for _, formula := range []string{"y ~ a:g", "y ~ s(a, by=g)", "y ~ a*g + b:g"} {
		m := converge(t, table, train.Options{Formula: formula}).Model
		rows, err := datasets.ReadFrom(t.Context(), strings.NewReader("a,b,g\n0.5,0.5,new\n0.5,0.5,p\n"), "new.csv", m.ReadOptions())
		require.NoError(t, err)
		all, err := m.Predict(t.Context(), rows)
		require.NoError(t, err)
		assert.Equal(t, []model.Mismatch{{Column: "g", Unseen: 1}}, all.Mismatches, formula)

		predictor, err := m.Predictor("a", "b", "g")
		require.NoError(t, err)
		one, err := predictor.Predict(predict.Number(0.5), predict.Number(0.5), predict.Text("new"))
		require.NoError(t, err)
		assert.Equal(t, 1, one.Unseen, formula)
	}
}
