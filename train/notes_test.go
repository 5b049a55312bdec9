package train_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/collective/collectivetest"
	"github.com/descent/descent/train"
)

// screened fits y = a + b + noise, after edit has had each row, and returns the notes. Three ranks must give the same.
func screened(t *testing.T, rows int, opts train.Options, edit func(row int, cells []float64)) []string {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("a,b,y\n")
	for row := range rows {
		a, b := 170+10*rng.NormFloat64(), float64(1+rng.IntN(5))
		cells := []float64{a, b, a + b + rng.NormFloat64()}
		edit(row, cells)
		fmt.Fprintf(&text, "%v,%v,%v\n", cells[0], cells[1], cells[2])
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("d.csv", []byte(text.String()), 0o600))
	fit := func(ranks collective.Reducer) ([]string, error) {
		table, err := datasets.ReadShare(t.Context(), ranks, datasets.Options{}, "d.csv")
		if err != nil {
			return nil, err
		}
		own := opts
		own.Reducer = ranks
		r, err := train.Fit(t.Context(), table, own)
		if err != nil {
			return nil, err
		}
		return r.Notes, nil
	}
	notes, err := fit(nil)
	require.NoError(t, err)
	shared, errs := collectivetest.Run(3, fit)
	require.NoError(t, errors.Join(errs...))
	assert.Equal(t, notes, shared[2])
	return notes
}

func TestNotesOnWhatCanBeReadTwoWays(t *testing.T) {
	set := func(column int, value float64, rows ...int) func(int, []float64) {
		return func(row int, cells []float64) {
			if slices.Contains(rows, row) {
				cells[column] = value
			}
		}
	}
	for _, rows := range []int{200, 20_000} { // all in the sample, and few
		for want, edit := range map[string]func(int, []float64){
			`^"a" is -999 in 2 rows, .* --na=-999\.$`:       set(0, -999, 3, rows-2),
			`^"y" is 9999 in 3 rows`:                        set(2, 9999, 3, 4, 5),
			`^"a" is -1 in 2 rows`:                          set(0, -1, 3, 4),
			fmt.Sprintf(`^d.csv:%d: "a" is 16960, `, rows):  set(0, 16960, rows-2),
			`^d.csv:9: "y" is -50000, .* --na=-50000\.$`:    set(2, -50000, 7),
			`^"b" only counts the rows; .* --ignore`:        func(row int, cells []float64) { cells[1] = float64(row + 1) },
			`^"b" has a few whole numbers .* --categorical`: func(_ int, cells []float64) { cells[2] += 3 * math.Mod(cells[1], 2) },
		} {
			notes := screened(t, rows, train.Options{}, edit)
			require.Len(t, notes, 1, want)
			assert.Regexp(t, want, notes[0])
		}
		assert.Empty(t, screened(t, rows, train.Options{}, func(int, []float64) {}))
		assert.Empty(t, screened(t, rows, train.Options{}, func(_ int, cells []float64) { cells[0] = math.Exp(cells[0]/10 - 17) }), "a long tail is no mistake")
	}
}

func TestLikeNotesAreGroupedAndTheGravestIsFirst(t *testing.T) {
	notes := screened(t, 200, train.Options{}, func(row int, cells []float64) {
		if cells[1] = float64(row); row%50 == 0 {
			cells[0], cells[2] = -999, -99999
		}
	})
	require.Len(t, notes, 2)
	assert.Regexp(t, `^"y" is -99999 .* The like holds for "a"\.$`, notes[0])
	assert.Contains(t, notes[1], "counts the rows")
}

func TestCodesOfCategoriesAreNotedForAClassifier(t *testing.T) {
	notes := screened(t, 300, train.Options{}, func(row int, cells []float64) { cells[2] = math.Mod(cells[1]+float64(row%10/9), 2) })
	assert.Regexp(t, `"b" has a few whole numbers`, notes)
}

func TestCodesAreNotedHoweverFarApart(t *testing.T) {
	notes := screened(t, 300, train.Options{}, func(row int, cells []float64) {
		cells[1] = []float64{2134, 10001, 30301, 60614, 94110}[row%5]
		cells[2] += 30 * float64(row%5%2)
	})
	assert.Regexp(t, `"b" has a few whole numbers`, notes)
}

func TestManyCodesAreNotedButNotACurve(t *testing.T) {
	for _, opts := range []train.Options{{}, {Formula: "y ~ a + s(b)"}, {Model: "additive"}} {
		withEffect := func(effect func(b float64) float64) []string {
			return screened(t, 2000, opts, func(row int, cells []float64) {
				b := float64(1000 + row*37%150)
				cells[1], cells[2] = b, cells[2]-cells[1]+effect(b)
			})
		}
		assert.Regexp(t, `^\["b" is taken as a quantity, .* --categorical\.\]$`, withEffect(func(b float64) float64 { return 3 * math.Sin(b*b) }))
		assert.Empty(t, withEffect(func(b float64) float64 { return 3 * math.Sin(b/20) }))
	}
}

func TestCodesAreKnownByTheirZerosOrTheirName(t *testing.T) {
	notesOn := func(name, format string, values int, opts train.Options) string {
		text := name + ",y\n"
		for row := range 200 {
			text += fmt.Sprintf(format+",%v\n", row*37%values, math.Sin(float64(row*row)))
		}
		return strings.Join(converge(t, fromCSV(t, text), opts).Notes, "\n")
	}
	assert.Contains(t, notesOn("area", "%05d", 150, train.Options{}), `"area" is taken as a quantity, but has leading zeros, as in 00000;`)
	assert.Contains(t, notesOn("Postcode", "%d", 150, train.Options{}), "--categorical")
	assert.Contains(t, notesOn("store_id", "%d", 60, train.Options{}), "--categorical")
	assert.Empty(t, notesOn("minute", "%02d", 60, train.Options{}))
	assert.Empty(t, notesOn("area", "%05d", 30, train.Options{Formula: "y ~ factor(area)"}))
}

func TestACodeForMissingIsNotedInACurve(t *testing.T) {
	notes := screened(t, 200, train.Options{Formula: "y ~ s(a) + b"}, func(row int, cells []float64) {
		if row%50 == 0 {
			cells[0] = -999
		}
	})
	assert.Regexp(t, `"a" is -999 in 4 rows`, notes)
}

func TestAFullStopIsNoClass(t *testing.T) {
	r := converge(t, fromCSV(t, "x,y\n1,no\n2,.\n3,yes\n4,no\n"), train.Options{})
	assert.Equal(t, []string{"no", "yes"}, r.Model.Classes)
}

func TestAFarCellIsFoundInAWideTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	columns := make([]datasets.Series, 300)
	for j := range columns {
		cells := make([]float64, 200)
		for i := range cells {
			cells[i] = rng.Float64()
		}
		if j == 250 {
			cells[20] = 500
		}
		columns[j] = datasets.Numbers(fmt.Sprint("x", j), cells)
	}
	table, err := datasets.FromColumns(columns...)
	require.NoError(t, err)
	assert.Contains(t, converge(t, table, train.Options{L2: train.Fixed(1)}).Notes[0], `table:21: "x250" is 500`)
}
