package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/report"
	"github.com/descent/descent/train"
)

func fitPenguins(t *testing.T, opts train.Options) *train.Result {
	r, err := train.Fit(t.Context(), datasets.Penguins(), opts)
	require.NoError(t, err)
	return r
}

func TestATransformedTargetIsNamedWithItsCoefficients(t *testing.T) {
	plain := fitPenguins(t, train.Options{Formula: "body_mass_g ~ species"})
	logged := fitPenguins(t, train.Options{Formula: "log(body_mass_g) ~ species"})
	assert.Contains(t, report.Summary(logged), "Coefficients, in the file's units, on log(body_mass_g)")
	assert.Regexp(t, `target +body_mass_g +log\(body_mass_g\)`, report.SideBySide([]string{"a", "b"}, []*train.Result{plain, logged}))
}

func TestErrorsAreSuggestedOnlyWhereAFitCouldHaveThem(t *testing.T) {
	assert.Contains(t, report.Summary(fitPenguins(t, train.Options{Target: "sex"})), "--errors auto")
	for flag, opts := range map[string]train.Options{
		"--constraint": {Target: "sex", Constraints: []string{"body_mass_g >= 0"}},
		"--optimizer":  {Target: "sex", Optimizer: "sgd"},
	} {
		assert.Regexp(t, `--errors\s+auto,\s+with\s+no[^.]*`+flag, report.Summary(fitPenguins(t, opts)))
	}
	wide := train.Options{Formula: "sex ~ factor(body_mass_g):factor(flipper_length_mm)"}
	assert.NotContains(t, report.Summary(fitPenguins(t, wide)), "--errors auto")
}

func TestAPageGivesEachColumnItsRole(t *testing.T) {
	r := fitPenguins(t, train.Options{Formula: "body_mass_g ~ species + offset(log(flipper_length_mm))", Group: "island", CV: 3, Report: true})
	page, err := report.FitPage(datasets.Penguins(), r, "")
	require.NoError(t, err)
	assert.Regexp(t, `flipper_length_mm<.*Part of the offset`, string(page))
	assert.Regexp(t, `island<.*one side of every split`, string(page))
}
