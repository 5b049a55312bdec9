package train_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/model/family"
	"github.com/descent/descent/train"
)

// stairs has a target that jumps with a number which is mostly zero and has one huge cell, and that
// also depends on a gap, a flag, a level of few, one of many, and the weekday. Its noise has a deviation of 0.1.
func stairs(t *testing.T, rows int) (table *datasets.Table, y []float64) {
	rng := rand.New(rand.NewPCG(9, 10))
	var rare, gappy, flag []float64
	var level []string
	for i := range rows {
		x, g, f := max(0, 4*rng.Float64()-3), rng.NormFloat64(), float64(rng.IntN(2))
		target := math.Floor(3*x) + f + float64(i%3) + 0.1*rng.NormFloat64()
		if rng.IntN(5) == 0 {
			g, target = math.NaN(), target+2
		}
		if x > 0.99 {
			x = 1e12
		}
		rare, gappy, flag, level, y = append(rare, x), append(gappy, g), append(flag, f), append(level, fmt.Sprint("l", i%3)), append(y, 100+target)
	}
	shop, day := make([]string, rows), make([]float64, rows)
	for i := range rows {
		shop[i], day[i] = fmt.Sprint("s", i%37), float64(19_000+rng.IntN(2000))
		if y[i] += float64(i % 37 % 2); int(day[i])%7 == 0 {
			y[i]++
		}
	}
	table, err := datasets.FromColumns(datasets.Texts("shop", shop), datasets.Dates("day", day), datasets.Numbers("flag", flag), datasets.Numbers("rare", rare), datasets.Texts("level", level),
		datasets.Numbers("gappy", gappy), datasets.Numbers("y", y))
	require.NoError(t, err)
	return table, y
}

func TestAnEnsembleLearnsStepsInASkewedColumn(t *testing.T) {
	table, _ := stairs(t, 2000)
	r := finish(t, table, train.Options{Hidden: []int{32, 32}, Members: 2, Holdout: 0.25})
	assert.Less(t, float64(r.Metrics.Holdout.RMSE), 0.2)
	assert.Len(t, r.Model.Members(), 2)
}

// The objective comes from the graphs in float32, and the predictions from the saved terms and layers.
func TestSavedMembersPredictAsTheirGraphsDid(t *testing.T) {
	table, y := stairs(t, 300)
	var mean, variance float64
	for _, v := range y {
		mean, variance = mean+v/300, variance+v*v/300
	}
	variance -= mean * mean
	for _, opts := range []train.Options{{Hidden: []int{7, 5}}, {Hidden: []int{6}, NoIntercept: true, Activation: model.ReLU}} {
		opts.Members, opts.Epochs = 3, 20
		r := finish(t, table, opts)
		var file bytes.Buffer
		require.NoError(t, r.Model.Write(&file))
		m, err := model.Read(&file)
		require.NoError(t, err)

		loss, sum := 0.0, make([]float64, len(y))
		for _, member := range m.Members() {
			for i, share := range answers(t, m.Alone(member), table) {
				loss, sum[i] = loss+math.Pow(3*share-y[i], 2)/2/variance/300/3, sum[i]+share
			}
		}
		assert.InEpsilon(t, loss, float64(r.Objective), 1e-5)
		assert.InDeltaSlice(t, sum, answers(t, r.Model, table), 1e-10)
	}
}

func TestManyColumnsLearnWithoutEmbeddings(t *testing.T) {
	rng, names, rows := rand.New(rand.NewPCG(11, 12)), make([]string, 141), make([][]float64, 600)
	for j := range names {
		names[j] = fmt.Sprint("p", j)
	}
	for i := range rows {
		rows[i] = make([]float64, len(names))
		for j := range 139 { // the last pixel is never lit, and some others seldom
			if j < 60 && j%2 == i%2 && rng.IntN(3) == 0 || rng.IntN(20+j) == 0 {
				rows[i][j] = 255
			}
		}
		rows[i][140] = float64(i % 2)
	}
	table, err := datasets.FromRows(names, rows)
	require.NoError(t, err)
	r := finish(t, table, train.Options{Hidden: []int{8}, Members: 2, MaxIter: 30, Holdout: 0.25})
	assert.Greater(t, float64(r.Metrics.Holdout.Accuracy), 0.97)
	assert.Less(t, r.Model.Schema.Width(), len(names))
}

func TestMembersNeedTheDefaultNetwork(t *testing.T) {
	for _, opts := range []train.Options{{Members: 3, Optimizer: "adam"}, {Members: 3, L2: train.Fixed(1)}, {Members: 3, Model: "linear"}, {Members: -1}} {
		assert.ErrorContains(t, opts.Check(), "Options.Members")
	}
}

// noisyLabels has a label whose log odds are 2·x₀, beside useless columns.
func noisyLabels(t *testing.T, seed uint64, rows, columns int) *datasets.Table {
	rng, names, cells := rand.New(rand.NewPCG(seed, 3)), make([]string, columns+1), make([][]float64, rows)
	for j := range names {
		names[j] = fmt.Sprint("x", j)
	}
	for i := range cells {
		for range columns {
			cells[i] = append(cells[i], rng.NormFloat64())
		}
		if cells[i] = append(cells[i], 0); rng.Float64() < 1/(1+math.Exp(-2*cells[i][0])) {
			cells[i][columns] = 1
		}
	}
	table, err := datasets.FromRows(names, cells)
	require.NoError(t, err)
	return table
}

// The true odds have a log loss of 0.46, and even odds one of 0.69.
func TestAnEnsembleOnFewRowsIsNotSureOfNoise(t *testing.T) {
	test := noisyLabels(t, 1, 2000, 4)
	for _, rows := range []int{50, 80} {
		r := finish(t, noisyLabels(t, 2, rows, 4), train.Options{Hidden: []int{32, 32}, Test: test})
		assert.Less(t, float64(r.Metrics.Test.LogLoss), 0.62, "%d rows", rows)
	}
}

func TestAnEnsembleKeepsTheRateOfARareClass(t *testing.T) {
	table := fromCSV(t, curvesFile(1000, func(rng *rand.Rand, a, _ float64, _ int) float64 { return math.Floor(rng.Float64() + 0.015*a) }))
	r := finish(t, table, train.Options{Hidden: []int{32, 32}})
	fresh, err := r.Model.Predict(t.Context(), fromCSV(t, curvesFile(2000, coin)))
	require.NoError(t, err)
	var rate float64
	for row := range 2000 {
		rate += fresh.Probabilities(row)[1] / 2000
	}
	assert.InEpsilon(t, r.Prior[1], rate, 0.1)
}

func TestAnEnsemblePredictsAsManyEventsAsThereWere(t *testing.T) {
	table := fromCSV(t, curvesFile(600, func(rng *rand.Rand, a, b float64, _ int) float64 { return math.Floor(rng.Float64() + 0.2*a*a*b) }))
	r := finish(t, table, train.Options{Hidden: []int{32, 32}, Loss: family.Poisson{}, Exposure: "b"})
	var seen, expected float64
	predicted := answers(t, r.Model, table)
	for row, count := range column(t, table, "y") {
		seen, expected = seen+count, expected+predicted[row]
	}
	assert.InEpsilon(t, seen, expected, 0.02)
}

func TestAnEnsembleIsNotFarBehindTheBaselineOnFewEvents(t *testing.T) {
	claims := func(rng *rand.Rand, a, _ float64, _ int) float64 {
		return math.Floor(rng.Float64()+0.2*a*a) * 1e4 * rng.ExpFloat64()
	}
	amounts := func(rng *rand.Rand, a, _ float64, _ int) float64 { return math.Exp(a) * rng.ExpFloat64() }
	noise := func(rng *rand.Rand, _, _ float64, _ int) float64 { return rng.NormFloat64() }
	for _, c := range []struct {
		loss model.Loss
		rows int
		y    func(*rand.Rand, float64, float64, int) float64
	}{{family.Tweedie{Power: 1.5}, 300, claims}, {family.Tweedie{Power: 1.5}, 400, claims}, {family.Gamma{}, 30, amounts}, {family.Squared{}, 30, noise}} {
		opts := train.Options{Hidden: []int{32, 32}, Loss: c.loss, Test: fromCSV(t, curvesFile(3000, c.y))}
		test := finish(t, fromCSV(t, curvesFile(c.rows, c.y)), opts).Metrics.Test
		assert.Less(t, float64(test.Deviance), 1.3*float64(test.Baseline.Deviance), "%T on %d rows", c.loss, c.rows)
	}
}

func TestANetworkLearnsRatesInAnyUnits(t *testing.T) {
	table := fromCSV(t, curvesFile(300, func(_ *rand.Rand, a, _ float64, _ int) float64 { return 1e-14 * math.Exp(wave(a)) }))
	for _, l2 := range []train.Strength{{}, train.Fixed(0)} { // the ensemble, and a plain network
		fit := finish(t, table, train.Options{Hidden: []int{16, 16}, Loss: family.Poisson{}, L2: l2, MaxIter: 150}).Metrics.Train
		assert.Less(t, float64(fit.Deviance), 0.1*float64(fit.Baseline.Deviance))
	}
}

func TestOutliersDoNotBlindARobustNetwork(t *testing.T) {
	table := fromCSV(t, curvesFile(400, func(rng *rand.Rand, a, b float64, g int) float64 {
		return noisyWave(rng, a, b, g) + 1e6*math.Floor(rng.Float64()+0.02)
	}))
	for _, loss := range []model.Loss{family.Huber{}, family.Quantile{Q: 0.5}} {
		r := finish(t, table, train.Options{Hidden: []int{32, 32}, Members: 2, Loss: loss, Test: fromCSV(t, curvesFile(1000, noisyWave))})
		assert.Less(t, float64(r.Metrics.Test.RMSE), 0.35, "%T", loss) // the noise is 0.25
	}
}

func TestAnEnsembleIgnoresUselessColumns(t *testing.T) {
	r := finish(t, noisyLabels(t, 2, 1500, 40), train.Options{Hidden: []int{32, 32}, Test: noisyLabels(t, 1, 4000, 40)})
	assert.Less(t, float64(r.Metrics.Test.LogLoss), 0.48)
}

// Each cell has a rate of its own, which the others say nothing of.
func TestANetworkLearnsEveryCellOfATableOfCounts(t *testing.T) {
	const each = 1000
	rng := rand.New(rand.NewPCG(1, 2))
	var a, b []string
	var y, n []float64
	entropy := 0.0
	for cell := range 30 {
		events := float64(100 + rng.IntN(800))
		for class, count := range []float64{each - events, events} {
			a, b, y, n = append(a, fmt.Sprint("a", cell/5)), append(b, fmt.Sprint("b", cell%5)), append(y, float64(class)), append(n, count)
			entropy -= count * math.Log(count/each) / (30 * each)
		}
	}
	table, err := datasets.FromColumns(datasets.Texts("a", a), datasets.Texts("b", b), datasets.Numbers("n", n), datasets.Numbers("y", y))
	require.NoError(t, err)
	for _, optimizer := range []string{"", "adam", "lbfgs"} {
		r := finish(t, table, train.Options{Hidden: []int{32, 32}, Frequency: "n", Optimizer: optimizer})
		assert.InDelta(t, entropy, float64(r.Metrics.Train.LogLoss), 0.003, optimizer)
	}
}

// Were a row's copies parted, the validation rows would reward learning the noise by heart.
func TestANetworkKeepsTheCopiesOfAUniqueRowTogether(t *testing.T) {
	const rows = 300
	rng := rand.New(rand.NewPCG(1, 2))
	columns := []datasets.Series{datasets.Numbers("n", slices.Repeat([]float64{20}, rows))}
	for _, name := range []string{"a", "b", "c", "y"} {
		noise := make([]float64, rows)
		for i := range noise {
			noise[i] = rng.NormFloat64()
		}
		columns = append(columns, datasets.Numbers(name, noise))
	}
	table, err := datasets.FromColumns(columns...)
	require.NoError(t, err)
	assert.Greater(t, float64(finish(t, table, train.Options{Hidden: []int{32, 32}, Frequency: "n"}).Metrics.Train.RMSE), 0.8)
}
