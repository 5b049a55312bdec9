package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// Newton's first step overshoots the effect of a rare level that all but settles a rare class.
func TestARareStrongLevelLeavesTheCurvesSmooth(t *testing.T) {
	claims := func(seed uint64, rows int) *datasets.Table {
		rng := rand.New(rand.NewPCG(seed, 5))
		x, noise, y, flag := make([]float64, rows), make([]float64, rows), make([]float64, rows), make([]string, rows)
		for i := range rows {
			x[i], noise[i], flag[i] = rng.NormFloat64(), rng.NormFloat64(), "no"
			odds := math.Exp(-2.5 + 0.7*x[i])
			if i%50 == 0 {
				flag[i], odds = "yes", 100*odds
			}
			if rng.Float64() < odds/(1+odds) {
				y[i] = 1
			}
		}
		table, err := datasets.FromColumns(datasets.Numbers("x", x), datasets.Numbers("noise", noise), datasets.Texts("flag", flag), datasets.Numbers("y", y))
		require.NoError(t, err)
		return table
	}
	test := claims(0, 5000)
	for seed := range uint64(20) {
		table := claims(1+seed, 2000)
		straight, curved := finish(t, table, train.Options{Test: test}), finish(t, table, train.Options{Model: "additive", Test: test})
		assert.Less(t, float64(curved.Metrics.Test.LogLoss), 1.03*float64(straight.Metrics.Test.LogLoss), "seed %d", seed)
	}
}

func TestWildTargetsDoNotStraightenARobustCurve(t *testing.T) {
	draw := func(seed uint64, noise, wild float64) *datasets.Table {
		const rows = 2000
		rng := rand.New(rand.NewPCG(seed, 6))
		a, b, y := make([]float64, rows), make([]float64, rows), make([]float64, rows)
		for i := range rows {
			a[i], b[i] = 6*rng.Float64()-3, 6*rng.Float64()-3
			if y[i] = math.Sin(2*a[i]) + b[i]*b[i]/3 + noise*rng.NormFloat64(); i%40 == 0 {
				y[i] += wild * rng.NormFloat64()
			}
		}
		table, err := datasets.FromColumns(datasets.Numbers("a", a), datasets.Numbers("b", b), datasets.Numbers("y", y))
		require.NoError(t, err)
		return table
	}
	table, truth := draw(1, 0.3, 1e4), draw(2, 0, 0)
	for _, loss := range []model.Loss{model.Huber{}, model.Huber{Delta: 0.003}, model.Quantile{Q: 0.5}} {
		for _, opts := range []train.Options{{Model: "additive"}, {Formula: "y ~ s(a) + s(b)"}} {
			opts.Loss, opts.Test = loss, truth
			assert.Less(t, float64(converge(t, table, opts).Metrics.Test.RMSE), 0.1, "%v %s", loss, opts.Formula)
		}
	}
}

// series has a row every so many days from 2015 on, with a yearly season and a noise of 1.
func series(t *testing.T, rows int, step float64, level func(years float64) float64) *datasets.Table {
	rng := rand.New(rand.NewPCG(1, 5))
	dates, y := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		days := step * float64(i)
		dates[i] = 16450 + math.Floor(days) // from 15 January
		y[i] = level(days/365.25) + 10*math.Sin(2*math.Pi*days/365.25) + rng.NormFloat64()
	}
	table, err := datasets.FromColumns(datasets.Dates("date", dates), datasets.Numbers("y", y))
	require.NoError(t, err)
	return table
}

func TestAForecastCarriesOnTheTrendAndTheSeasons(t *testing.T) {
	const month = 365.25 / 12
	rising := func(years float64) float64 { return 12 * years }
	for name, table := range map[string]*datasets.Table{
		"monthly":    series(t, 96, month, rising),
		"daily":      series(t, 1800, 1, rising),
		"many days":  series(t, 5000, 1, rising), // which gets new knots
		"level":      series(t, 96, month, func(float64) float64 { return 0 }),
		"saturating": series(t, 96, month, func(years float64) float64 { return -60 * math.Exp(-0.6*years) }),
	} {
		r := finish(t, table, train.Options{Model: "additive", Time: "date", Holdout: 0.2})
		assert.Less(t, float64(r.Metrics.Holdout.RMSE), 2.0, name)
	}
	r := finish(t, series(t, 96, month, rising), train.Options{Model: "best", Time: "date", Holdout: 0.2})
	assert.Less(t, float64(r.Metrics.Holdout.RMSE), 2.0)
}

func TestADateGetsOnlyThePartsThatItHas(t *testing.T) {
	for _, c := range []struct {
		layout              string
		months, days, hours int
		want                []string
	}{
		{time.DateTime, 0, 3, 1, []string{"month(d)", "weekday(d)", "hour(d)"}},
		{time.DateOnly, 0, 3, 0, []string{"month(d)", "weekday(d)"}},
		{time.DateOnly, 0, 7, 0, []string{"month(d)"}},
		{"2006-01", 1, 0, 0, []string{"month(d)"}},
		{"2006-01", 12, 0, 0, nil},
	} {
		csv := "d,y\n"
		for i := range 60 {
			date := time.Date(2000, time.Month(1+i*c.months), 1+i*c.days, i*c.hours, 0, 0, 0, time.UTC)
			csv += fmt.Sprintf("%s,%g\n", date.Format(c.layout), math.Sin(float64(i*i)))
		}
		var parts []string
		for _, smooth := range finish(t, fromCSV(t, csv), train.Options{Model: "additive", L2: train.Tuned()}).Smooths {
			if name := smooth.Name; !strings.HasPrefix(name, "s(") && !strings.Contains(name, ":") {
				parts = append(parts, name)
			}
		}
		assert.ElementsMatch(t, c.want, parts, "%+v", c)
	}
}
