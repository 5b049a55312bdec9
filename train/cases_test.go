package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/model"
	"github.com/descent/descent/train"
)

// A study is a random data set, kept as slices so that a test can alter it and check a fit by hand.
type study struct {
	x      [][]float64 // by column
	group  []string    // a text column, if not nil
	y      []float64
	weight []float64
}

// newStudy draws correlated columns of unlike scales, and a target that suits the loss.
func newStudy(seed uint64, rows, columns, levels int, loss model.Loss) study {
	rng := rand.New(rand.NewPCG(seed, 11))
	s := study{x: make([][]float64, columns), y: make([]float64, rows)}
	for i := range rows {
		score, x := 0.0, 0.0
		for j := range s.x {
			x = 0.6*x + 0.8*rng.NormFloat64()
			s.x[j] = append(s.x[j], (x+float64(j%3))*math.Pow(10, float64(j%5-2)))
			score += x * math.Cos(float64(j)) / math.Sqrt(float64(columns))
		}
		if levels > 0 {
			level := rng.IntN(levels)
			s.group, score = append(s.group, fmt.Sprint("g", level)), score+math.Sin(float64(level))/2
		}
		switch traits := loss.Traits(); {
		case traits.Coupled:
			s.y[i] = min(2, max(0, math.Round(1+score+rng.NormFloat64())))
		case traits.Classifies:
			s.y[i] = max(0, math.Copysign(1, score+rng.NormFloat64()))
		case traits.Model == "poisson":
			s.y[i] = math.Floor(2 * math.Exp(score/2) * rng.ExpFloat64())
		default:
			s.y[i] = 50 + 10*(score+rng.NormFloat64())
		}
	}
	return s
}

func (s study) columns() []datasets.Series {
	var series []datasets.Series
	for j, x := range s.x {
		series = append(series, datasets.Numbers(fmt.Sprint("x", j), x))
	}
	if s.group != nil {
		series = append(series, datasets.Texts("group", s.group))
	}
	if s.weight != nil {
		series = append(series, datasets.Numbers("weight", s.weight))
	}
	return append(series, datasets.Numbers("y", s.y))
}

func (s study) table(t testing.TB) *datasets.Table {
	table, err := datasets.FromColumns(s.columns()...)
	require.NoError(t, err)
	return table
}

// pick returns the given rows, in that order.
func (s study) pick(rows []int) (picked study) {
	picked.x = make([][]float64, len(s.x))
	for _, i := range rows {
		for j := range s.x {
			picked.x[j] = append(picked.x[j], s.x[j][i])
		}
		if picked.y = append(picked.y, s.y[i]); s.group != nil {
			picked.group = append(picked.group, s.group[i])
		}
	}
	return picked
}

func (s study) clone() study {
	s.x, s.y, s.group = slices.Clone(s.x), slices.Clone(s.y), slices.Clone(s.group)
	for j := range s.x {
		s.x[j] = slices.Clone(s.x[j])
	}
	return s
}

func converge(t testing.TB, table *datasets.Table, opts train.Options) *train.Result {
	t.Helper()
	r, err := train.Fit(t.Context(), table, opts)
	require.NoError(t, err)
	require.Equal(t, train.Converged, r.Status)
	return r
}

func fromCSV(t testing.TB, text string) *datasets.Table {
	t.Helper()
	table, err := datasets.ReadFrom(t.Context(), strings.NewReader(text), "d.csv", datasets.Options{})
	require.NoError(t, err)
	return table
}

// answers returns a model's predicted numbers, or else all its probabilities.
func answers(t testing.TB, m *model.Model, table *datasets.Table) []float64 {
	t.Helper()
	p, err := m.Predict(t.Context(), table)
	require.NoError(t, err)
	if p.Probabilities(0) == nil {
		return p.Values
	}
	var all []float64
	for row := range p.Values {
		all = append(all, p.Probabilities(row)...)
	}
	return all
}

func first(values train.ByInput, name string) float64 { return float64(values.Of(name)[0]) }

var smoothLosses = []model.Loss{model.Squared{}, model.Logistic{}, model.Softmax{}, model.Poisson{}, model.Huber{Delta: 5}}
