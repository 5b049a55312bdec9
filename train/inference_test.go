package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// countedPenguins adds count, which is (body_mass_g/2000)⁴ rounded, and its share of the flipper's length.
func countedPenguins(t *testing.T) *datasets.Table {
	file, err := os.ReadFile("../datasets/sample/penguins.csv")
	require.NoError(t, err)
	lines := strings.Fields(string(file))
	text := lines[0] + ",count,share\n"
	for _, line := range lines[1:] {
		cells := strings.Split(line, ",")
		flipper, _ := strconv.ParseFloat(cells[3], 64)
		if mass, err := strconv.ParseFloat(cells[4], 64); err == nil {
			count := math.Round(math.Pow(mass/2000, 4))
			text += fmt.Sprintf("%s,%g,%g\n", line, count, count/flipper)
		}
	}
	return fromCSV(t, text)
}

// The numbers are from R's lm, glm and glm.nb, with vcov, vcovHC and vcovCL of sandwich 3.1.
func TestErrorsAreThoseOfR(t *testing.T) {
	table := countedPenguins(t)
	kinds := []train.Options{
		{Errors: "classical"}, {Errors: "robust"}, {Errors: "hc3"},
		{Cluster: []string{"bill_depth_mm"}}, {Cluster: []string{"bill_depth_mm", "flipper_length_mm"}},
	}
	for _, c := range []struct {
		loss       model.Loss
		slope, aic float64
		errors     []float64
	}{
		{model.Squared{}, 1.672581875, 2676.643642855, []float64{0.126715900, 0.141048356, 0.142500310, 0.184980207, 0.230972088}},
		{model.Gamma{}, 6.54554024e-02, 41429.6601, []float64{5.07192968e-03, 5.18589805e-03, 5.23054818e-03, 5.92433018e-03, 6.77109266e-03}},
		{model.Tweedie{Power: 1.3}, 0.07410322428, math.NaN(), []float64{0.00491223696, 0.00501091920, 0.00505699290, 0.00549900187, 0.00576999111}},
		{model.Poisson{}, 7.78483693e-02, 50135.5914, []float64{5.64717131e-04, 4.89611055e-03, 4.97667231e-03, 5.20695010e-03, 5.08384458e-03}},
		{model.NegativeBinomial{}, 6.89062706e-02, 41400.4011, []float64{1.15935053e-03, 5.25481360e-03, 5.29820588e-03, 5.98162788e-03, 6.70746655e-03}},
		{model.Logistic{}, 8.27170090e-02, 2983.76600, []float64{2.61361435e-03, 5.33580770e-03, 5.38020249e-03, 5.96937827e-03, 6.13719446e-03}},
	} {
		for k, opts := range kinds {
			opts.Loss, opts.Features, opts.Target, opts.Weights = c.loss, []string{"bill_length_mm", "island"}, "count", "bill_depth_mm"
			if c.loss.Traits().Classifies {
				opts.Target, opts.Weights = "share", "flipper_length_mm"
			}
			r := converge(t, table, opts)
			assert.InEpsilon(t, c.slope, first(r.Coefficients, "bill_length_mm"), 1e-5, "%T", c.loss)
			assert.InEpsilon(t, c.errors[k], first(r.StandardErrors, "bill_length_mm"), 1e-5, "%T, %s", c.loss, r.Errors)
			assert.InDelta(t, c.aic, float64(r.AIC), 1e-3, "%T", c.loss)
			if r.Loss == "negative-binomial" {
				assert.InEpsilon(t, 6.95798903, r.LossParameter, 1e-5)
			}
		}
	}
}

// HC3 is the sum of the squared Newton steps that leaving each row out would cause.
func TestSoftmaxHC3IsTheOneStepJackknife(t *testing.T) {
	const inputs, size = 3, 6
	s := newStudy(2, 90, 2, 0, model.Softmax{})
	r := converge(t, s.table(t), train.Options{Model: "logistic", Errors: "hc3", Tol: 1e-9})
	probabilities, whole := answers(t, r.Model, s.table(t)), mat.NewDense(size, size, nil)
	var hessians []*mat.Dense
	var gradients []*mat.VecDense
	for i, y := range s.y {
		x, p := []float64{1, s.x[0][i], s.x[1][i]}, probabilities[3*i+1:]
		h, g := mat.NewDense(size, size, nil), mat.NewVecDense(size, nil)
		for a := range size {
			if g.SetVec(a, p[a/inputs]*x[a%inputs]); int(y) == 1+a/inputs {
				g.SetVec(a, g.AtVec(a)-x[a%inputs])
			}
			for b := range size {
				curvature := -p[a/inputs] * p[b/inputs]
				if a/inputs == b/inputs {
					curvature += p[a/inputs]
				}
				h.Set(a, b, curvature*x[a%inputs]*x[b%inputs])
			}
		}
		whole.Add(whole, h)
		hessians, gradients = append(hessians, h), append(gradients, g)
	}
	squares := 0.0
	for i, h := range hessians {
		var step mat.VecDense
		h.Sub(whole, h)
		require.NoError(t, step.SolveVec(h, gradients[i]))
		squares += step.AtVec(size-1) * step.AtVec(size-1)
	}
	assert.InEpsilon(t, math.Sqrt(squares), float64(r.StandardErrors.Of("x1")[2]), 1e-8)
}

// With a coefficient for each cell of a table, each is a log odds ratio, whose variance is Σ 1/count.
func TestSoftmaxErrorsAreThoseOfLogOddsRatios(t *testing.T) {
	table := fromCSV(t, "x,n,y\nu,10,a\nu,20,b\nu,30,c\nv,40,a\nv,15,b\nv,5,c\n")
	for errors, inflation := range map[string]float64{"classical": 1, "robust": 120.0 / 118} {
		r := converge(t, table, train.Options{Frequency: "n", Errors: errors, Reference: map[string]string{"y": "b"}})
		assert.Equal(t, "b", r.BaseClass)
		assert.InDelta(t, math.Log(5.0/15/(30.0/20)), float64(r.Coefficients.Of("x=v")[2]), 1e-6)
		assert.Zero(t, r.Coefficients.Of("x=v")[1])
		assert.InEpsilon(t, math.Sqrt(inflation*(1.0/5+1.0/15+1.0/30+1.0/20)), float64(r.StandardErrors.Of("x=v")[2]), 1e-6)
		assert.Equal(t, 2, r.TermTests["x"].DF)
	}
}

func TestFrequenciesAreCopiesInEveryKindOfErrors(t *testing.T) {
	for _, loss := range []model.Loss{model.Squared{}, model.Poisson{}, model.Softmax{}} {
		s := newStudy(5, 300, 2, 30, loss)
		var repeats []int
		for i := range s.y {
			s.weight, repeats = append(s.weight, float64(i%4)), append(repeats, slices.Repeat([]int{i}, i%4)...)
		}
		for _, opts := range []train.Options{{Errors: "robust"}, {Errors: "hc3"}, {Cluster: []string{"group"}}} {
			opts.Loss, opts.Features = loss, []string{"x0", "x1"}
			want := converge(t, s.pick(repeats).table(t), opts)
			opts.Frequency = "weight"
			got := converge(t, s.table(t), opts)
			assert.InEpsilon(t, float64(want.TermTests["x1"].Statistic), float64(got.TermTests["x1"].Statistic), 1e-5, "%T, %s", loss, got.Errors)
			assert.InEpsilon(t, float64(want.BIC), float64(got.BIC), 1e-9)
		}
	}
}

func TestScalingTheWeightsChangesNothing(t *testing.T) {
	s := newStudy(5, 200, 2, 0, model.Poisson{})
	for _, errors := range []string{"", "auto"} {
		var fits []*train.Result
		for _, scale := range []float64{1, 1000, 0.0137} {
			s.weight = nil
			for i := range s.y {
				s.weight = append(s.weight, scale*float64(1+i%4))
			}
			fits = append(fits, converge(t, s.table(t), train.Options{Model: "poisson", Weights: "weight", Errors: errors}))
			r := fits[len(fits)-1]
			assert.InDeltaSlice(t, fits[0].Model.Parameters(), r.Model.Parameters(), 1e-7)
			assert.InDelta(t, float64(fits[0].TermTests["x0"].Statistic), float64(r.TermTests["x0"].Statistic), 1e-6)
		}
	}
}

// Testing a column's levels together is comparing the fits with and without it, whatever its base level.
func TestATermsTestIsTheAnalysisOfVariance(t *testing.T) {
	table := newStudy(6, 100, 2, 4, model.Squared{}).table(t)
	without := converge(t, table, train.Options{Ignore: []string{"group"}})
	for _, base := range []string{"g0", "g2"} {
		with := converge(t, table, train.Options{Reference: map[string]string{"group": base}})
		assert.Nil(t, with.Coefficients.Of("group="+base))
		ratio := float64(without.Objective / with.Objective)
		assert.InEpsilon(t, (ratio-1)*94/3, float64(with.TermTests["group"].Statistic), 1e-9)

		test, err := train.LikelihoodRatio(with, without)
		require.NoError(t, err)
		assert.Equal(t, 3, test.DF)
		assert.InEpsilon(t, 100*math.Log(ratio), float64(test.Statistic), 1e-9)
	}
	for why, opts := range map[string]train.Options{
		"more terms": {Ignore: []string{"x0"}}, "unpenalised": {L2: train.Fixed(1)}, "rows": {Holdout: 0.2}, "losses": {Model: "gamma", Errors: "auto"},
	} {
		_, err := train.LikelihoodRatio(converge(t, table, opts), without)
		assert.ErrorContains(t, err, why)
	}
}

// A near copy of a column spans the same space as its difference from it, so their errors agree.
func TestRobustErrorsKeepTheirDigitsForCollinearColumns(t *testing.T) {
	s := newStudy(7, 200, 2, 25, model.Squared{})
	near := s.clone()
	for i := range s.y {
		near.x[1][i] = s.x[0][i] + 1e-8*s.x[1][i]
	}
	for _, opts := range []train.Options{{Errors: "robust"}, {Errors: "hc3"}, {Cluster: []string{"group"}}} {
		opts.Features = []string{"x0", "x1"}
		want, got := converge(t, s.table(t), opts), converge(t, near.table(t), opts)
		assert.InEpsilon(t, 1e8*first(want.StandardErrors, "x1"), first(got.StandardErrors, "x1"), 1e-6, got.Errors)
	}
}

// panel has three rows for each unit, a column that never changes within one, and uneven noise.
func panel(t *testing.T, units int) string {
	rng, text := rand.New(rand.NewPCG(8, 8)), new(strings.Builder)
	text.WriteString("unit,year,region,size,x,y\n")
	for unit := range units {
		effect := rng.NormFloat64()
		for year := range 3 {
			x := effect + rng.NormFloat64()
			fmt.Fprintf(text, "u%d,y%d,%d,%.3f,%.4f,%.4f\n", unit, year, unit%97, effect, x, math.Exp((effect+x/2+x*rng.NormFloat64())/4))
		}
	}
	return writeFile(t, text.String())
}

// With too little memory for the whole Hessian, the units' levels are absorbed.
func TestAbsorbedLevelsLeaveTheOtherErrorsAsTheyWere(t *testing.T) {
	path := panel(t, 600)
	for _, opts := range []train.Options{
		{Errors: "classical"}, {Errors: "hc3"}, {Errors: "robust", Model: "gamma"}, {Cluster: []string{"region", "unit"}},
		{Errors: "robust", NoIntercept: true},
	} {
		opts.Features = []string{"unit", "year", "x"}
		want, got := converge(t, readWithin(t, path, 0), opts), converge(t, readWithin(t, path, 1), opts)
		assert.False(t, got.StandardErrors.Of("unit=u7")[0].Known())
		assert.InEpsilon(t, first(want.StandardErrors, "x"), first(got.StandardErrors, "x"), 1e-5, got.Errors)
		assert.InEpsilon(t, float64(want.TermTests["year"].Statistic), float64(got.TermTests["year"].Statistic), 1e-4, got.Errors)
		assert.InDelta(t, float64(want.AIC), float64(got.AIC), 1e-4)
	}
	r := converge(t, readWithin(t, path, 1), train.Options{Features: []string{"unit", "size", "x"}, Errors: "robust"})
	assert.True(t, r.StandardErrors.Of("x")[0].Known())
	assert.False(t, r.StandardErrors.Of("size")[0].Known())
	assert.Contains(t, strings.Join(r.Notes, " "), `The effect of "size" cannot be told`)
}

// Little memory takes the cells of two ways of clustering in several parts.
func TestErrorsAreTheSameFromDiskAndOnRanks(t *testing.T) {
	path := panel(t, 9000)
	for _, opts := range []train.Options{{Errors: "hc3", Model: "gamma"}, {Cluster: []string{"unit", "x"}, Weights: "region"}, {Errors: "robust", Model: "negative-binomial"}} {
		opts.Features = []string{"year", "x"}
		want := converge(t, readWithin(t, path, 0), opts)
		for _, got := range []train.Summary{converge(t, readWithin(t, path, 1), opts).Summary, fitOnRanks(t, 3, path, opts)} {
			assert.InEpsilon(t, first(want.StandardErrors, "x"), first(got.StandardErrors, "x"), 1e-6, got.Errors)
			assert.Equal(t, want.Clusters, got.Clusters)
			assert.Equal(t, want.Levels.Rows, got.Levels.Rows)
		}
		opts.Threads = 1
		assert.Equal(t, want.StandardErrors, converge(t, readWithin(t, path, 0), opts).StandardErrors)
	}
}

func TestErrorsThatCannotBeGivenAreRefused(t *testing.T) {
	table := fromCSV(t, "g,one,gap,x,y\na,1,p,1,2\na,1,q,2,0\nb,1,,4,4\nb,1,p,3,5\nb,1,p,7,3\nc,1,q,5,9\n")
	for message, opts := range map[string]train.Options{
		"at least 2 clusters":                   {Cluster: []string{"one"}},
		`d.csv:4: column "gap": the cluster is`: {Cluster: []string{"gap"}},
		"d.csv:7: the row has a leverage of 1":  {Errors: "hc3"},
		"a penalty biases":                      {Errors: "robust", L1: train.Tuned()},
		"no likelihood":                         {Errors: "auto", Loss: model.Huber{}},
		"a network has no":                      {Cluster: []string{"g"}, Model: "mlp"},
		"of its own kind":                       {Cluster: []string{"g"}, Errors: "hc3"},
		`d.csv:3: column "y": a gamma model`:    {Model: "gamma"},
		"2 is not a proportion":                 {Loss: model.Binomial{}},
		`has no level "z"`:                      {Reference: map[string]string{"g": "z"}},
		"needs a log link":                      {Exposure: "x", Model: "linear"},
	} {
		opts.Features = []string{"g", "x"}
		_, err := train.Fit(t.Context(), table, opts)
		assert.ErrorContains(t, err, message)
	}
	notes := strings.Join(converge(t, table, train.Options{Features: []string{"g", "x"}, Cluster: []string{"g"}}).Notes, " ")
	assert.Contains(t, notes, "only 3 clusters")
	assert.Contains(t, notes, `Only one row has "g=c"`)
}

// Each cluster's residuals sum to zero, so nothing but rounding is left of its level's variance.
func TestALevelThatIsItsOwnClusterHasNoError(t *testing.T) {
	s := newStudy(1, 300, 1, 6, model.Squared{})
	r := converge(t, s.table(t), train.Options{Formula: "y ~ group", Cluster: []string{"group"}})
	r2 := converge(t, s.table(t), train.Options{Formula: "y ~ group + x0", Cluster: []string{"group"}})
	assert.Positive(t, first(r2.StandardErrors, "x0"))
	assert.True(t, math.IsNaN(first(r.StandardErrors, "(intercept)")))
	assert.Contains(t, strings.Join(r.Notes, " "), "not positive")
}
