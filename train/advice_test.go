package train_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/train"
)

func TestSeparationUnderErrorsHasARemedyThatTheyAllow(t *testing.T) {
	table := fromCSV(t, "x,c,y\n1,u,a\n2,u,b\n3,u,a\n4,u,b\n2,v,b\n3,v,b\n")
	_, err := train.Fit(t.Context(), table, train.Options{Errors: "auto"})
	assert.ErrorContains(t, err, `"c", or use a penalty in place of`)
	converge(t, table, train.Options{Errors: "auto", Ignore: []string{"c"}})
	_, err = train.Fit(t.Context(), table, train.Options{Errors: "auto", Formula: "y ~ x + c"})
	assert.ErrorContains(t, err, `leave "c" out`)
}

func TestClassesAreSuggestedOnlyWhereTheyWouldBeFitted(t *testing.T) {
	for _, c := range []struct {
		model string
		y     func(i float64) float64
		want  bool
	}{
		{"", func(i float64) float64 { return math.Mod(i, 3) }, true},
		{"", func(i float64) float64 { return math.Mod(i, 3) / 2 }, false},
		{"", math.Sqrt, false},
		{"logistic", func(i float64) float64 { return math.Mod(i, 3) / 2 }, true},
		{"logistic", func(i float64) float64 { return i / 300 }, false},
	} {
		var x, y []float64
		for i := range 300 {
			x, y = append(x, math.Sin(float64(i))), append(y, c.y(float64(i)))
		}
		table, err := datasets.FromColumns(datasets.Numbers("x", x), datasets.Numbers("y", y))
		require.NoError(t, err)
		choices := strings.Join(converge(t, table, train.Options{Model: c.model}).Choices, " ")
		assert.Equal(t, c.want, strings.Contains(choices, "as classes"), choices)
	}
}

func TestBestNamesTheModelThatTakesAFlag(t *testing.T) {
	table := saddle(400, func(p float64) float64 { return math.Copysign(1, p) }).table(t)
	r := finish(t, table, train.Options{Model: "best", MaxIter: 40, Formula: "y ~ ."})
	require.Equal(t, "mlp", r.Kind)
	assert.Contains(t, strings.Join(r.Choices, " "), "with --model mlp, --hidden")
	assert.NotRegexp(t, "; --(hidden|members|epochs)", r.Choices)
}

func TestNotesSuitTheSplit(t *testing.T) {
	text := "year,shop,title,y\n"
	for i := range 240 {
		text += fmt.Sprintf("%d,s%d,item number %d,%d\n", 2000+i/20, i%6, i, i/20%2*50+i*i%7)
	}
	notes := func(opts train.Options) []string { return converge(t, fromCSV(t, text), opts).Notes }
	assert.Regexp(t, "text\\(`title`\\)", notes(train.Options{}))
	converge(t, fromCSV(t, text), train.Options{Formula: "y ~ . + text(`title`)"})
	assert.Regexp(t, "--categorical", notes(train.Options{}))
	assert.NotRegexp(t, "--categorical", notes(train.Options{Time: "year", Holdout: 0.2}))
	assert.Regexp(t, `--cluster "shop"`, notes(train.Options{Group: "shop", CV: 3}))
	assert.NotRegexp(t, "--cluster", notes(train.Options{Group: "shop", CV: 3, Cluster: []string{"shop"}}))

	_, err := train.Fit(t.Context(), nil, train.Options{})
	assert.ErrorContains(t, err, "the table is nil")
}

func TestStoredNumbersThatLookLikeDatesAreNoted(t *testing.T) {
	table, err := datasets.FromColumns(
		datasets.Numbers("day", []float64{20210131, 20210201, 20210315, 20210401}), datasets.Numbers("y", []float64{1, 3, 2, 5}))
	require.NoError(t, err)
	assert.Regexp(t, `"day" .* --date-format YYYYMMDD`, converge(t, table, train.Options{}).Notes)
}
