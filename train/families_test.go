package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// studyFor gives a study's counts the domain of a family.
func studyFor(loss model.Loss) study {
	s := newStudy(9, 500, 3, 3, model.Poisson{})
	for i, y := range s.y {
		switch loss.(type) {
		case model.Gamma:
			s.y[i] = 100*y + 30
		case model.Tweedie:
			s.y[i] = 137.5 * y
		case model.Binomial:
			s.y[i] = min(y, 5) / 5
		}
	}
	return s
}

var newerFamilies = []model.Loss{model.Gamma{}, model.Tweedie{Power: 1.2}, model.Tweedie{Power: 1.8}, model.NegativeBinomial{Theta: 2}, model.Binomial{}}

// A fit that is cut short must bound its true gap, and any other method must reach the same optimum.
func TestFamiliesProveTheirGapsUnderPenaltiesAndConstraints(t *testing.T) {
	for _, loss := range newerFamilies {
		table := studyFor(loss).table(t)
		for _, opts := range []train.Options{
			{}, {L2: train.Fixed(0)}, {L1: train.Fixed(0.02), L2: train.Fixed(0.01)}, {Constraints: []string{"all>=0"}}, {Constraints: []string{"x0+x1<=1"}},
		} {
			opts.Loss = loss
			best := converge(t, table, opts)
			assert.Less(t, float64(best.GapBound), 1e-9*math.Abs(float64(best.Objective)), "%#v", loss)

			opts.MaxIter = 1
			short, _ := train.Fit(t.Context(), table, opts)
			require.NotNil(t, short)
			assert.GreaterOrEqual(t, float64(short.GapBound), float64(short.Objective-best.Objective)-1e-12, "%#v", loss)
			if opts.Constraints == nil {
				opts.MaxIter, opts.Optimizer = 0, "nesterov"
				assert.InEpsilon(t, float64(best.Objective), float64(converge(t, table, opts).Objective), 1e-8, "%#v", loss)
			}
		}
	}
}

func TestFamiliesAreTunedAndTrainNetworks(t *testing.T) {
	for _, loss := range append(slices.Clone(newerFamilies), model.NegativeBinomial{}) {
		table := studyFor(loss).table(t)
		for _, opts := range []train.Options{{L1: train.Tuned()}, {L2: train.Tuned(), Report: true}, {Hidden: []int{8}, Epochs: 30, Report: true}} {
			opts.Loss = loss
			r, err := train.Fit(t.Context(), table, opts)
			require.NoError(t, err, "%#v", loss)
			assert.Less(t, r.Metrics.Train.Deviance, 0.97*r.Metrics.Train.Baseline.Deviance, "%#v, %s", loss, r.Kind)
		}
	}
}

func TestThetaHasNoBoundWithoutOverdispersion(t *testing.T) {
	table := fromCSV(t, "x,y\n0,4\n0,5\n0,6\n1,9\n1,10\n1,11\n")
	r := converge(t, table, train.Options{Model: "negative-binomial", Errors: "classical"})
	assert.Contains(t, strings.Join(r.Notes, " "), "no more than Poisson's")
	assert.InDelta(t, math.Ln2, first(r.Coefficients, "x"), 1e-6)
	assert.InDelta(t, float64(converge(t, table, train.Options{Model: "poisson", Errors: "classical"}).AIC)+2, float64(r.AIC), 1e-4)
}

func TestSmallRatesGetNoStrongerPenalty(t *testing.T) {
	for _, loss := range []model.Loss{model.Poisson{}, model.Tweedie{Power: 1.5}, model.Gamma{}, model.Binomial{}} {
		s := studyFor(loss)
		for i := range s.y {
			s.y[i] *= 1e-9
		}
		want := first(converge(t, s.table(t), train.Options{Loss: loss, L2: train.Fixed(0)}).Coefficients, "x0")
		assert.InEpsilon(t, want, first(converge(t, s.table(t), train.Options{Loss: loss}).Coefficients, "x0"), 0.02, "%T", loss)
	}
}

// exposed has counts in proportion to the years, and a feature of pure noise.
func exposed(t *testing.T) *datasets.Table {
	rng := rand.New(rand.NewPCG(1, 1))
	var years, logs, noise, claims, claimed []float64
	for i := range 600 {
		years, noise = append(years, 0.1+20*rng.Float64()*rng.Float64()), append(noise, rng.NormFloat64())
		logs, claims = append(logs, math.Log(years[i])), append(claims, draw{Rand: rng}.count(years[i]/2))
		claimed = append(claimed, min(1, claims[i]))
	}
	table, err := datasets.FromColumns(datasets.Numbers("years", years), datasets.Numbers("logs", logs),
		datasets.Numbers("noise", noise), datasets.Numbers("any", claimed), datasets.Numbers("claims", claims))
	require.NoError(t, err)
	return table
}

// A lasso that leaves no coefficient finds the best constant by another route.
func TestTheBaselineIsTheBestConstant(t *testing.T) {
	table := exposed(t)
	for _, opts := range []train.Options{
		{Exposure: "years"}, {Model: "tweedie", Offset: "logs", Weights: "years"}, {Model: "negative-binomial", Exposure: "years", Offset: "noise"},
		{Offset: "years"}, {Loss: model.Quantile{Q: 0.9}, Weights: "years"}, {Loss: model.Huber{Delta: 1}, Offset: "logs"}, {Target: "any", Offset: "logs"},
	} {
		opts.Features, opts.L1 = []string{"noise"}, train.Fixed(1e3)
		r := converge(t, table, opts)
		fitted, baseline := r.Metrics.Train, r.Metrics.Train.Baseline
		assert.InEpsilon(t, float64(fitted.Deviance+fitted.LogLoss), float64(baseline.Deviance+baseline.LogLoss), 1e-8, r.Loss)
	}
	r := converge(t, table, train.Options{Exposure: "years", Features: []string{"noise"}})
	assert.InDelta(t, 0, float64(r.Metrics.Train.R2), 0.02)
}

func TestAnExposureIsAnOffsetOfItsLog(t *testing.T) {
	table, opts := exposed(t), train.Options{Model: "poisson", Features: []string{"noise"}, Offset: "logs"}
	logged := converge(t, table, opts)
	assert.NotContains(t, strings.Join(logged.Notes, " "), "--exposure")
	opts.Offset = "years"
	assert.Contains(t, strings.Join(converge(t, table, opts).Notes, " "), "--exposure")
	opts.Offset, opts.Exposure = "", "years"
	assert.InEpsilonSlice(t, answers(t, logged.Model, table), answers(t, converge(t, table, opts).Model, table), 1e-9)
}

// Uneven amounts tell little. A lone row's level would otherwise be fitted to its one claim, or to none.
func TestUnevenAmountsGetATunedPenalty(t *testing.T) {
	policies := func(seed uint64, rows int) *datasets.Table {
		rng, region, amount := rand.New(rand.NewPCG(seed, 4)), make([]string, rows), make([]float64, rows)
		for i := range rows {
			if region[i] = string(rune('A'+i%25)) + "x"; rng.IntN(40) == 0 {
				amount[i] = 1000 * math.Exp(rng.NormFloat64())
			}
		}
		table, err := datasets.FromColumns(datasets.Texts("region", region), datasets.Numbers("amount", amount))
		require.NoError(t, err)
		return table
	}
	r := converge(t, policies(1, 3000), train.Options{Model: "tweedie", Test: policies(2, 30_000)})
	assert.Less(t, float64(r.Metrics.Test.Deviance), 1.02*float64(r.Metrics.Test.Baseline.Deviance))
}
